#include "gateway/commands/slurm/slurm_dependency.h"

#include <fmt/core.h>

#include "gateway/commands/slurm/job_ids.h"
#include "gateway/syntax/slurm/slurm_values.h"
#include "schema/logic/indexes.h"

namespace ferry {
namespace {

using syntax::SlurmCondition;

// Ferry pairs elements by their places, which is Slurm's rule only if the task ids are the same.
bool hasSameTasks(const JobView& other, const syntax::SlurmArray& own) {
  return other.array && other.spec.tasksFromZero == own.tasksFromZero &&
         countIndexes(own.indexes) == countIndexes(other.array->indexes) &&
         toString(ascending(own.indexes)) == toString(other.array->indexes);
}

void addTerm(Session& session, const syntax::SlurmDependency::Term& term,
             const syntax::SlurmArray& own, std::vector<StatedStep>& steps) {
  const std::optional<NamedJob> named = findSlurmJob(session, term.job);
  if (!named)
    throw syntax::Error(
        fmt::format("Job dependency problem: there is no job {}", syntax::excerpt(term.job)));
  const auto add = [&](ConditionTest test) {
    steps.push_back({.step = {.test = test},
                     .text = term.job,
                     .id = named->job.ref.id,
                     .indexes = named->indexes,
                     .origin = named->job.ref.origin});
  };
  const bool namesSeveral = named->job.array && countIndexes(named->indexes) != 1;
  if (term.condition == SlurmCondition::After) {
    add(ConditionTest::Started);
  } else if (term.condition == SlurmCondition::AfterAny) {
    add(ConditionTest::Ended);
  } else if (term.condition == SlurmCondition::AfterNotOk && namesSeveral) {
    // It holds once they have all ended, if any has failed.
    add(ConditionTest::Ended);
    add(ConditionTest::Done);
    steps.push_back({{ConditionTest::Not}});
    steps.push_back({{ConditionTest::And}});
  } else {
    add(term.condition == SlurmCondition::AfterNotOk ? ConditionTest::Exit : ConditionTest::Done);
  }
  if (term.condition != SlurmCondition::AfterCorr || !namesSeveral || own.indexes.empty()) return;
  if (!named->indexes.empty() || !hasSameTasks(named->job, own))
    throw syntax::Unsupported("aftercorr between arrays with different task ids");
  steps.back().step.paired = true;
}

// A gateway finds names only among its own jobs, and not in a forwarded job that submits its
// successor.
void addEnclosingNamesake(Session& session, const std::string& name,
                          std::vector<StatedStep>& steps) {
  if (enclosingJob(session).origin.empty() || session.config.setting("SLURM_JOB_NAME") != name)
    return;
  addTerm(session, {SlurmCondition::AfterAny, session.config.setting("SLURM_JOB_ID")}, {}, steps);
  steps.push_back({{ConditionTest::And}});
}

}  // namespace

std::vector<StatedStep> resolveSlurmDependency(Session& session, const syntax::GivenOptions& given,
                                               const std::string& defaultName) {
  const syntax::SlurmArray own =
      given.read("array", syntax::parseSlurmArray).value_or(syntax::SlurmArray());
  const std::string name =
      syntax::trim(given.value("job-name")).empty() ? defaultName : given.value("job-name");
  const auto resolve = [&](std::string_view text) {
    const syntax::SlurmDependency dependency = syntax::parseSlurmDependency(text);
    std::vector<StatedStep> steps;
    for (const syntax::SlurmDependency::Term& term : dependency.terms) {
      const bool isFirst = steps.empty();
      if (term.condition == SlurmCondition::Singleton) {
        steps.push_back({.step = {ConditionTest::Ended},
                         .text = "singleton",
                         .name = name,
                         .mayMatchNone = true});
        addEnclosingNamesake(session, name, steps);
      } else {
        addTerm(session, term, own, steps);
      }
      if (!isFirst)
        steps.push_back({{dependency.anySuffices ? ConditionTest::Or : ConditionTest::And}});
    }
    return steps;
  };
  return given.read("dependency", resolve).value_or(std::vector<StatedStep>());
}

}  // namespace ferry
