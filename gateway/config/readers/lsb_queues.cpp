// lsb.queues: the queues, who may use them, and where their jobs go.
#include <fmt/core.h>

#include "cluster_adapter/registry/backends.h"
#include "gateway/config/parse/text.h"
#include "gateway/config/readers/backend_options.h"
#include "gateway/config/readers/policy_keys.h"
#include "gateway/config/readers/readers.h"
#include "gateway/config/readers/resource_keys.h"
#include "schema/bounds.h"

namespace ferry::conf {
namespace {

constexpr std::string_view kEveryPeer = "allclusters";

std::string parseQueueName(std::string_view text) {
  if (text.find('@') != std::string_view::npos)
    throw BadValue(fmt::format("{} is not a queue's name", shown(text)));
  // Sites have queues such as `gpu!`. The mark has a meaning only after the name of a host.
  parseName(text.size() > 1 && text.ends_with('!') ? text.substr(0, text.size() - 1) : text);
  return std::string(text);
}

// Parses `[queue@]cluster[+preference]`.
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

void readTargets(const QueueLine& line) {
  QueueConfig& queue = line.section;
  using Destination = std::pair<std::string, std::string>;
  std::vector<Target> written;
  std::set<Destination> taken;
  for (const std::string_view word : parseWords(line.value)) {
    const Target target = parseTarget(word, queue.name);
    queue.targetsText.append(queue.targetsText.empty() ? "" : " ").append(word);
    if (target.cluster == line.config.cluster) {
      line.warn(fmt::format("SNDJOBS_TO: {} is this cluster; it is ignored", shown(word)));
    } else if (!taken.emplace(target.queue, target.cluster).second) {
      line.warn(fmt::format("SNDJOBS_TO: {} repeats a target; the first counts", shown(word)));
    } else {
      written.push_back(target);
    }
  }
  queue.targetsSource = line.entry.place.source;
  for (const Target& target : written) {
    if (target.cluster != kEveryPeer) {
      checkPeer(target.cluster, line.entry, line.config, line.report);
      queue.targets.push_back(target);
      continue;
    }
    // A peer that is also named keeps its own place and preference.
    for (const auto& [name, peer] : line.config.peers) {
      if (!taken.contains({target.queue, name}))
        queue.targets.push_back({target.queue, name, target.preference});
    }
  }
}

void readHosts(const QueueLine& line) {
  QueueConfig& queue = line.section;
  const std::vector<std::string_view> hosts = parseWords(line.value);
  queue.hostsText = line.value;
  queue.hostsSource = line.entry.place.source;
  queue.remoteOnly =
      std::ranges::any_of(hosts, [](std::string_view host) { return sameWord(host, "none"); });
  if (queue.remoteOnly && hosts.size() > 1) throw BadValue("none cannot stand beside other hosts");
  // A misspelt `none` would be ignored as a host's name, and the jobs would then run here.
  if (!queue.remoteOnly && hosts.size() == 1 && resembles(hosts.front(), "none") &&
      !sameWord(hosts.front(), "node")) {
    throw BadValue(fmt::format("{} would be ignored; did you mean none?", shown(hosts.front())));
  }
  if (queue.remoteOnly && queue.targets.empty()) {
    line.warn("with HOSTS = none and no target in SNDJOBS_TO, this queue can run no job");
  } else if (!queue.remoteOnly && (hosts.size() > 1 || !sameWord(hosts.front(), "all"))) {
    line.warn("Ferry does not choose hosts, so HOSTS is ignored unless it is none");
  }
}

void readBackendOptions(const QueueLine& line) {
  QueueConfig& queue = line.section;
  queue.backendOptions = splitQuotedWords(line.value);
  const std::string unsafe = findUnsafeWord(queue.backendOptions, line.config.adapter);
  const auto suits = [&](const BackendTraits& backend) {
    return findUnsafeWord(queue.backendOptions, backend).empty();
  };
  // With no scheduler the options are unused, and may have been written for any of them.
  if (line.config.adapter.queuesJobs ? unsafe.empty() : std::ranges::any_of(backends(), suits))
    return;
  line.report.add(
      line.config.adapter.queuesJobs, line.entry.place,
      fmt::format(
          "BACKEND_OPTIONS: in {}, a job's project or group could become an option; "
          "write it after an option that takes a value, as in --account=%P for Slurm or -P %P",
          shown(unsafe)));
}

void readSlotCap(const QueueLine& line, bool perUser) {
  const std::string& name = line.section.name;
  addCap(line.entry, Resource::Slots,
         {.name = name, .users = {.each = perUser}, .queues = scopeOf(name)}, line.config);
}

void readTaskBacklog(const QueueLine& line) {
  if (line.section.taskBacklog) throw BadValue("IMPT_SLOTBKLG is the same key; keep one of them");
  line.section.taskBacklog = parseCap(line.value);
}

void readInteractive(const QueueLine& line) {
  const bool only = sameWord(line.value, "ONLY");
  if (only || !parseYesNo(line.value)) line.section.interactive = only;
}

void readUsageRanges(const QueueLine& line) {
  ResourceRules& rules = line.section.resources;
  listSetting(rules.settings, line.entry.key, line.value);
  rules.ranges = syntax::parseUsageRanges(line.value, line.config.resources.dialect);
}

void readExclusive(const QueueLine& line) {
  const bool computeUnits = sameWord(trim(line.value.substr(0, line.value.find('['))), "CU");
  line.section.allowsExclusive = computeUnits || parseYesNo(line.value);
  if (computeUnits) line.warn("EXCLUSIVE: Ferry has no compute units, so this allows only -x");
}

constexpr auto kQueueKeys = std::to_array<Key<QueueConfig>>({
    {{"QUEUE_NAME", kRequired, "The name for `bsub -q`", {.guard = Guard::Rule}},
     [](const QueueLine& line) { line.section.name = parseQueueName(line.value); }},
    {{"DESCRIPTION", "none", "Shown by `bqueues -l`", {.live = LiveEdit::Value}},
     [](const QueueLine& line) { line.section.description = line.value; }},
    {{"PRIORITY", "1", "Jobs of higher queues are placed first", {.live = LiveEdit::Value}},
     [](const QueueLine& line) {
       line.section.priority = static_cast<std::int32_t>(parseNumber(line.value));
     }},
    {{"USERS",
      "`all`",
      "Who may use the queue. Administrators always may",
      {.guard = Guard::Rule, .live = LiveEdit::Members}},
     [](const QueueLine& line) { line.section.users = listOf(line.entry, ListOf::Users); }},
    {{"FWD_USERS",
      "`all`",
      "Whose jobs may be forwarded; other jobs stay here. Administrators are not exempt",
      {.guard = Guard::Rule, .live = LiveEdit::Members}},
     [](const QueueLine& line) { line.section.forwardUsers = listOf(line.entry, ListOf::Users); }},
    {{"SNDJOBS_TO",
      "none",
      "Targets, each `[queue@]cluster[+preference]`. The queue defaults to this one's name and the "
      "preference to 0. `allclusters` is every peer",
      {.guard = Guard::Rule, .live = LiveEdit::Members}},
     readTargets},
    {{"HOSTS",
      "`all`",
      "`none`: jobs only run on peers, and `bsub` refuses users outside `FWD_USERS`. Host names "
      "are ignored, with a warning",
      {.guard = Guard::Rule}},
     readHosts},
    {{"RCVJOBS_FROM",
      "none",
      "Clusters whose jobs the queue takes, or `allclusters` with optional `~cluster`",
      {.guard = Guard::Rule, .live = LiveEdit::Members}},
     [](const QueueLine& line) {
       line.section.receiveFrom = readClusterList(line.entry, line.config, line.report);
     }},
    {{"IMPT_JOBBKLG",
      "unset; 50 with a scheduler",
      "How many received jobs may wait here: a number or `infinit`. The same number of this "
      "cluster's own jobs may wait in its scheduler",
      {.guard = Guard::Rule, .live = LiveEdit::Value}},
     [](const QueueLine& line) { line.section.jobBacklog = parseCap(line.value); }},
    {{"IMPT_SLOTBKLG", "", "", {.guard = Guard::Rule}}, readTaskBacklog},
    {{"IMPT_TASKBKLG",
      "unset",
      "The same in tasks. `IMPT_SLOTBKLG` is its older name",
      {.guard = Guard::Rule, .live = LiveEdit::Value}},
     readTaskBacklog},
    {{"MAX_RSCHED_TIME",
      "20",
      "A job that has waited at a peer for this many times `MBD_SLEEP_TIME` moves to another "
      "target, if that one's backlog has room. 0 or `infinit`: never",
      {.guard = Guard::Once, .live = LiveEdit::Value}},
     [](const QueueLine& line) { line.section.rescheduleTurns = parseCap(line.value); }},
    {{"INTERACTIVE",
      "both kinds",
      "`NO` refuses [interactive jobs](../user/interactive.md), and `ONLY` refuses all others. It "
      "applies to submitted jobs, not received ones",
      {.guard = Guard::Once}},
     readInteractive},
    {{"PORTABLE_JOBS",
      "`N`",
      "`Y`: its jobs need no files but those that travel, so they [may "
      "go](../user/files.md#where-a-job-runs) to clusters that do not see their folders",
      {.guard = Guard::Once}},
     [](const QueueLine& line) { line.section.portableJobs = parseYesNo(line.value); }},
    {{"RERUNNABLE", "`N`",
      "`Y`: a job that is lost runs again, as with `bsub -r`. `bsub -rn` overrides it"},
     [](const QueueLine& line) { line.section.rerunnable = parseYesNo(line.value); }},
    {{"QJOB_LIMIT",
      "no cap",
      "Slots that the queue's jobs may use in this cluster",
      {.guard = Guard::Rule, .live = LiveEdit::Value}},
     [](const QueueLine& line) { readSlotCap(line, /*perUser=*/false); }},
    {{"UJOB_LIMIT",
      "no cap",
      "The same for each user",
      {.guard = Guard::Rule, .live = LiveEdit::Value}},
     [](const QueueLine& line) { readSlotCap(line, /*perUser=*/true); }},
    {{"BACKEND_QUEUE",
      "the back end's default",
      "The scheduler's own queue or partition",
      {.guard = Guard::Once}},
     [](const QueueLine& line) { line.section.backendQueue = line.value; }},
    {{"BACKEND_OPTIONS",
      "none",
      "More arguments for `sbatch`, `qsub` or LSF's `bsub`. Quotes group words. `%P` and `%G` are "
      "the job's project and group. An option whose value is `%G` is left out for a job with no "
      "group",
      {.guard = Guard::Once}},
     readBackendOptions},
    {{"EXCLUSIVE",
      "`N`",
      "`Y` allows `bsub -x`. So does `CU`, with a warning",
      {.guard = Guard::Once}},
     readExclusive},
    {{"RESRSV_LIMIT",
      "none",
      "The range of each `rusage` amount, in place of the ceilings of `RES_REQ`: `[mem=30,100] "
      "[swp=200]`",
      {.guard = Guard::Once}},
     readUsageRanges},
});

QueueConfig readQueue(const Record& record, Config& config, Report& report) {
  Fields fields(record, report);
  QueueConfig queue{.resources = readResourceRules(fields, config, report),
                    .policy = {.factors = config.policy.factors},
                    .source = record.place.source};
  readTable(kQueueKeys, fields, queue, config, report);
  readTable(queuePolicyKeys(), fields, queue, config, report);
  fields.warnOfTheRest();
  return queue;
}

}  // namespace

std::vector<KeyInfo> queueKeys() {
  return infoOf(queuePolicyKeys(), infoOf(resourceKeys(), infoOf(kQueueKeys)));
}

void readQueues(const Records& records, Config& config, Report& report) {
  std::map<std::string, Source> defined;
  for (const Record& record : records) {
    if (config.queues.size() == bounds::kQueues) {
      report.error(record.place,
                   fmt::format("this queue is past the bound of {} queues", bounds::kQueues));
      break;
    }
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
