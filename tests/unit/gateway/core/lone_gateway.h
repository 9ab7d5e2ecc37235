// One core on a real store, with a cluster that starts every job at once and ends it when told to.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gateway/core/core.h"
#include "storage/store.h"
#include "tests/support/temp_dir.h"

namespace ferry::test {

class LoneGateway {
 public:
  // It has the queues `normal` and `other`, room for any job, and the administrator `ops`.
  static Config plainConfig();
  static Submit job(std::string name, const std::string& condition = "", bool hold = false);

  // The store is a copy of the one in `storeToCopy`, if that is given.
  explicit LoneGateway(Config config = plainConfig(), const std::string& storeToCopy = "");

  void restart();
  void passTime(Millis time);
  // Takes turns until there is nothing more to do.
  void settle();

  // Each of these settles.
  ReplyBody ask(const std::string& user, RequestBody body);
  JobId submit(const std::string& user, Submit job);
  // Submits copies of the job, as many in a turn as the gateway takes.
  void submitMany(const std::string& user, const Submit& job, std::size_t count);
  std::vector<ControlOutcome> control(std::vector<JobRef> refs, Action action);
  void end(JobKey job, std::int32_t exitCode);
  // Carries out the stored clean-up tasks of that kind for the job and its elements, due or not.
  void expire(JobId job, CleanupKind kind);

  Token newToken();
  Core& core() { return *core_; }
  [[nodiscard]] const Store& store() const { return *store_; }

  std::map<JobKey, Job> jobs;     // As they are stored.
  std::uint64_t storedBytes = 0;  // Of the jobs and the sets of jobs that have been written.
  std::size_t mostJobsInATurn = 0;

 private:
  // Returns whether another turn is due.
  bool takeTurn();
  void note(const Turn& turn);
  void execute(const Order& order);

  TempDir dir_;
  std::shared_ptr<const Config> config_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Core> core_;
  Now now_{WallTime(Millis(1'800'000'000'000)), SteadyTime(Seconds(1))};
  std::uint64_t drawn_ = 0;
  RequestId lastRequest_;
  std::map<RequestId, ReplyBody> replies_;
  std::map<JobKey, AttemptKey> running_;
};

}  // namespace ferry::test
