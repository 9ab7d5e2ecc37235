#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/client/local_time.h"
#include "gateway/commands/slurm/job_ids.h"
#include "gateway/commands/slurm/query_options.h"
#include "gateway/commands/slurm/scontrol.h"
#include "gateway/commands/slurm/slurm_dependency.h"

#include "gateway/syntax/slurm/slurm_values.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"
#include "schema/logic/slurm_ids.h"
#include "schema/logic/slurm_words.h"

namespace ferry {
namespace {

// One `Key=value` for one job.
struct JobUpdate {
  Session& session;
  const JobView& job;
  std::string value;
  Submit& values;
};

// A value that begins with `+` or `-` changes the present limit by that much.
void updateTimeLimit(const JobUpdate& update) {
  const std::string_view text = update.value;
  const bool shortens = text.starts_with('-') && text != "-1";
  const bool isRelative = shortens || text.starts_with('+');
  const std::optional<Seconds> time = parseSlurmTime(text.substr(isRelative ? 1 : 0));
  const Seconds present = isRelative ? update.job.spec.runLimit : Seconds(0);
  if (!time || (isRelative && present <= (shortens ? *time : Seconds(0))))
    throw syntax::Error("Invalid TimeLimit value");
  update.values.runLimit = shortens ? present - *time : present + *time;
}

void updateThrottle(const JobUpdate& update) {
  const auto limit = syntax::parseNumber(update.value, bounds::kArrayElements);
  if (!limit) throw syntax::Error("Invalid ArrayTaskThrottle value");
  // The gateway takes a limit of 0 for one that is not to be changed.
  update.values.details.arrayLimit =
      *limit == 0 ? bounds::kArrayElements : static_cast<std::uint32_t>(*limit);
}

void updateDependency(const JobUpdate& update) {
  if (update.value.empty() || update.value == "0") return;
  syntax::GivenOptions given;
  given.add({"dependency", update.value});
  // `aftercorr` pairs the tasks of two arrays.
  if (const std::optional<ArrayStatus>& array = update.job.array) {
    std::vector<IndexRange> tasks = array->indexes;
    for (IndexRange& range : tasks)
      range = {taskIdOf(update.job.spec, range.first), taskIdOf(update.job.spec, range.last),
               range.step};
    given.add({"array", toString(tasks)});
  }
  update.values.dependency = resolveSlurmDependency(update.session, given, update.job.spec.name);
  update.values.details.dependency = update.value;
}

void updateStartTime(const JobUpdate& update) {
  const syntax::SlurmBegin begin = syntax::parseSlurmBegin(update.value);
  update.values.details.begin =
      (begin.pattern ? nextLocalTime(*begin.pattern) : wallNow()) + begin.delay;
}

void updateRequeue(const JobUpdate& update) {
  if (update.value != "0" && update.value != "1") throw syntax::Error("Invalid Requeue value");
  update.values.rerun = update.value == "1" ? Rerun::Yes : Rerun::No;
}

void updatePartition(const JobUpdate& update) {
  update.values.queues = syntax::splitOutsideBrackets(update.value);
}

void updateName(const JobUpdate& update) { update.values.name = update.value; }

void updateReservation(const JobUpdate& update) {
  if (!update.value.empty()) update.values.reservation = syntax::parseReservationName(update.value);
}

struct UpdateKey {
  std::string_view name;
  std::string_view option;  // As in ModifyJob.
  void (*apply)(const JobUpdate&) = nullptr;
};

constexpr auto kUpdateKeys = std::to_array<UpdateKey>(
    {{"account", "P", [](const JobUpdate& update) { update.values.project = update.value; }},
     {"arraytaskthrottle", "J", updateThrottle},
     {"dependency", "w", updateDependency},
     {"eligibletime", "b", updateStartTime},
     {"jobname", "J", updateName},
     {"mailuser", "u",
      [](const JobUpdate& update) { update.values.details.mail.address = update.value; }},
     {"name", "J", updateName},
     {"partition", "q", updatePartition},
     {"requeue", "r", updateRequeue},
     {"reservationname", "U", updateReservation},
     {"starttime", "b", updateStartTime},
     {"timelimit", "W", updateTimeLimit}});

using KeyedValues = std::vector<std::pair<const UpdateKey*, std::string>>;

// Returns the ids of `JobId=`, and adds the other words to `changes`.
std::vector<std::string> readUpdateWords(std::span<const std::string> words, KeyedValues& changes) {
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool hasValue = words[i].find('=') != std::string::npos;
    std::string_view value = words[i];
    std::string_view key = syntax::takeUntil(value, '=');
    if (abbreviates(key, "jobid")) {
      ids = syntax::splitOutsideBrackets(hasValue || ++i == words.size() ? value : words[i]);
      continue;
    }
    // `TimeLimit+=10` is `TimeLimit=+10`.
    const std::string_view sign = key.substr(std::min(key.find_first_of("+-"), key.size()));
    key.remove_suffix(sign.size());
    const auto* known = std::ranges::find_if(
        kUpdateKeys, [&](const UpdateKey& each) { return abbreviates(key, each.name); });
    if (known == kUpdateKeys.end() || !hasValue || (!sign.empty() && known->option != "W"))
      throw syntax::Unsupported("scontrol update " + syntax::excerpt(key));
    changes.emplace_back(known, std::string(sign).append(value));
  }
  if (ids.empty() || changes.empty())
    throw syntax::Error("update takes JobId=ID and at least one Key=value");
  return ids;
}

void updateJob(Session& session, const JobView& job, const KeyedValues& changes) {
  ModifyJob request{.job = job.ref};
  for (const auto& [key, value] : changes) {
    key->apply({session, job, value, request.values});
    if (std::ranges::count(request.options, key->option) == 0)
      request.options.emplace_back(key->option);
  }
  session.client.change<Modified>(std::move(request));
}

}  // namespace

int scontrolUpdate(const LongArguments& arguments, std::span<const std::string> words) {
  KeyedValues changes;
  const std::vector<std::string> ids = readUpdateWords(words, changes);
  Session session;
  chosenClusters(session, arguments);
  int exitCode = 0;
  for (const std::string& id : ids) {
    try {
      const std::optional<NamedJob> named = findSlurmJob(session, id);
      if (!named) throw RequestFailed({FailureKind::NotFound, "Invalid job id specified"});
      const ListJobs request{
          .jobs = named->refs(), .reach = ListScope::History, .wholeArrays = true};
      for (const JobView& job : session.client.jobs(request)) updateJob(session, job, changes);
    } catch (const RequestFailed& refusal) {
      printError(fmt::format("{} for job {}", refusal.what(), id));
      exitCode = 1;
    }
  }
  return exitCode;
}

}  // namespace ferry
