// What an origin says to the executors of its jobs: run this, give it back, stop it, end it.
#pragma once

#include "gateway/core/origin/job_table.h"
#include "gateway/core/peers/message_router.h"

namespace ferry {

class Dispatcher {
 public:
  Dispatcher(const Context& context, Ledger& ledger, SchedulingTables& tables,
             MessageRouter& router, JobTable& jobs)
      : context_(context), ledger_(ledger), tables_(tables), router_(router), jobs_(jobs) {}

  // Makes a new attempt of a job from the backlog. The caller gets the result to the route's
  // cluster.
  Forward place(JobKey key, const Route& route);
  // What the executor of a placed job is told. A peer learns nothing of credentials that stay here.
  [[nodiscard]] Forward forwardOf(const Job& job) const;

  // For a placed job that has not started: where else it could go.
  [[nodiscard]] std::vector<Route> otherRoutes(const Job& job) const;
  // Asks for such a job back, and meanwhile keeps room for it on that route.
  void recall(const Job& job, const Route& towards);
  // Asks for a job back and keeps no room. Returns false if there was nothing to ask.
  bool callBack(const Job& job);

  // Sends the control to a placed job's executor. Its key and `paused` are filled in.
  void tell(const Job& job, Control control);
  // Lets go of a placed job's attempt without waiting for its executor, which is told to end it.
  void disown(const Job& job, EndReason reason);
  // For a job that has ended since disown() released its attempt in that placement.
  void tellConclusion(JobKey job, const Placement& placement);
  // Adds a placed job's run to its user's fair-share history.
  void charge(const Job& job, const RunResult& result);

  // Calls back the jobs of queues that start nothing now, since a peer or a back end still would.
  void followStoppedQueues();
  // Tells peers which of the jobs there are outside their queue's RUN_WINDOW.
  void followRunWindows();

 private:
  const Context& context_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  MessageRouter& router_;
  JobTable& jobs_;
};

}  // namespace ferry
