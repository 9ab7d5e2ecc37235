// lsb.queues: the queues, who may use them, and where their jobs go.
#include <fmt/core.h>

#include "cluster_adapter/registry/backends.h"
#include "gateway/config/parse/text.h"
#include "gateway/config/readers/backend_options.h"
#include "gateway/config/readers/policy_keys.h"
#include "gateway/config/readers/readers.h"
#include "gateway/config/readers/resource_keys.h"

namespace ferry::conf {
namespace {

constexpr std::string_view kEveryPeer = "allclusters";

std::string parseQueueName(std::string_view text) {
  if (text.find('@') != std::string_view::npos)
    throw BadValue(fmt::format("{} is not a queue's name", shown(text)));
  return parseName(text);
}

// `[queue@]cluster[+preference]`.
Target parseTarget(std::string_view word, const std::string& ownQueue) {
  Target target{.queue = ownQueue};
  if (const std::size_t at = word.find('@'); at != std::string_view::npos) {
    if (at == 0 || at + 1 == word.size()) {
      throw BadValue(fmt::format("{} is not of the form queue@cluster", shown(word)));
    }
    target.queue = parseQueueName(word.substr(0, at));
    word.remove_prefix(at + 1);
  }
  if (const std::size_t plus = word.find('+'); plus != std::string_view::npos) {
    target.preference = plus + 1 == word.size() ? 1 : parseNumber(word.substr(plus + 1));
    word = word.substr(0, plus);
  }
  target.cluster = sameWord(word, kEveryPeer) ? std::string(kEveryPeer) : parseClusterName(word);
  return target;
}

void readTargets(const Entry& entry, QueueConfig& queue, const Config& config, Report& report) {
  using Destination = std::pair<std::string, std::string>;
  std::vector<Target> written;
  std::set<Destination> taken;
  for (const std::string_view word : parseWords(entry.value)) {
    const Target target = parseTarget(word, queue.name);
    queue.targetsText.append(queue.targetsText.empty() ? "" : " ").append(word);
    if (target.cluster == config.cluster) {
      report.warn(entry.place,
                  fmt::format("SNDJOBS_TO: {} is this cluster; it is ignored", shown(word)));
    } else if (!taken.emplace(target.queue, target.cluster).second) {
      report.warn(entry.place,
                  fmt::format("SNDJOBS_TO: {} repeats a target; the first counts", shown(word)));
    } else {
      written.push_back(target);
    }
  }
  queue.targetsSource = entry.place.source;
  for (const Target& target : written) {
    if (target.cluster != kEveryPeer) {
      checkPeer(target.cluster, entry, config, report);
      queue.targets.push_back(target);
      continue;
    }
    // A peer that is also named keeps its own place and preference.
    for (const auto& [name, peer] : config.peers) {
      if (!taken.contains({target.queue, name}))
        queue.targets.push_back({target.queue, name, target.preference});
    }
  }
}

void readHosts(const Entry& entry, QueueConfig& queue, Report& report) {
  const std::vector<std::string_view> hosts = parseWords(entry.value);
  queue.hostsText = entry.value;
  queue.hostsSource = entry.place.source;
  queue.remoteOnly =
      std::ranges::any_of(hosts, [](std::string_view host) { return sameWord(host, "none"); });
  if (queue.remoteOnly && hosts.size() > 1) throw BadValue("none cannot stand beside other hosts");
  // Taken for a host, it would be ignored, and the jobs would run here.
  if (!queue.remoteOnly && hosts.size() == 1 && resembles(hosts.front(), "none") &&
      !sameWord(hosts.front(), "node")) {
    throw BadValue(fmt::format("{} would be ignored; did you mean none?", shown(hosts.front())));
  }
  if (queue.remoteOnly && queue.targets.empty()) {
    report.warn(entry.place,
                "with HOSTS = none and no target in SNDJOBS_TO, this queue can run no job");
  } else if (!queue.remoteOnly && (hosts.size() > 1 || !sameWord(hosts.front(), "all"))) {
    report.warn(entry.place, "Ferry does not choose hosts, so HOSTS is ignored unless it is none");
  }
}

void readBackendOptions(const Entry& entry, QueueConfig& queue, const Config& config,
                        Report& report) {
  queue.backendOptions = splitQuotedWords(entry.value);
  const std::string unsafe = findUnsafeWord(queue.backendOptions, config.adapter);
  const auto suits = [&](const BackendTraits& backend) {
    return findUnsafeWord(queue.backendOptions, backend).empty();
  };
  // With no scheduler the options are unused, and may have been written for any of them.
  if (config.adapter.queuesJobs ? unsafe.empty() : std::ranges::any_of(backends(), suits)) return;
  report.add(config.adapter.queuesJobs, entry.place,
             fmt::format("BACKEND_OPTIONS: in {}, a job's project or group could become an option; "
                         "write it as in --account=%P or -P %P",
                         shown(unsafe)));
}

void readCaps(Fields& fields, const QueueConfig& queue, Config& config) {
  LimitConfig scopes{.name = queue.name, .queues = scopeOf(queue.name)};
  readCap(fields, "QJOB_LIMIT", Resource::Slots, scopes, config);
  scopes.users.each = true;
  readCap(fields, "UJOB_LIMIT", Resource::Slots, scopes, config);
}

QueueConfig readQueue(const Record& record, Config& config, Report& report) {
  QueueConfig queue{.source = record.place.source};
  Fields fields(record, report);
  fields.require("QUEUE_NAME",
                 [&](const Entry& entry) { queue.name = parseQueueName(entry.value); });
  fields.setText("DESCRIPTION", queue.description);
  fields.set("PRIORITY", queue.priority,
             [](std::string_view text) { return static_cast<std::int32_t>(parseNumber(text)); });
  fields.setList("USERS", queue.users, ListOf::Users);
  fields.read("SNDJOBS_TO", [&](const Entry& entry) { readTargets(entry, queue, config, report); });
  fields.read("HOSTS", [&](const Entry& entry) { readHosts(entry, queue, report); });
  fields.setList("FWD_USERS", queue.forwardUsers, ListOf::Users);
  fields.read("RCVJOBS_FROM", [&](const Entry& entry) {
    queue.receiveFrom = readClusterList(entry, config, report);
  });
  fields.set("IMPT_JOBBKLG", queue.jobBacklog, parseCap);
  fields.set("IMPT_SLOTBKLG", queue.taskBacklog, parseCap);  // The older name of the next.
  fields.read("IMPT_TASKBKLG", [&](const Entry& entry) {
    if (queue.taskBacklog) throw BadValue("IMPT_SLOTBKLG is the same key; keep one of them");
    queue.taskBacklog = parseCap(entry.value);
  });
  fields.set("MAX_RSCHED_TIME", queue.rescheduleTurns, parseCap);
  fields.set("RERUNNABLE", queue.rerunnable, parseYesNo);
  fields.set("PORTABLE_JOBS", queue.portableJobs, parseYesNo);
  fields.read("INTERACTIVE", [&](const Entry& entry) {
    const bool only = upperCase(entry.value) == "ONLY";
    if (only || !parseYesNo(entry.value)) queue.interactive = only;
  });
  fields.setText("BACKEND_QUEUE", queue.backendQueue);
  fields.read("BACKEND_OPTIONS",
              [&](const Entry& entry) { readBackendOptions(entry, queue, config, report); });
  queue.resources = readResourceRules(fields, config.resources, report);
  readQueueResources(fields, queue, config.resources, report);
  readQueuePolicy(fields, queue, config, report);
  readCaps(fields, queue, config);
  fields.warnOfTheRest();
  return queue;
}

}  // namespace

void readQueues(const Records& records, Config& config, Report& report) {
  std::map<std::string, Source> defined;
  for (const Record& record : records) {
    QueueConfig queue = readQueue(record, config, report);
    if (queue.name.empty()) continue;
    if (const auto [first, added] = defined.try_emplace(queue.name, queue.source); !added) {
      report.error(record.place, fmt::format("queue {} is already defined at {}", shown(queue.name),
                                             first->second));
    }
    config.queues.push_back(std::move(queue));
  }
  readQueueGroups(records, config, report);
  if (config.queues.empty()) {
    config.queues.push_back(
        {.name = "default", .description = "Made because lsb.queues defines no queue."});
  }
}

}  // namespace ferry::conf
