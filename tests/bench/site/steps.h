// How the site's gateways are started, and how a person follows and profiles a run.
#pragma once

#include <functional>

#include "platform/host.h"
#include "tests/bench/rig.h"
#include "tests/bench/suites.h"

namespace ferry::bench {

// Starts the gateway under the plan's cap on memory.
void startCapped(const Plan& plan, Cluster& cluster);

// Announces each step of a run, and runs the plan's profiler while it lasts.
class Steps {
 public:
  explicit Steps(const Plan& plan) : plan_(plan) {}

  void announce(std::string_view text) const;
  // If `work` throws, the ends of the gateways' logs are printed.
  void run(const std::string& name, const Cluster& east, const Cluster& west,
           const std::function<void()>& work) const;

 private:
  const Plan& plan_;
  SteadyTime began_ = steadyNow();
};

}  // namespace ferry::bench
