#include "gateway/syntax/slurm/slurm_layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/slurm/constraint.h"
#include "gateway/syntax/slurm/slurm_values.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

std::uint64_t roundedUpShare(std::uint64_t amount, std::uint64_t parts) {
  return (amount + parts - 1) / parts;
}

std::uint32_t withinTaskBound(std::uint64_t count) {
  checkBound("The job", count, bounds::kTasks, "CPUs");
  return static_cast<std::uint32_t>(count);
}

std::uint64_t givenCount(const GivenOptions& given, std::string_view name) {
  return given.read(name, parseSlurmCount).value_or(0);
}

// Any count within a range such as `2-4` will do, so the job takes the least.
std::uint32_t leastNodes(std::string_view text) {
  const std::uint32_t least = parseSlurmCount(takeUntil(text, '-'));
  if (!text.empty() && parseSlurmCount(text) < least) throw Error("The range of nodes must ascend");
  return least;
}

// The GPUs that the options ask for. Each count that is not 0 is a minimum.
struct GpuCounts {
  std::string model;
  std::uint64_t inAll = 0;
  std::uint64_t perNode = 0;
  std::uint64_t perTask = 0;

  [[nodiscard]] bool any() const { return inAll + perNode + perTask > 0; }
};

GpuCounts gpuCountsOf(const GivenOptions& given) {
  GpuCounts counts;
  const auto take = [&](std::string_view option, std::string_view prefix, std::uint64_t& count) {
    given.read(option, [&](std::string_view text) {
      if (!prefix.empty() && text.find(',') != kNowhere) throw Unsupported("A list of GPU types");
      for (const GenericResource& one : parseGenericResources(fmt::format("{}{}", prefix, text))) {
        if (one.name != "gpu") continue;
        if (!one.type.empty() && !counts.model.empty() && one.type != counts.model)
          throw Unsupported("A job with GPUs of several types");
        checkBound("The request", one.count, bounds::kTasks, "GPUs");
        if (!one.type.empty()) counts.model = one.type;
        count = std::max(count, one.count);
      }
      return true;
    });
  };
  take("gres", "", counts.perNode);
  take("gpus-per-node", "gpu:", counts.perNode);
  take("gpus-per-task", "gpu:", counts.perTask);
  take("gpus", "gpu:", counts.inAll);
  return counts;
}

// With no other word on it, a node has a task for each thread, core or socket that is asked of it.
std::uint64_t impliedTasksPerNode(const GivenOptions& given) {
  if (const std::uint64_t stated = givenCount(given, "ntasks-per-node")) return stated;
  if (given.has("ntasks") || !given.has("nodes")) return 0;
  std::uint64_t tasks = 0;
  for (const char* name : {"sockets-per-node", "cores-per-socket", "threads-per-core"}) {
    if (given.has(name))
      tasks = withinTaskBound(std::max<std::uint64_t>(tasks, 1) * givenCount(given, name));
  }
  return tasks;
}

class LayoutBuilder {
 public:
  explicit LayoutBuilder(const GivenOptions& given)
      : given_(given),
        gpus_(gpuCountsOf(given)),
        nodes_(given.read("nodes", leastNodes).value_or(0)),
        tasks_(givenCount(given, "ntasks")),
        mostPerNode_(impliedTasksPerNode(given)) {}

  SlurmLayout build() && {
    takeHosts();
    countTasks();
    countNodes();
    layout_.statedTasks = withinTaskBound(tasks_);
    if (nodes_ > 0) {
      layout_.tasksPerNode = withinTaskBound(tasks_ == 0 ? 1 : roundedUpShare(tasks_, nodes_));
      tasks_ = nodes_ * layout_.tasksPerNode;
    }
    layout_.tasks = withinTaskBound(tasks_);
    countGpus();
    countCpus();
    return std::move(layout_);
  }

 private:
  void takeHosts() {
    layout_.hosts = given_.read("nodelist", parseSlurmHosts).value_or(std::vector<std::string>());
    if (layout_.hosts.empty()) return;
    if (nodes_ > layout_.hosts.size())
      given_.refuse("nodelist",
                    "Ferry needs it to name at least as many nodes as --nodes asks for");
    // With fewer nodes than it names, Slurm chooses among them.
    if (nodes_ == 0) nodes_ = layout_.hosts.size();
  }

