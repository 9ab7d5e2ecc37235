// What the gateway knows of a Grid Engine cluster, or cell: its queues and its configuration.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "schema/orders.h"

namespace ferry::gridengine {

// One cluster queue on one host.
struct QueueInstance {
  std::string queue;
  std::string host;
  HostState state = HostState::Open;
  std::uint32_t slots = 0;
  std::uint32_t usedSlots = 0;
  std::uint32_t freeSlots = 0;  // This also obeys a limit that the host has on all of its queues.
  std::uint64_t memoryBytes = 0;
  std::uint64_t freeMemoryBytes = 0;
  Seconds runLimit{};  // The lesser of s_rt and h_rt. 0: none.
  bool hasSoftLimit = false;
  std::string loadAverage;  // Of its host. It is empty if the host does not report.
};

struct ParallelEnvironment {
  enum class Rule : std::uint8_t { OneHost, AnyHosts, FixedPerHost };

  std::string name;
  Rule rule = Rule::AnyHosts;
  std::uint32_t slotsPerHost = 0;                // With FixedPerHost.
  bool startsTasks = false;                      // control_slaves, which `qrsh -inherit` needs.
  std::set<std::string, std::less<>> instances;  // Those that offer it, as `queue@host`.
};

// A resource by which Grid Engine reserves memory.
struct MemoryConsumable {
  std::string name;
  bool perSlot = true;  // Grid Engine multiplies a request by the job's slots on the host.

  bool operator==(const MemoryConsumable&) const = default;
};

// The load value that stands in for a MemoryConsumable in a cell that has none.
inline constexpr std::string_view kFreeMemory = "mem_free";

struct Cell {
  std::vector<MemoryConsumable> memory;
  std::vector<ParallelEnvironment> environments;
  std::vector<QueueInstance> instances;

  // The longest that any instance of `queue`, or of any queue if that is empty, lets a job run.
  // 0: no limit.
  [[nodiscard]] Seconds runLimit(std::string_view queue) const;
  // Its default queue has the empty name and all hosts, since Grid Engine then picks any queue.
  [[nodiscard]] BackendCapacity capacity() const;
};

// From `qconf -sc`.
std::vector<MemoryConsumable> memoryConsumablesOf(std::string_view text);

// From `qconf -sp NAME` and `qselect -pe NAME`.
ParallelEnvironment parallelEnvironmentOf(std::string_view definition, std::string_view instances);

// `seconds`, or `[days:]hours:minutes:seconds`. 0 for `infinity`.
Seconds durationOf(std::string_view text);

}  // namespace ferry::gridengine
