// What the suites share: two real gateways, a clock, and what /proc says of a process.
#pragma once

#include <fmt/core.h>

#include <functional>

#include "gateway/commands/demo/demo_cluster.h"
#include "tests/bench/scores.h"
#include "tests/support/machine.h"
#include "tests/support/relay.h"

namespace ferry::bench {

using demo::Cluster;
using demo::queueSection;

// A field of a process's status, such as `VmRSS:`, in bytes. 0 if the process has ended.
double memoryOf(pid_t process, std::string_view field);
// Of all its threads.
double cpuSecondsOf(pid_t process);
// What the gateway has sent over the TCP connections that it has now.
struct Traffic {
  double segments = 0;
  double bytes = 0;
};
Traffic trafficFrom(const Cluster& cluster);
// The lengths, in ms, of the spans whose two ends `date +%s%N` printed.
Samples spansOf(const std::string& text);
double secondsOf(const std::function<void()>& work);

// `NAME=value` entries as a login shell with some modules loaded has them: 60, of 4 KiB in all.
std::vector<std::string> loginVariables();
// Makes those this process's only ones, besides PATH and TMPDIR, for the jobs that it submits
// itself.
void takeLoginVariables();

struct PairSettings {
  std::uint32_t westsSlots = 1;
  std::string westsQueue;  // A further line of its queue.
  Millis oneWayDelay{};
};

// East has one slot. Its queue `normal` overflows to west; `away` only forwards.
struct Pair {
  // `prepare` may change both configurations, and start a gateway in its own way.
  explicit Pair(const PairSettings& settings = {}, const std::function<void(Pair&)>& prepare = {});

  // So that every later job pends.
  void fillSlots() const;
  void awaitJobs(std::string_view state, std::size_t jobs) const;

  test::Machine machine;
  Cluster west;
  Cluster east{machine.binDir(), machine.dir().path(), "east", 1};
  std::optional<test::Relay> relay;
};

// Replaces the line of a gateway's ferry.conf that has the key, or adds one to its Gateway section.
void setKey(const Cluster& cluster, std::string_view key, std::string_view value);

}  // namespace ferry::bench
