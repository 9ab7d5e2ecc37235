#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "tests/chaos/testbed.h"

namespace ferry::chaos {

// A job whose tag's number is a multiple of this is submitted in a workspace. It copies the file
// `data`, which has that many lines, to `made.TAG`, and adds its tag to `jobs.log`.
inline constexpr std::uint64_t kJobsPerWorkspaceJob = 13;
inline constexpr std::uint64_t kDataLines = 5000;

// What one `bsub` was told.
struct Receipt {
  std::string origin;
  std::string tag;       // The job's name, which no other has.
  std::uint64_t id = 0;  // 0: it was refused.
};

// Users at every gateway, who run `bsub` at the same time. In the machine's folder, each job
// appends `ORIGIN ID TAG EXECUTOR` to `runs`, and prints `said TAG` to a file in `out`.
class Submitters {
 public:
  explicit Submitters(const Testbed& testbed);

  // Lets them go on until this many jobs in all have been acknowledged.
  void allow(std::uint64_t jobs);
  // Throws std::runtime_error if a `bsub` has failed in a way that no fault accounts for.
  [[nodiscard]] std::uint64_t acknowledged() const;
  [[nodiscard]] std::vector<Receipt> receipts() const;

 private:
  void work(const std::stop_token& stop, const demo::Cluster& cluster, const std::string& user);

  mutable std::mutex mutex_;
  std::condition_variable_any allowed_;
  std::uint64_t wanted_ = 0;
  std::uint64_t taken_ = 0;  // Acknowledged, or being submitted.
  std::uint64_t acknowledged_ = 0;
  std::uint64_t tags_ = 0;
  std::vector<Receipt> receipts_;
  std::string failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace ferry::chaos
