// What every measurement needs: two real gateways, and somewhere to put its figures.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "gateway/commands/demo_cluster.h"
#include "tests/support/machine.h"

namespace ferry::bench {

using demo::Cluster;
using demo::queueSection;

// A field of a process's status, such as `VmRSS:`, in bytes. 0 if the process has ended.
inline double memoryOf(pid_t process, std::string_view field) {
  const std::string status = test::readFile(fmt::format("/proc/{}/status", process));
  const std::size_t at = status.find(field);
  return at == std::string::npos ? 0 : 1024 * std::stod(status.substr(at + field.size()));
}

// The lengths, in ms, of the spans whose two ends `date +%s%N` printed.
inline std::vector<double> spansOf(const std::string& text) {
  std::istringstream stamps(text);
  std::vector<double> millis;
  for (std::int64_t from = 0, to = 0; stamps >> from >> to;) {
    millis.push_back(static_cast<double>(to - from) / 1e6);
  }
  return millis;
}

// East and west have one slot each, unless told. East's queue `normal` overflows to west; `away`
// only forwards.
struct Pair {
  explicit Pair(const std::string& westsSetting = "", std::uint32_t westsSlots = 1)
      : west(machine.binDir(), machine.dir().path(), "west", westsSlots) {
    const std::string target = "SNDJOBS_TO = normal@west";
    east.write("lsb.queues",
               queueSection("normal", {target}) + queueSection("away", {target, "HOSTS = none"}));
    west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", westsSetting}));
    east.trust(west);
    west.trust(east);
    for (Cluster* cluster : {&west, &east}) {
      cluster->append("lsf.conf", "LSF_ROOT_USER=Y\n");
      cluster->start();
    }
    east.awaitLink(west);
  }

  // So that every later job pends.
  void fillSlots() const {
    east.output("bsub sleep 3600; bsub sleep 3600");
    awaitJobs("RUN", 2);
  }

  void submit(std::size_t jobs) const {
    constexpr std::size_t kPerShell = 5000;  // Each shell must end within Cluster's patience.
    for (std::size_t done = 0; done < jobs; done += kPerShell) {
      east.output(fmt::format("for n in $(seq {} {}); do bsub echo job $n || exit; done >/dev/null",
                              done + 1, std::min(done + kPerShell, jobs)));
    }
  }

  void awaitJobs(std::string_view state, std::size_t jobs) const {
    const std::string count = fmt::format("bjobs -a -noheader -o stat | grep -c {}", state);
    demo::awaitThat(fmt::format("{} jobs are {}", jobs, state),
                    [&] { return east.run(count).out == fmt::format("{}\n", jobs); });
  }

  test::Machine machine;
  Cluster west;
  Cluster east{machine.binDir(), machine.dir().path(), "east", 1};
};

// Prints figures, and remembers whether they all met their targets.
class Scores {
 public:
  void atLeast(std::string_view what, double figure, double target) {
    add(what, figure, fmt::format("at least {}", target), figure >= target);
  }
  void under(std::string_view what, double figure, double target) {
    add(what, figure, fmt::format("under {}", target), figure < target);
  }
  // For a figure that depends too much on the machine to have a target.
  void show(std::string_view what, double figure) { add(what, figure, "", true); }
  [[nodiscard]] bool allMet() const { return allMet_; }

 private:
  void add(std::string_view what, double figure, std::string_view target, bool met) {
    std::cout << fmt::format("{:<56}{:>9.1f}   {}{}\n", what, figure, target, met ? "" : ": MISSED")
              << std::flush;
    allMet_ = allMet_ && met;
  }

  bool allMet_ = true;
};

}  // namespace ferry::bench
