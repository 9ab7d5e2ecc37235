// The site's waiting jobs.
#pragma once

#include <atomic>

#include "gateway/client/include/ferry/client.h"
#include "tests/bench/scripted_slurm/dice.h"
#include "tests/bench/site/population.h"

namespace ferry::bench {

// A job of a few tasks, with a memory and a run limit of its own. It never starts.
client::Submission serialJob(Dice& dice);

// Users take turns to submit a burst of jobs, from one folder and with one environment. Each burst
// follows from the seed and its number.
class SiteBacklog {
 public:
  // The users' folders are made below `folder`.
  SiteBacklog(const SiteSize& size, std::uint64_t seed, const Cluster& origin, std::string folder);

  // An array counts as one of `jobs`.
  void growTo(std::size_t jobs);

  // These count what was submitted, with an array as one job and as its elements.
  [[nodiscard]] std::size_t jobs() const { return jobs_; }
  [[nodiscard]] std::size_t elements() const { return elements_; }

 private:
  void submitBurst(std::size_t number, std::size_t jobs);

  SiteSize size_;
  std::uint64_t seed_;
  const Cluster& origin_;
  std::string folder_;
  std::string environment_;
  std::size_t bursts_ = 0;
  std::atomic<std::size_t> jobs_ = 0;
  std::atomic<std::size_t> elements_ = 0;
};

}  // namespace ferry::bench
