#include "gateway/core/origin/job_intake.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "gateway/core/origin/screening.h"
#include "gateway/policy/admission/admission.h"
#include "gateway/policy/admission/resolution.h"
#include "gateway/policy/admission/run_setup.h"
#include "schema/bounds.h"
#include "schema/logic/content.h"
#include "schema/logic/indexes.h"

namespace ferry {
namespace {

// Once the dependencies of a batch have looked at this many jobs, that is enough work for a turn.
constexpr std::uint64_t kDependedOnPerBatch = 10'000;

bool dependsOnAny(const Submit& submit, const std::set<std::string>& names) {
  return std::ranges::any_of(submit.dependency, [&](const StatedStep& stated) {
    if (stated.id || stated.text.empty() || stated.mayMatchNone) return false;
    const auto next = names.lower_bound(stated.name);
    return next != names.end() &&
           (stated.nameIsPrefix ? next->starts_with(stated.name) : *next == stated.name);
  });
}

bool goesToDefaultQueue(const Submit& submit) {
  return submit.queues.empty() || submit.queuesAreDefault;
}

}  // namespace

// A long command is cut between two characters of UTF-8, never inside one.
std::string defaultName(std::string_view command) {
  std::size_t size = std::min(command.size(), bounds::kDefaultNameBytes);
  const auto continues = [&] {
    return (static_cast<unsigned char>(command[size]) & 0xC0U) == 0x80U;
  };
  while (size > 0 && size < command.size() && continues()) --size;
  return std::string(command.substr(0, size));
}

ReplyBody JobIntake::submit(const Account& user, Submit submit) {
  std::string bytes = std::exchange(submit.environment, {});
  const ContentRef environment = contentRefOf(bytes);
  ReplyBody reply = takeIn(user, std::move(submit), environment, bytes);
  ledger_.offerContent({environment.hash, std::move(bytes)});
  return reply;
}

ReplyBody JobIntake::submit(const Account& user, SubmitMany batch) {
  const ContentRef environment = contentRefOf(batch.environment);
  SubmittedMany taken;
  const std::uint64_t workBefore = gates_.work();
  std::set<std::string> names;
  for (Submit& submit : batch.jobs) {
    // A name is found only once its job has been committed.
    if (dependsOnAny(submit, names) || gates_.work() > workBefore + kDependedOnPerBatch) break;
    if (!submit.name.empty()) names.insert(submit.name);
    submit.environment.clear();
    ReplyBody reply = takeIn(user, std::move(submit), environment, batch.environment);
    if (taken.jobs.empty() && std::holds_alternative<WrongHome>(reply)) return reply;
    if (!std::holds_alternative<Submitted>(reply)) break;
    taken.jobs.push_back(std::get<Submitted>(std::move(reply)));
  }
  ledger_.offerContent({environment.hash, std::move(batch.environment)});
  return taken;
}

ReplyBody JobIntake::find(const Account& user, const FindSubmission& request) const {
  return answerToRepeat(user, {.token = request.token, .fingerprint = request.fingerprint})
      .value_or(Failure{FailureKind::NotFound, "No job has that token"});
}

std::optional<ReplyBody> JobIntake::answerToRepeat(const Account& user,
                                                   const Submit& submit) const {
  const std::optional<JobId> id = ledger_.findToken(submit.token);
  if (!id) return std::nullopt;
  const std::optional<JobView> job = jobs_.lookUp({*id});
  if (!job || job->spec.jobClass->user != user.name)
    return Failure{FailureKind::Refused, "The submission's token belongs to another job"};
  const std::optional<StoredSubmission> first =
      submit.fingerprint == 0 ? std::nullopt : ledger_.findSubmission(*id);
  if (first && first->asked && first->asked->fingerprint != submit.fingerprint) {
    return Failure{FailureKind::Refused,
                   fmt::format("The idempotency key was used for job <{}>, whose request was a "
                               "different one; give each submission its own key",
                               id->value)};
  }
  return Submitted{*id, job->spec.jobClass->queue, goesToDefaultQueue(submit), true};
}

ReplyBody JobIntake::takeIn(const Account& user, Submit submit, const ContentRef& environment,
                            std::string_view variables) {
  if (submit.token == Token{}) return Failure{FailureKind::Refused, "The submission has no token"};
  if (std::optional<ReplyBody> reply = answerToRepeat(user, submit)) return std::move(*reply);
  const std::string& surveyedHome = submit.details.survey.home;
  if (!surveyedHome.empty() && surveyedHome != user.home) return WrongHome{user.home};
  const bool defaultQueue = goesToDefaultQueue(submit);
  if (!context_.rules().diskProblem.empty())
    return Failure{FailureKind::Refused, context_.rules().diskProblem};
  std::variant<JobClass, Failure> admitted = admit(tables_.placementInputs(), user, submit);
  if (auto* failure = std::get_if<Failure>(&admitted)) return std::move(*failure);

  JobDetails& details = submit.details;
  details.home = user.home;
  details.container =
      containerFor(context_.config(), std::get<JobClass>(admitted), details.chosenImage);
  details.setup = runSetupFor(context_.config(), std::get<JobClass>(admitted), submit);
  details.indexes = ascending(std::move(details.indexes));
  const Seconds runLimit = std::get<JobClass>(admitted).limits.runTime;
  JobSpec spec{
      .jobClass = std::make_shared<const JobClass>(std::get<JobClass>(std::move(admitted))),
      .token = submit.token,
      .name = submit.name.empty() ? defaultName(details.command) : submit.name,
      .fromHost = submit.fromHost,
      .submitted = context_.now().wall,
      .runLimit = runLimit,
      .script = contentRefOf(submit.script),
      .environment = environment,
      .named = !submit.name.empty(),
      .revision = kRevision,
      .fromSlurm = details.slurm.has_value(),
      .tasksFromZero = details.slurm && details.slurm->tasksFromZero};
  spec.rerunnable = isRerunnable(submit, *context_.config().findQueue(spec.jobClass->queue));
  applyOutputDir(context_.config(), spec, details);
  if (std::string fault = findFault(spec, submit.details); !fault.empty()) {
    return Failure{FailureKind::Refused, std::move(fault)};
  }
  GateOrFailure gate = gates_.make(user.name, submit);
  if (auto* failure = std::get_if<Failure>(&gate)) return std::move(*failure);
  Content screened = screen(spec, details, submit.script, variables, credentials_);
  Job made{.id = jobs_.takeId(details, submit.avoidedIds),
           .epoch = epoch_,
           .spec = std::move(spec),
           .intent = submit.hold ? Intent::Stop : Intent::Run,
           .submittedHeld = submit.hold,
           .gate = std::get<0>(std::move(gate))};
  if (!details.indexes.empty()) {
    made.elements = std::make_shared<const Elements>(
        Elements{.indexes = details.indexes,
                 .limit = details.arrayLimit,
                 .inside = static_cast<std::uint32_t>(countIndexes(details.indexes))});
  }
  const Job& job = jobs_.add(std::move(made));
  ledger_.offerContent(std::move(screened));
  ledger_.offerContent({job.spec.script->hash, std::exchange(submit.script, {})});
  StoredSubmission submission{job.id, submit.token, std::exchange(details, {})};
  // A parsed dependency is many times the size of its text, from which askedIn() restores it. The
  // text from `sbatch` is in another language.
  if (!submission.details.dependency.empty() && !submission.details.slurm)
    submit.dependency.clear();
  submission.asked = std::move(submit);
  ledger_.addSubmission(std::move(submission));
  return Submitted{job.id, job.spec.jobClass->queue, defaultQueue};
}

}  // namespace ferry
