#include "gateway/syntax/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <limits>

#include "gateway/syntax/arrays.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"
#include "schema/logic/job_paths.h"

namespace ferry::syntax {
namespace {

constexpr std::uint64_t kMaxInt = std::numeric_limits<std::int32_t>::max();
constexpr std::uint64_t kMaxNumber = std::numeric_limits<std::uint64_t>::max();

ClusterChoice parseClusterChoice(std::string_view word) {
  ClusterChoice choice{.excluded = word.starts_with('~')};
  std::string_view rest = word.substr(choice.excluded ? 1 : 0);
  const bool preferred = rest.find('+') != std::string_view::npos;
  choice.cluster = takeUntil(rest, '+');
  const bool reserved = choice.cluster == "all" || choice.cluster == "others";
  const std::optional<std::uint64_t> level = rest.empty() ? 1 : parseNumber(rest, kMaxInt);
  if (!level || (choice.excluded && (reserved || preferred)) ||
      (!reserved && !isValidClusterName(choice.cluster))) {
    throw Error(fmt::format("{}: Bad cluster name or preference in -clusters", excerpt(word)));
  }
  if (preferred) choice.preference = static_cast<std::uint32_t>(*level);
  return choice;
}

Seconds parseTimeLimit(std::string_view text, std::string_view limit, std::string_view option) {
  constexpr double kSixty = 60;
  std::string_view time = trim(text.substr(0, text.find('/')));
  std::optional<std::uint64_t> hours = 0;
  if (time.find(':') != std::string_view::npos) hours = parseNumber(takeUntil(time, ':'), kMaxInt);
  const std::optional<double> minutes = parseDecimal(time);
  const double seconds =
      hours && minutes ? std::round((static_cast<double>(*hours) * kSixty + *minutes) * kSixty) : 0;
  if (seconds < 1 || seconds > kMaxInt) {
    throw Error(fmt::format(
        "{}: Bad {} specification; {} takes [hours:]minutes, above zero and under 68 years",
        excerpt(text), limit, option));
  }
  return Seconds(static_cast<Seconds::rep>(seconds));
}

struct StatedJobs {
  JobRef whole;
  std::vector<IndexRange> indexes;  // Empty: `whole` itself.
};

StatedJobs parseStatedJobs(std::string_view text) {
  const auto illegal = [&] { return Error(fmt::format("{}: Illegal job ID", excerpt(text))); };
  std::string_view origin = trim(text);
  const bool hasOrigin = origin.find('@') != std::string_view::npos;
  std::string_view list = takeUntil(origin, '@');
  const bool hasList = list.find('[') != std::string_view::npos;
  const std::uint64_t id = parseNumber(takeUntil(list, '['), kMaxNumber).value_or(0);
  if (id == 0 || (hasOrigin && !isValidClusterName(origin)) || (hasList && !list.ends_with(']'))) {
    throw illegal();
  }
  StatedJobs stated{{std::string(origin), JobId{id}}};
  if (!hasList || list == "*]") return stated;
  try {
    stated.indexes = parseIndexList(list.substr(0, list.size() - 1));
  } catch (const Error&) {
    throw illegal();
  }
  return stated;
}

void append(StatedJobs stated, std::vector<JobRef>& jobs) {
  checkBound("The list of jobs", jobs.size() + countIndexes(stated.indexes), bounds::kArrayElements,
             "jobs");
  if (stated.indexes.empty()) jobs.push_back(stated.whole);
  for (const IndexRange& range : ascending(std::move(stated.indexes))) {
    for (std::uint64_t index = range.first; index <= range.last; index += range.step) {
      jobs.push_back({stated.whole.origin, stated.whole.id, static_cast<std::uint32_t>(index)});
    }
  }
}

void localize(JobRef& job, const JobScope& scope) {
  if (job.origin.empty() && job.id == scope.enclosingJob.id) job.origin = scope.enclosingJob.origin;
  if (job.origin == scope.cluster) job.origin.clear();
}

}  // namespace

Seconds parseRunLimit(std::string_view text) { return parseTimeLimit(text, "RUNLIMIT", "-W"); }

Seconds parseCpuLimit(std::string_view text) { return parseTimeLimit(text, "CPULIMIT", "-c"); }

Seconds parseWarningTime(std::string_view text) {
  return parseTimeLimit(text, "warning time", "-wt");
}

TaskRange parseTasks(std::string_view text) {
  std::string_view rest = text;
  const auto min = parseNumber(trim(takeUntil(rest, ',')), kMaxNumber);
  const auto max =
      text.find(',') == std::string_view::npos ? min : parseNumber(trim(rest), kMaxNumber);
  if (!min || !max || *min == 0 || *max < *min) {
    throw Error(fmt::format("{}: Bad argument for option -n, which takes min[,max] from 1 up",
                            excerpt(text)));
  }
  checkBound("Too many processors requested. -n", *max, bounds::kTasks, "tasks");
  return {static_cast<std::uint32_t>(*min), static_cast<std::uint32_t>(*max)};
}

std::vector<ClusterChoice> parseClusters(std::string_view text) {
  const std::vector<std::string> words = splitWords(text);
  if (words.empty()) throw Error("-clusters names no cluster");
  checkBound("-clusters", words.size(), bounds::kListEntries, "entries");
  std::vector<ClusterChoice> choices;
  const auto names = [&](std::string_view cluster) {
    return std::ranges::find(choices, cluster, &ClusterChoice::cluster) != choices.end();
  };
  for (const std::string& word : words) {
    ClusterChoice choice = parseClusterChoice(word);
    if (names(choice.cluster)) throw Error(choice.cluster + ": Named twice in -clusters");
    choices.push_back(std::move(choice));
  }
  if (std::ranges::any_of(choices, &ClusterChoice::excluded) && !names("all")) {
    throw Error("In -clusters, ~ needs the word all");
  }
  if (names("all") && names("others")) throw Error("-clusters takes all or others, not both");
  return choices;
}

std::optional<std::uint32_t> parsePriority(std::string_view text) {
  if (text.empty()) return std::nullopt;
  return static_cast<std::uint32_t>(
      parseNumber(trim(text), std::numeric_limits<std::uint32_t>::max()).value_or(0));
}

// An id is `user#number`, and the user's name may hold an @ of its own.
ReservationName parseReservationName(std::string_view text) {
  const std::size_t at = text.rfind('@');
  if (at == kNowhere || text.find('#', at) != kNowhere) return {std::string(text)};
  return {std::string(text.substr(0, at)), std::string(text.substr(at + 1))};
}

ApsOverride parseApsOverride(std::string_view text) {
  std::string_view value = text;
  const std::string kind = lowerCase(trim(takeUntil(value, '=')));
  value = trim(value);
  const bool negative = value.starts_with('-');
  const std::optional<double> size = parseDecimal(value.substr(negative ? 1 : 0));
  if ((kind != "admin" && kind != "system") || !size || *size > kMaxAps) {
    throw Error(
        fmt::format("{}: Bad APS value; write admin=NUMBER or system=NUMBER, of at most 12 digits",
                    excerpt(text)));
  }
  return {kind == "admin" ? ApsKind::Admin : ApsKind::System,
          std::llround((negative ? -*size : *size) * kThousand)};
}

JobRef parseJobRef(std::string_view text) {
  StatedJobs stated = parseStatedJobs(text);
  if (countIndexes(stated.indexes) > 1) {
    throw Error(fmt::format("{}: Only one job or element can be named here", excerpt(text)));
  }
  if (!stated.indexes.empty()) stated.whole.index = stated.indexes.front().first;
  return stated.whole;
}

JobRef JobScope::resolve(std::string_view text) const {
  JobRef job = parseJobRef(text);
  localize(job, *this);
  return job;
}

std::vector<JobRef> JobScope::resolveAll(std::span<const std::string> words) const {
  std::vector<JobRef> jobs;
  for (const std::string& word : words) {
    StatedJobs stated = parseStatedJobs(word);
    localize(stated.whole, *this);
    append(std::move(stated), jobs);
  }
  return jobs;
}

int parseSignal(std::string_view text) {
  const std::string name = upperCase(trim(text));
  for (int signal = 1; signal < NSIG; ++signal) {
    const std::string known = signalName(signal);
    if (name == known || name == "SIG" + known || name == std::to_string(signal)) return signal;
  }
  throw Error(fmt::format("{}: Illegal signal value", excerpt(text)));
}

std::string signalName(int signal) {
  const char* name = ::sigabbrev_np(signal);
  return name == nullptr ? std::to_string(signal) : name;
}

}  // namespace ferry::syntax
