// Jobs with known arrivals and run times, and how long they wait under each way of placing them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "schema/types.h"
#include "tests/simulation/network.h"

namespace ferry::sim {

struct Arrival {
  Millis at{};
  std::string origin;
  std::uint32_t tasks = 1;
  Seconds runs{};
  Seconds limit{};
};

struct Workload {
  std::map<std::string, std::uint32_t> slots;  // By cluster.
  std::vector<Arrival> jobs;                   // In the order of arrival.
};

// Eight hours at three clusters, of which one gets more than it can run.
Workload unevenWorkload(std::uint64_t seed);

// Clusters of four slots. For `span`, one in eight gets `perSecond` jobs that run for a second.
Workload wideWorkload(std::uint32_t clusters, Seconds span, std::uint32_t perSecond);

// When each job started, in the workload's order.
using Starts = std::vector<Millis>;

struct Setup {
  bool forwards = false;
  bool plans = false;
};

struct Played {
  Starts starts;
  std::map<std::size_t, Millis> firstPlans;  // What the jobs asked about were first promised.
  // From the first arrival until the last, when the links are up.
  Traffic traffic;
  std::chrono::duration<double> computing{};  // Real time, for all gateways together.
};

// On the real cores. `watched` jobs are asked for their plans a second after they arrive.
Played playOnFerry(const Workload& workload, Setup setup,
                   const std::vector<std::size_t>& watched = {});

// On a model of LSF's default forwarding, which the top of blind_forwarding.cpp describes.
Starts playBlindly(const Workload& workload, bool forwards);

struct Figures {
  Seconds meanWait{};
  Seconds worstWait{};
  double utilisation = 0;  // Of all slots, until the last job ends.
};
Figures figuresOf(const Workload& workload, const Starts& starts);

}  // namespace ferry::sim
