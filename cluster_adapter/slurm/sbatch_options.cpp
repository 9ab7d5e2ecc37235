#include "cluster_adapter/slurm/sbatch_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "cluster_adapter/text.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"
#include "schema/logic/host_list.h"
#include "schema/logic/requirement_text.h"

namespace ferry::slurm {
namespace {

std::uint64_t dividedUp(std::uint64_t amount, std::uint64_t parts) {
  return (amount + parts - 1) / std::max<std::uint64_t>(parts, 1);
}

// Takes an option out of `words`, and returns its last value.
std::string takeOption(std::vector<std::string>& words, std::string_view name,
                       std::string_view letter) {
  const std::string alone = fmt::format("--{}", name);
  std::string value;
  for (auto word = words.begin(); word != words.end();) {
    const bool isShort = !letter.empty() && word->starts_with(letter);
    if ((*word == alone || (isShort && *word == letter)) && word + 1 != words.end()) {
      value = word[1];
      word = words.erase(word, word + 2);
    } else if (isShort || word->starts_with(alone + '=')) {
      value = word->substr(isShort ? letter.size() : alone.size() + 1);
      word = words.erase(word);
    } else {
      ++word;
    }
  }
  return value;
}

class Options {
 public:
  explicit Options(const Demand& demand)
      : demand_(demand),
        backendOptions_(demand.options),
        requirement_(demand.jobClass.requirement),
        tasks_(demand.jobClass.tasks) {}

  std::vector<std::string> take() && {
    addLayout();
    addUsage();
    addGpus();
    addHosts();
    if (const Seconds limit = demand_.jobClass.limits.runTime; limit > Seconds(0))
      add("time", std::chrono::ceil<std::chrono::minutes>(limit).count());
    // The last use of an option wins, so BACKEND_OPTIONS come first and act as defaults.
    words_.insert(words_.begin(), backendOptions_.begin(), backendOptions_.end());
    return std::move(words_);
  }

 private:
  std::string takeBackendOption(std::string_view name, std::string_view letter = "") {
    return takeOption(backendOptions_, name, letter);
  }

  // sbatch accepts only one of its three memory options, so those in BACKEND_OPTIONS are dropped.
  void addMemory(std::string_view name, const std::string& size) {
    for (const std::string_view other : {"mem", "mem-per-cpu", "mem-per-gpu"})
      takeBackendOption(other);
    add(name, size);
  }

  template <class Value>
  void add(std::string_view name, const Value& value) {
    words_.push_back(fmt::format("--{}={}", name, value));
  }

  // Slurm grants `tasks` on every node, which may be more than the job needs. The runner ignores
  // the surplus.
  void addTiles(std::uint64_t nodes, std::uint64_t tasks) {
    add("nodes", nodes);
    add("ntasks", tasksIn(requirement_, tasks_));
    if (nodes > 1) add("ntasks-per-node", tasksIn(requirement_, tasks));
    if (requirement_.slotsPerTask > 1) add("cpus-per-task", requirement_.slotsPerTask);
    tasksPerNode_ = nodes > 1 ? tasks : tasks_;
  }

  // Left to itself, Slurm puts all the tasks that are left over on the first node.
  void addStripes(std::uint64_t nodes) {
    if (tasks_ % nodes != 1 || requirement_.exclusive)
      return addTiles(nodes, dividedUp(tasks_, nodes));
    add("nodes", nodes);
    add("ntasks", tasks_);
    add("mincpus", tasks_ / nodes);
  }

  void addLayout() {
    const Span span = requirement_.span;
    if (isOnOneHost(demand_.jobClass)) {
      addTiles(1, tasks_);
    } else if (span.kind == SpanKind::Tile) {
      addTiles(dividedUp(tasks_, span.tasks), span.tasks);
    } else if (span.kind == SpanKind::Stripe) {
      addStripes(std::max<std::uint64_t>(expandHostList(demand_.chosenHosts).size(),
                                         dividedUp(tasks_, span.tasks == 0 ? tasks_ : span.tasks)));
    } else if (span.kind == SpanKind::Block) {
      cpusPerTask_ = span.tasks;
      add("ntasks", dividedUp(tasks_, span.tasks));
      add("cpus-per-task", span.tasks);
    } else {
      add("ntasks", tasks_);
    }
  }

  void addUsage() {
    for (const Usage& usage : requirement_.usage) {
      const std::uint64_t whole = dividedUp(sizeInBytes(usage.thousandths), bounds::kMiB);
      const auto on = [&](std::uint64_t tasks) {
        if (usage.per == Per::Host) return whole;
        return usage.per == Per::Task ? whole * tasks : dividedUp(whole * tasks, tasks_);
      };
      if (usage.resource == "tmp") {
        add("tmp", fmt::format("{}M", on(tasksPerNode_.value_or(tasks_))));
      } else if (usage.resource == "mem" && !requirement_.exclusive) {
        const bool perNode = tasksPerNode_ || usage.per == Per::Host;
        addMemory(perNode ? "mem" : "mem-per-cpu",
                  fmt::format("{}M", on(tasksPerNode_.value_or(1))));
      }
    }
    if (!requirement_.exclusive) return;
    words_.emplace_back("--exclusive");
    addMemory("mem", "0");  // 0 asks for all of the node's memory, which -x gives in LSF.
  }

