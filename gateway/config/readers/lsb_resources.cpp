// lsb.resources: Limit and ReservationUsage sections.
#include <fmt/core.h>

#include <array>

#include <functional>
#include "gateway/config/parse/rule_keys.h"
#include "gateway/config/parse/text.h"
#include "gateway/config/readers/policy_values.h"
#include "gateway/config/readers/readers.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/words.h"

namespace ferry::conf {
namespace {

struct Cap {
  std::string_view key;
  Resource resource;
};

constexpr auto kCaps = std::to_array<Cap>({{"SLOTS", Resource::Slots},
                                           {"JOBS", Resource::Jobs},
                                           {"FWD_TASKS", Resource::ForwardedTasks},
                                           {"FWD_SLOTS", Resource::ForwardedTasks},
                                           {"FWD_JOBS", Resource::ForwardedJobs},
                                           {"JOBS_PER_SCHED_CYCLE", Resource::Dispatches}});

constexpr auto kForeignConsumers = std::to_array<std::string_view>(
    {"HOSTS", "PER_HOST", "APPS", "PER_APP", "LIC_PROJECTS", "PER_LIC_PROJECT"});

constexpr auto kForeignResources = std::to_array<std::string_view>(
    {"MEM", "SWP", "TMP", "RESOURCE", "LICENSE", "SLOTS_PER_PROCESSOR"});

// Returns whether the entry narrows a limit in a way that Ferry cannot follow. If the entry were
// ignored, the limit would cap something other than what the site meant.
bool isForeignConsumer(const Entry& entry) {
  if (entry.unset) return false;
  if (entry.key == "HOSTS" && sameWord(trim(unwrap(entry.value, '(', ')')), "all")) return false;
  return isOneOf(entry.key, kForeignConsumers) ||
         (entry.key.starts_with("PER_") && nearestRuleKey(entry.key).empty());
}

bool isBarredFromCycles(const Entry& entry) {
  constexpr auto kOthers =
      std::to_array<std::string_view>({"PROJECTS", "PER_PROJECT", "CLUSTERS", "PER_CLUSTER"});
  return isForeignConsumer(entry) || (!entry.unset && isOneOf(entry.key, kOthers));
}

std::uint64_t parseMebibytes(std::string_view text, const syntax::Dialect& dialect) {
  return static_cast<std::uint64_t>((syntax::parseAmount("mem", text, dialect) + kThousand - 1) /
                                    kThousand);
}

class LimitReader {
 public:
  LimitReader(const Record& record, Config& config, Report& report)
      : record_(record), fields_(record, report), config_(config), report_(report) {}

  void read(std::string unnamed) {
    scopes_.name = std::move(unnamed);
    fields_.set("NAME", scopes_.name, std::identity());
    fields_.read("JOBS_PER_SCHED_CYCLE", [&](const Entry&) {
      const auto barred = std::ranges::find_if(record_.entries, isBarredFromCycles);
      if (barred == record_.entries.end()) return;
      throw BadValue(
          fmt::format("it goes only with USERS, PER_USER, QUEUES and PER_QUEUE, and not with {}",
                      shown(barred->key)));
    });
    if (const auto foreign = std::ranges::find_if(record_.entries, isForeignConsumer);
        foreign != record_.entries.end()) {
      report_.warn(foreign->place,
                   fmt::format("Ferry cannot count by {}, so limit {} is skipped whole",
                               shown(foreign->key), shown(scopes_.name)));
      return;
    }
    for (const std::string_view key : kForeignConsumers) fields_.read(key, [](const Entry&) {});
    readScope("USERS", "PER_USER", scopes_.users,
              [](const Entry& entry) { return listOf(entry, ListOf::Users); });
    readScope("QUEUES", "PER_QUEUE", scopes_.queues,
              [this](const Entry& entry) { return queueList(entry); });
    readScope("PROJECTS", "PER_PROJECT", scopes_.projects,
              [](const Entry& entry) { return listOf(entry, ListOf::Names); });
    readScope("CLUSTERS", "PER_CLUSTER", scopes_.clusters,
              [this](const Entry& entry) { return readClusterList(entry, config_, report_); });
    readCaps();
    fields_.warnOfTheRest();
  }

 private:
  using ReadList = std::function<NameList(const Entry&)>;

  NameList queueList(const Entry& entry) {
    NameList list = listOf(entry, ListOf::Names);
    for (const auto* names : {&list.included, &list.excluded}) {
      for (const std::string& queue : *names) checkQueue(queue, entry, config_, report_);
    }
    return list;
  }

  void readScope(std::string_view together, std::string_view each, LimitScope& scope,
                 const ReadList& list) {
    for (const std::string_view key : {together, each}) {
      fields_.read(key, [&](const Entry& entry) {
        if (!scope.names.text.empty())
          throw BadValue(fmt::format("a limit cannot also have {}", together));
        scope = {.names = list(entry), .each = key == each};
      });
    }
  }