  void countTasks() {
    if (tasks_ > 0) return;
    const std::uint64_t nodes = std::max<std::uint64_t>(nodes_, 1);
    const std::uint64_t gpus = std::max(gpus_.inAll, gpus_.perNode * nodes);
    if (mostPerNode_ > 0) {
      tasks_ = nodes * mostPerNode_;
    } else if (given_.has("ntasks-per-gpu")) {
      tasks_ = withinTaskBound(gpus) * givenCount(given_, "ntasks-per-gpu");
    } else if (gpus_.perTask > 0) {
      tasks_ = gpus / gpus_.perTask;
    }
  }

  void countNodes() {
    if (mostPerNode_ > 0 && nodes_ > 0 && tasks_ > nodes_ * mostPerNode_ && isExact("nodes"))
      given_.refuse("ntasks", "It is more than --nodes times --ntasks-per-node");
    if (mostPerNode_ > 0) nodes_ = std::max(nodes_, roundedUpShare(tasks_, mostPerNode_));
    if (tasks_ > 0 && nodes_ > tasks_) nodes_ = tasks_;  // Slurm leaves no node without a task.
    if (nodes_ == 0 && gpus_.inAll > 0 && gpus_.perNode > 0)
      nodes_ = roundedUpShare(gpus_.inAll, gpus_.perNode);
    if (nodes_ > 0) return;
    // These are amounts for each node that follow from its tasks or GPUs, so the nodes must be
    // known.
    const bool needsNodes =
        (gpus_.inAll > 0 && gpus_.perTask == 0) || given_.has("mincpus") ||
        (gpus_.perNode > 0 && (given_.has("cpus-per-gpu") || gpus_.perTask > 0));
    if (tasks_ <= 1 || needsNodes) nodes_ = 1;
  }

  [[nodiscard]] bool isExact(std::string_view option) const {
    return given_.value(option).find('-') == kNowhere;
  }

  void countGpus() {
    if (const std::uint64_t each = givenCount(given_, "ntasks-per-gpu"); each > 0 && !gpus_.any())
      given_.refuse("ntasks-per-gpu", "Ferry needs --gpus or --gres beside it");
    const std::uint64_t gpus = nodes_ == 0
                                   ? gpus_.perTask
                                   : std::max({gpus_.perNode, roundedUpShare(gpus_.inAll, nodes_),
                                               gpus_.perTask * layout_.tasksPerNode});
    checkBound("The job", std::max(gpus, gpus_.perNode), kMaxGpus, "GPUs on a node");
    layout_.gpuModel = gpus_.model;
    layout_.gpusAreForTasks = nodes_ == 0 && gpus_.perTask > 0;
    layout_.gpus = static_cast<std::uint32_t>(std::max(gpus, gpus_.perNode));
  }

  void countCpus() {
    layout_.statedCpus = withinTaskBound(givenCount(given_, "cpus-per-task"));
    std::uint64_t cpus = std::max<std::uint64_t>(layout_.statedCpus, 1);
    const std::uint64_t sharers = std::max<std::uint64_t>(layout_.tasksPerNode, 1);
    if (layout_.statedCpus == 0)
      cpus = std::max(cpus,
                      roundedUpShare(givenCount(given_, "cpus-per-gpu") * layout_.gpus, sharers));
    cpus = std::max(cpus, roundedUpShare(givenCount(given_, "mincpus"), sharers));
    layout_.cpusPerTask = withinTaskBound(cpus);
    withinTaskBound(cpus * layout_.tasks);
  }

  const GivenOptions& given_;
  GpuCounts gpus_;
  std::uint64_t nodes_;        // 0: not fixed.
  std::uint64_t tasks_;        // 0: not stated.
  std::uint64_t mostPerNode_;  // 0: not stated.
  SlurmLayout layout_;
};

}  // namespace

SlurmLayout slurmLayoutOf(const GivenOptions& given) { return LayoutBuilder(given).build(); }

}  // namespace ferry::syntax
