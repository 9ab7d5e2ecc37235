// Records which work a turn has made necessary, so that the scheduler, the advertiser and the
// clients that wait for jobs cost nothing while nothing changes.
#pragma once

#include <utility>
#include <vector>

#include "gateway/policy/placement/refusals.h"

namespace ferry {

class ChangeTracker {
 public:
  // Peers compare the counters with what they were last told, so each run of the gateway starts
  // them above those of any earlier run.
  void start(WallTime now) {
    const auto base = static_cast<std::uint64_t>(now.time_since_epoch().count()) * 1000;
    counters_ = {base, base};
    reschedule();
  }

  // A job that had nowhere to go may have somewhere now, so the scheduler must look at all of them.
  void reschedule() { reschedule_ = true; }
  // Peers may need a new summary, or new reasons why their jobs wait.
  void readvertise() { readvertise_ = true; }
  // This cluster's free room has changed, which calls for both.
  void noteRoomChange() { reschedule_ = readvertise_ = true; }

  // Makes peers retry the jobs that this cluster refused for lack of room.
  void raiseCapacityGeneration() { ++counters_.capacityGeneration; }
  // Makes peers retry the jobs that one of this cluster's rules refused.
  void noteRulesChange() {
    ++counters_.rulesVersion;
    noteRoomChange();
  }
  [[nodiscard]] SummaryCounters counters() const { return counters_; }

  // The job may have started or ended, and a client may be waiting for that.
  void noteProgress(JobRef job) { progressed_.push_back(std::move(job)); }

  // A job that this cluster has received has changed, and a dependency may name it.
  void noteReceivedChange(JobRef job) { receivedChanges_.push_back(std::move(job)); }

  [[nodiscard]] bool hasReceivedChanges() const { return !receivedChanges_.empty(); }
  [[nodiscard]] bool needsRescheduling() const { return reschedule_; }
  // Each of these is called by the one part that does the work.
  bool takeReschedule() { return std::exchange(reschedule_, false); }
  bool takeReadvertise() { return std::exchange(readvertise_, false); }
  std::vector<JobRef> takeProgressed() { return std::exchange(progressed_, {}); }
  std::vector<JobRef> takeReceivedChanges() { return std::exchange(receivedChanges_, {}); }

 private:
  bool reschedule_ = false;
  bool readvertise_ = false;
  SummaryCounters counters_;
  std::vector<JobRef> progressed_;
  std::vector<JobRef> receivedChanges_;
};

}  // namespace ferry
