#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "gateway/commands/slurm/job_selection.h"
#include "gateway/commands/slurm/query_options.h"
#include "gateway/commands/slurm/slurm_commands.h"
#include "gateway/reports/slurm/queue_fields.h"
#include "gateway/syntax/slurm/field_formats.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

LongArguments completeSqueueOptions(LongArguments arguments) {
  refuseLongOptions(arguments, "json yaml steps qos licenses notme running-over running-under");
  // The list of --jobs is optional, so after a blank it arrives as an operand.
  if (arguments.has("jobs")) {
    std::erase(arguments.options, LongOption{"jobs", ""});
    if (!arguments.operands.empty()) {
      arguments.options.push_back({"jobs", arguments.operands.front()});
      arguments.operands.erase(arguments.operands.begin());
    }
  }
  if (!arguments.operands.empty())
    throw syntax::Error("Unrecognized option: " + syntax::excerpt(arguments.operands.front()));
  if (!arguments.has("format") && !arguments.has("Format") && !arguments.has("long") &&
      !arguments.has("start") && !arguments.has("only-job-state")) {
    arguments = withVariables(std::move(arguments),
                              {{"SQUEUE_FORMAT", "format"}, {"SQUEUE_FORMAT2", "Format"}});
  }
  if (!arguments.has("me"))
    arguments = withVariables(std::move(arguments), {{"SQUEUE_USERS", "user"}});
  return withVariables(std::move(arguments), {{"SLURM_CLUSTERS", "clusters"},
                                              {"SQUEUE_ACCOUNT", "account"},
                                              {"SQUEUE_ARRAY", "array"},
                                              {"SQUEUE_NAMES", "name"},
                                              {"SQUEUE_PARTITION", "partition"},
                                              {"SQUEUE_SORT", "sort"},
                                              {"SQUEUE_STATES", "states"}});
}

syntax::SlurmFormat squeueFormat(const LongArguments& arguments) {
  if (syntax::lowerCase(arguments.value("format")) == "%all") return everyLetterOf(queueFields());
  if (arguments.has("format")) return syntax::parseLetterFormat(arguments.value("format"));
  if (arguments.has("Format")) return syntax::parseNamedFormat(arguments.value("Format"));
  if (arguments.has("only-job-state")) return syntax::parseLetterFormat("%.18i %.2t");
  if (arguments.has("start"))
    return syntax::parseLetterFormat("%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R");
  return syntax::parseLetterFormat(arguments.has("long")
                                       ? "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
                                       : "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R");
}

std::set<SlurmState> squeueStates(const LongArguments& arguments) {
  if (arguments.has("states")) return parseSlurmStates(listedWith(arguments, "states"));
  if (arguments.has("start")) return {SlurmState::Pending};
  return {SlurmState::Pending, SlurmState::Running, SlurmState::Suspended, SlurmState::Completing};
}

int listQueueOnce(Session& session, const LongArguments& arguments) {
  const SlurmContext context = slurmContextFor(session, arguments);
  const char* const order = arguments.has("start") ? "S" : "P,t,-Q";
  const SlurmListing<SlurmJob> blank(
      queueFields(), squeueFormat(arguments),
      syntax::parseSlurmSort(arguments.has("sort") ? arguments.value("sort") : order));
  const std::set<SlurmState> states = squeueStates(arguments);
  JobSelection selection(session, arguments, context, DefaultUsers::Everybody);
  // A job that has ended lately is no unknown id, though it is listed only on request.
  const bool looksBack = std::ranges::any_of(states, hasEnded) || !selection.ids().empty();
  std::map<const std::string*, SlurmListing<SlurmJob>> listings;
  selection.forEachRow(
      {.filter = JobFilter{.states = jobStatesFor(states)},
       .reach = looksBack ? ListScope::Recent : ListScope::Unfinished,
       .withDetails = blank.needs(FieldSource::Details),
       .withVerdicts = blank.needs(FieldSource::Verdicts)},
      !arguments.has("array"),
      [&](const JobView& job) { return states.contains(slurmStateOf(job)); },
      [&](const SlurmJob& job) {
        listings.try_emplace(selection.clusterFor(job.view), blank)
            .first->second.add(job, job.place());
      });
  // Tools rely on this for one id, and on its absence for several.
  if (selection.ids().size() == 1 && !selection.unknownIds().empty() &&
      selection.ids().front().tasks.empty()) {
    printError("slurm_load_jobs error: Invalid job id specified");
    return 1;
  }
  const bool header = !arguments.has("noheader");
  const auto textFor = [&](const std::string* cluster) {
    return listings.try_emplace(cluster, blank).first->second.text(header);
  };
  std::vector<std::string> sections;
  for (const std::string& cluster : selection.clusters())
    sections.push_back((header ? "CLUSTER: " + cluster + '\n' : "") + textFor(&cluster));
  if (header && (arguments.has("long") || arguments.has("iterate")))
    print(listingDateLine(context.now));
  print(sections.empty() ? textFor(nullptr) : syntax::join(sections, header ? "\n" : ""));
  return 0;
}

int runSqueue(const LongArguments& given) {
  const LongArguments arguments = completeSqueueOptions(given);
  const auto pause =
      syntax::parseNumber(arguments.value("iterate"), std::numeric_limits<std::int32_t>::max());
  if (arguments.has("iterate") && pause.value_or(0) == 0)
    throw syntax::Error("--iterate takes a number of seconds from 1 up");
  Session session;
  for (;;) {
    const int exitCode = listQueueOnce(session, arguments);
    if (exitCode != 0 || !pause) return exitCode;
    print("\n");
    std::this_thread::sleep_for(Seconds(*pause));
  }
}

}  // namespace

constexpr SlurmCommand kSqueue{
    .name = "squeue",
    .summary = "List jobs, in Slurm's terms",
    .help = R"(Usage: squeue [options]

With no options, everybody's unfinished jobs. Lists have commas between their entries.
  -j, --jobs ids           12, 12_3 or 12_[1-5]
  -u, --user names         whose jobs; --me for your own
  -t, --states states      such as PD,R, or all, which includes jobs that ended lately
  -p, --partition names, -A, --account names, -n, --name names
  -w, --nodelist nodes, -R, --reservation name
  -M, --clusters names     jobs that run at these clusters or asked for them, or all
  -o, --format format      columns by letter, such as "%.18i %j %T"
  -O, --Format fields      columns by name, such as JobID,Name:40,StdOut:80
  -l, --long               with the time limit
  --start                  pending jobs, with the planned start
  -r, --array              a line for each task of an array
  -S, --sort letters       the order, such as P,-i
  -h, --noheader           no header line
  --noconvert              sizes in MiB
  -i, --iterate seconds    list again and again

Example: squeue --me -o "%i %j %T %R"
)",
    .options =
        [] {
          return std::string(
              "account/A: accounts/A: all/a array/r clusters/M: cluster/M: expand-patterns "
              "federation format/o: Format/O: help hide iterate/i: jobs/j:: json:: licenses/L: "
              "local long/l me name/n: noconvert nodelist/w: node/w: nodes/w: noheader/h notme "
              "only-job-state partition/p: partitions/p: priority/P qos/q: reservation/R: "
              "running-over: running-under: sibling sort/S: start states/t: steps/s:: usage "
              "user/u: users/u: verbose/v version/V yaml::");
        },
    .run = runSqueue};

}  // namespace ferry
