// What a job asks of hosts, and what hosts have. Every unit and method here is explicit, so a job
// means the same on every cluster. docs/reference/resources.md describes how users write them.
#pragma once

#include <string>
#include <vector>

#include "schema/copy_on_write.h"
#include "schema/types.h"

namespace ferry {

// The figures of a requirement are in thousandths, and sizes in thousandths of a MiB.
inline constexpr std::int64_t kThousand = 1000;

enum class Operation : std::uint8_t {
  Number,
  Text,     // What `hname`, `type` or `model` is compared with.
  Name,     // A resource, under its main name: `swp`, not `swap`.
  Defined,  // Whether the host has the named resource.
  Negate,
  Not,
  Multiply,
  Divide,
  Add,
  Subtract,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  Equal,
  NotEqual,
  And,
  Or,
};

// One step of a `select` expression, in postfix order.
struct SelectStep {
  Operation operation = Operation::Number;
  std::int64_t thousandths = 0;  // With Number.
  bool isSize = false;           // The Number is compared with a size, so it has a unit.
  std::string text;              // With Text, Name and Defined.

  auto operator<=>(const SelectStep&) const = default;
};

struct OrderKey {
  std::string resource;
  bool reversed = false;  // Worst first.

  auto operator<=>(const OrderKey&) const = default;
};

// What an amount is counted for. A job's amount is spread evenly over its tasks.
enum class Per : std::uint8_t {
  Unset,  // Only before a requirement is resolved.
  Job,
  Host,
  Task,
};

// One resource of `rusage`. It is held for the whole run.
struct Usage {
  CopyOnWrite<std::string> resource;
  std::int64_t thousandths = 0;
  Per per = Per::Unset;

  auto operator<=>(const Usage&) const = default;
};

enum class SpanKind : std::uint8_t {
  Any,
  OneHost,
  Tile,    // `tasks` on each host and the rest on the last; 0 is all of a host's slots.
  Block,   // A multiple of `tasks` on each host.
  Stripe,  // Evenly over as many hosts as have room; at most `tasks` on each, unless that is 0.
};

struct Span {
  SpanKind kind = SpanKind::Any;
  std::uint32_t tasks = 0;

  auto operator<=>(const Span&) const = default;
};

struct GpuRequest {
  std::uint32_t count = 0;  // 0: no GPU, and the other fields are at their defaults.
  Per per = Per::Unset;     // Host or Task.
  std::string model;
  std::uint64_t memoryBytes = 0;  // Of each GPU.
  bool exclusiveProcess = false;
  bool exclusiveJob = false;
  bool mps = false;

  auto operator<=>(const GpuRequest&) const = default;
};

// One word of `bsub -m`. If both names are empty it is `others`, which stands for the hosts that no
// other word names.
struct HostChoice {
  std::string host;     // Empty: every host of the cluster.
  std::string cluster;  // Empty: any cluster.
  std::uint32_t preference = 0;
  bool first = false;  // `!`: the job's first host is one of those so marked.
  // Not empty: `host` is a host group, and these are its hosts. See host_list.h.
  std::string members;

  auto operator<=>(const HostChoice&) const = default;
};

struct Requirement {
  CopyOnWrite<std::vector<SelectStep>> select;  // Empty: any host.
  CopyOnWrite<std::vector<OrderKey>> order;
  CopyOnWrite<std::vector<std::string>> same;
  std::vector<Usage> usage;  // Sorted by resource. No amount is zero.
  Span span;
  CopyOnWrite<GpuRequest> gpu;
  CopyOnWrite<std::vector<HostChoice>> hosts;  // Empty: any host.
  bool exclusive = false;
  // With `exclusive`: the job has a task for every slot of its hosts, however many those are.
  bool fillsHosts = false;
  // 0 unless each of the user's tasks has several slots. JobClass::tasks, `span` and `usage` then
  // still count slots, while `gpu` counts the user's tasks. See tasksIn() in logic/abilities.h.
  std::uint16_t slotsPerTask = 0;

  auto operator<=>(const Requirement&) const = default;
};

// What a memory limit applies to.
enum class MemoryRule : std::uint8_t {
  PerProcess,  // An operating-system limit, and no kill unless LSB_MEMLIMIT_ENF_CONTROL says so.
  PerJob,      // LSB_JOB_MEMLIMIT: the job is killed when all its processes together pass it.
  Hard,        // `-M 4G!`: the same, whatever LSB_MEMLIMIT_ENF_CONTROL says.
};

// Zero is no limit.
struct RunLimits {
  Seconds runTime{};
  Seconds cpuTime{};
  std::uint64_t memoryBytes = 0;
  MemoryRule memoryRule = MemoryRule::PerProcess;

  auto operator<=>(const RunLimits&) const = default;
};

enum class HostState : std::uint8_t {
  Open,
  Closed,       // Drained or reserved.
  Unavailable,  // Down.
  Asleep,       // Powered down until a job needs it.
  Booting,      // Woken, and not yet ready.
};

// The GPUs of one model on one host.
struct GpuGroup {
  std::string model;
  std::uint32_t gpus = 0;
  std::uint32_t freeGpus = 0;
  std::uint64_t memoryBytes = 0;  // Of each GPU. 0: not known.

  auto operator<=>(const GpuGroup&) const = default;
};

// A further name by which jobs may ask for one of a host's GPU models.
struct GpuAlias {
  std::string name;
  std::string model;

  auto operator<=>(const GpuAlias&) const = default;
};

// How much there is of one of a site's own numeric resources, in thousandths.
struct CountedResource {
  std::string name;
  std::int64_t total = 0;
  std::int64_t free = 0;

  auto operator<=>(const CountedResource&) const = default;
};

// A group of identical hosts in one cluster. Every figure except `hosts` is for each host.
struct HostClass {
  std::uint32_t hosts = 0;
  std::uint32_t slots = 0;
  std::uint32_t freeSlots = 0;  // 0 unless the hosts are Open.
  std::uint64_t memoryBytes = 0;
  std::uint64_t freeMemoryBytes = 0;  // Not reserved by any job.
  std::uint32_t gpus = 0;
  std::uint32_t freeGpus = 0;
  std::vector<std::string> features;  // Sorted.
  std::string names;                  // See host_list.h.
  HostState state = HostState::Open;
  std::string type;  // As LSF spells it: `X86_64`.
  std::string model;
  std::string gpuModel;
  std::uint64_t tmpBytes = 0;
  std::uint64_t swapBytes = 0;
  std::string profile;  // Not empty: they are elastic workers of this kind.
  Seconds bootTime{};   // How long one is expected to take to wake.
  // Only if a host has several models. `gpuModel` is then empty, and `gpus` counts them all.
  std::vector<GpuGroup> mixedGpus;
  std::uint64_t gpuMemoryBytes = 0;  // Of each GPU, if there is one model. 0: not known.
  CopyOnWrite<std::vector<GpuAlias>> gpuAliases;
  // A resource that is in neither list is not known to be lacking.
  CopyOnWrite<std::vector<CountedResource>> resources;
  // The whole cluster shares these, so they are the same in all of its classes.
  CopyOnWrite<std::vector<CountedResource>> sharedResources;

  auto operator<=>(const HostClass&) const = default;
};

// A set of hosts that each run `tasks` of a job's tasks.
struct HostShare {
  std::string names;  // See host_list.h.
  std::uint32_t tasks = 0;

  auto operator<=>(const HostShare&) const = default;
};

}  // namespace ferry