  void addLocalCap(const Entry& entry, Resource resource, std::uint64_t max) {
    if (!scopes_.clusters.names.text.empty())
      throw BadValue("this counts what runs here, so it cannot go with CLUSTERS or PER_CLUSTER");
    LimitConfig& limit = config_.limits.emplace_back(scopes_);
    limit.keyword = resource == Resource::Gpus ? "GPU" : entry.key;
    limit.resource = resource;
    limit.max = max;
    limit.source = entry.place.source;
  }

  // An amount that Ferry cannot count is only a warning, since files from LSF may have it.
  void readAmounts() {
    fields_.read("MEM", [&](const Entry& entry) {
      const std::string_view amount = trim(unwrap(entry.value, '(', ')'));
      if (!amount.ends_with('%')) {
        return addLocalCap(entry, Resource::Memory,
                           parseMebibytes(amount, config_.resources.dialect));
      }
      parseNumber(amount.substr(0, amount.size() - 1));
      report_.warn(entry.place,
                   "MEM: Ferry cannot count a share of a host's memory; it is ignored");
    });
    fields_.read("RESOURCE", [&](const Entry& entry) {
      for (const auto& [name, amount] : parsePairs(unwrap(entry.value, '(', ')'))) {
        if (syntax::mainName(name) == syntax::kGpuResource) {
          addLocalCap(entry, Resource::Gpus, parseNumber(amount));
        } else if (resembles(name, syntax::kGpuResource)) {
          throw BadValue(fmt::format("{} is not a resource that Ferry counts; did you mean {}?",
                                     shown(name), syntax::kGpuResource));
        } else {
          report_.warn(entry.place, fmt::format("RESOURCE: Ferry counts only {}, so {} is ignored",
                                                syntax::kGpuResource, shown(name)));
        }
      }
    });
  }

  void readCaps() {
    readAmounts();
    bool hasResource = std::ranges::any_of(kForeignResources,
                                           [&](std::string_view key) { return fields_.has(key); });
    for (const Cap& cap : kCaps) {
      hasResource = hasResource || fields_.has(cap.key);
      fields_.read(cap.key, [&](const Entry&) {
        const bool local = cap.resource == Resource::Slots || cap.resource == Resource::Jobs;
        if (local && !scopes_.clusters.names.text.empty()) {
          throw BadValue(
              "this counts what runs here, so it cannot go with CLUSTERS or PER_CLUSTER; use "
              "FWD_TASKS or FWD_JOBS");
        }
      });
      readCap(fields_, cap.key, cap.resource, scopes_, config_);
    }
    if (!hasResource) {
      report_.error(record_.place,
                    fmt::format("limit {} caps nothing; give it SLOTS, JOBS, FWD_TASKS or FWD_JOBS",
                                shown(scopes_.name)));
    }
  }

  const Record& record_;
  Fields fields_;
  Config& config_;
  Report& report_;
  LimitConfig scopes_;
};

Per parseReservationMethod(std::string_view text) {
  const std::string method = upperCase(text);
  if (method == "PER_JOB") return Per::Job;
  if (method == "PER_HOST") return Per::Host;
  if (method == "PER_TASK" || method == "PER_SLOT") return Per::Task;
  throw BadValue(fmt::format("{} is not one of PER_JOB, PER_HOST and PER_TASK", shown(text)));
}

void readReservationUsage(const Record& record, ClusterResources& cluster, Report& report) {
  Fields fields(record, report);
  std::string resource;
  fields.set("RESOURCE", resource, syntax::mainName);
  const std::string problem =
      fields.readOrWarn("METHOD", "jobs with rusage are refused", [&](const Entry& entry) {
        if (resource.empty()) throw BadValue("there is no RESOURCE");
        if (syntax::kindOf(resource) > syntax::ResourceKind::Consumable)
          throw BadValue(fmt::format("{} is not consumable, so it has no method", shown(resource)));
        cluster.methods[resource] = parseReservationMethod(entry.value);
      });
  if (!problem.empty()) cluster.unusable.forUsage = problem;
  fields.ignoreTheRest();
}

}  // namespace

void readResources(const Records& records, Config& config, Report& report) {
  std::size_t unnamed = 0;
  for (Record record : records) {
    if (record.section != "Limit") {
      readReservationUsage(record, config.resources, report);
      continue;
    }
    bool named = false;
    // In a Limit, `-` leaves a key out in either form of section.
    for (Entry& entry : record.entries) {
      entry.unset = entry.unset || isPlaceholder(entry.value);
      if (entry.key == "NAME") named = !entry.unset;
    }
    LimitReader(record, config, report).read(named ? "" : fmt::format("NONAME{:03}", unnamed++));
  }
}

}  // namespace ferry::conf
