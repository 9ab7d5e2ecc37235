#include "tests/bench/site/bystander.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "tests/bench/site/acting_as.h"
#include "tests/bench/site/population.h"

namespace ferry::bench {

Bystander::Bystander(const std::vector<const Cluster*>& clusters) {
  const ActingAs acting(kBystandersUid);
  for (const Cluster* cluster : clusters) {
    Watched& one = watched_.emplace_back(Watched{connectTo(*cluster)});
    one.job = one.gateway.submit({.options = {"-H"}, .command = "true"});
  }
}

double Bystander::longestWaitDuring(const std::function<void()>& work) {
  std::atomic<bool> done = false;
  std::vector<std::future<double>> waits;
  for (Watched& one : watched_) {
    waits.push_back(std::async(std::launch::async, [&one, &done] {
      const ActingAs acting(kBystandersUid);
      double longest = 0;
      do {
        longest = std::max(longest, secondsOf([&] { one.gateway.job(one.job); }));
        std::this_thread::sleep_for(Millis(5));
      } while (!done);
      return 1000 * longest;
    }));
  }
  try {
    work();
  } catch (...) {
    done = true;
    throw;
  }
  done = true;
  double longest = 0;
  for (std::future<double>& wait : waits) longest = std::max(longest, wait.get());
  return longest;
}

}  // namespace ferry::bench
