// The jobs that are being called back from a cluster's backlog, and the room that is kept for each
// meanwhile. Without it, one free slot would bring back every job that waits, and all but one of
// them would be sent out again. Nothing here is stored: asking twice for a job does no harm.
#pragma once

#include <map>
#include <set>

#include "gateway/policy/placement/placement.h"

namespace ferry {

class Recalls {
 public:
  Recalls(Capacity& capacity, LimitTable& limits) : capacity_(capacity), limits_(limits) {}

  void begin(JobKey job, const std::string& from, std::shared_ptr<const JobClass> jobClass,
             const Route& towards, std::string backendQueue, SteadyTime now);
  // The job came back, or started.
  void end(JobKey job);

  [[nodiscard]] bool contains(JobKey job) const { return recalls_.contains(job); }
  [[nodiscard]] bool isForWaitingTooLong(JobKey job) const {
    return contains(job) && recalls_.at(job).toWait;
  }
  // Whether the peer is late in answering a recall. No more jobs are recalled from such a peer, so
  // that it cannot keep slots idle for long.
  [[nodiscard]] bool isSlow(std::string_view peer) const { return overdue_.contains(peer); }

  // Frees the room that has been kept for too long, and returns whether there was any.
  bool expire(SteadyTime now);
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

  // Counts the room that is kept again, after the limit table has been cleared.
  void recountLimits();

 private:
  struct Recall {
    std::string from;
    std::shared_ptr<const JobClass> jobClass;
    std::string cluster;
    std::string queue;
    std::string backendQueue;  // If local.
    bool local = false;
    bool toWait = false;
    SteadyTime until;
  };

  void countRoom(const Recall& recall, Sign sign);
  void countLimits(const Recall& recall, Sign sign);

  Capacity& capacity_;
  LimitTable& limits_;
  std::map<JobKey, Recall> recalls_;
  std::set<std::pair<SteadyTime, JobKey>> keepingRoom_;
  std::multiset<std::string, std::less<>> overdue_;
};

}  // namespace ferry