  void addGpus() {
    const GpuRequest& gpu = requirement_.gpu;
    if (gpu.count == 0) return;
    const std::string model = gpu.model.empty() ? "" : gpu.model + ':';
    if (gpu.per == Per::Task && !tasksPerNode_) {
      add("gpus-per-task",
          fmt::format("{}{}", model, gpu.count * tasksIn(requirement_, cpusPerTask_)));
    } else {
      add("gres",
          fmt::format(
              "gpu:{}{}", model,
              gpu.count * (gpu.per == Per::Task ? tasksIn(requirement_, *tasksPerNode_) : 1)));
    }
  }

  // The list of excluded hosts already enforces all of `select`. Plain features are also given as a
  // constraint, which covers nodes that Slurm hides or adds while the job waits.
  void addHosts() {
    std::string features;
    for (const SelectStep& step : requirement_.select) {
      const bool isFeature = step.operation == Operation::Name && !isBuiltInResource(step.text);
      if (isFeature) features += (features.empty() ? "" : "&") + step.text;
      if (isFeature || step.operation == Operation::And) continue;
      features.clear();
      break;
    }
    if (std::string sites = takeBackendOption("constraint", "-C"); !sites.empty())
      features = std::move(sites);
    if (!features.empty()) add("constraint", features);
    std::string excluded = takeBackendOption("exclude", "-x");
    excluded +=
        (excluded.empty() || demand_.excludedHosts.empty() ? "" : ",") + demand_.excludedHosts;
    if (!excluded.empty()) add("exclude", excluded);
    if (demand_.chosenHosts.empty()) return;
    takeBackendOption("nodelist", "-w");
    add("nodelist", demand_.chosenHosts);
  }

  const Demand& demand_;
  std::vector<std::string> backendOptions_;
  const Requirement& requirement_;
  std::uint64_t tasks_;
  std::optional<std::uint64_t> tasksPerNode_;  // The most, if that is known beforehand.
  std::uint64_t cpusPerTask_ = 1;
  std::vector<std::string> words_;
};

}  // namespace

std::vector<std::string> abilities() {
  std::vector<std::string> all = runnerAbilities();
  for (const std::string_view section : {"select", "order", "same"})
    std::ranges::copy(hostClassAbilities(section), std::back_inserter(all));
  const WordList others{"order[r15s]",
                        "order[r1m]",
                        "order[r15m]",
                        "order[ut]",
                        "order[pg]",
                        "rusage[mem]",
                        "rusage[tmp]",
                        "rusage[*/job]",
                        "rusage[*/host]",
                        "rusage[*/task]",
                        ability::kTile,
                        ability::kBlock,
                        ability::kStripe,
                        ability::kWholeTiles,
                        ability::kGpu,
                        ability::kGpuModel,
                        ability::kHosts,
                        ability::kExclusive,
                        ability::kGpusOfWideTasks};
  all.insert(all.end(), others.begin(), others.end());
  return all;
}

std::string sitesOption(const Demand& demand, std::string_view name, std::string_view letter) {
  std::vector<std::string> words = demand.options;
  return takeOption(words, name, letter);
}

std::vector<std::string> sbatchOptions(const Demand& demand, const std::string& tag) {
  std::vector<std::string> words{fmt::format("--comment={}", kComment)};
  if (!demand.backendQueue.empty()) words.push_back("--partition=" + demand.backendQueue);
  std::ranges::move(Options(demand).take(), std::back_inserter(words));
  if (!demand.reservation.empty()) words.push_back("--reservation=" + demand.reservation);
  // Slurm would give the job the gateway's own ulimits, in place of the node's.
  const auto propagates = [](const std::string& word) { return word.starts_with("--propagate"); };
  if (std::ranges::none_of(demand.options, propagates)) words.emplace_back("--propagate=NONE");
  words.insert(words.end(), {"--job-name=" + tag, "--parsable", "--no-requeue", "--ignore-pbs",
                             "--export=ALL", "--output=/dev/null"});
  return words;
}

void moveLongHostLists(std::vector<std::string>& words, std::string& script) {
  constexpr std::size_t kLongBytes = 32 * bounds::kKiB;
  const auto moves = [](const std::string& word) {
    const bool isList = word.starts_with("--exclude=") || word.starts_with("--nodelist=");
    // These characters, which no host name has, mean something of their own in a directive.
    return isList && word.size() > kLongBytes &&
           word.find_first_of(" \t\n\v\f\r\"'#\\") == std::string::npos;
  };
  for (const std::string& word : words) {
    if (moves(word)) script.insert(script.find('\n') + 1, fmt::format("#SBATCH {}\n", word));
  }
  std::erase_if(words, moves);
}

}  // namespace ferry::slurm
