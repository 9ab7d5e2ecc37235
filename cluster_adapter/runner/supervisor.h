// Starts a job's command and stays with it until its last process has ended.
#pragma once

#include <memory>

#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/job/console.h"
#include "cluster_adapter/runner/job/output_relay.h"
#include "cluster_adapter/runner/limits/cpu_binding.h"
#include "cluster_adapter/runner/limits/limit_watch.h"
#include "cluster_adapter/runner/limits/spool_share.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "cluster_adapter/runner/processes/sentinel.h"
#include "cluster_adapter/spool/attempt_folder.h"
#include "platform/event_loop.h"
#include "platform/frames.h"

namespace ferry {

// Follows the folder's request, enforces the limits, and keeps the folder's status true.
// The process must have all signals blocked, and no other children.
class Supervisor {
 public:
  // Once the command has started, the assignment keeps only the content that is still needed.
  Supervisor(const AttemptFolder& folder, Assignment& assignment, Sentinel& sentinel);

  // Returns a status with a result. Throws std::system_error if there can be no new process.
  RunStatus run();

  // What counts against the run limit, so not the time that the job was suspended.
  [[nodiscard]] Millis timeRun() const;

 private:
  RunResult resultSoFar();
  void startCommand();
  void dropSpentContent();
  void loseData(std::string cause);
  void hearFromCommand(std::string_view message);
  void readSignals();
  void hearFromOutside(SignalMeaning meaning);
  [[nodiscard]] bool isBackendLimitNear() const;
  void writeProvisionalResult();
  void reapChildren();
  void followRequest();
  void setSuspended(bool suspended);
  void discountBackendSuspension(int signalRead = 0);
  void raiseRunLimit(Seconds limit);
  void startRunLimit();
  void warnWhenDue();
  void sendSignal(std::int32_t signalWithReach) const;
  void terminate(EndReason reason, int firstSignal);
  void escalate(int signal);
  void escalateAfter(Millis delay, int signal);
  void endLeftovers();
  void publishStatus();

  const AttemptFolder& folder_;
  Assignment& assignment_;
  Sentinel& sentinel_;
  const BackendNode& node_;
  const bool underScheduler_;
  EventLoop loop_;
  Fd signals_;
  pid_t command_ = 0;
  std::optional<ProcessTree> tree_;
  OutputRelay output_;
  SpoolShare share_;
  std::optional<Console> console_;         // Of an interactive job.
  std::unique_ptr<FrameChannel> startUp_;  // Open until the command has started or failed to.
  RunStatus status_;
  RunResult result_;
  bool treeEnded_ = false;
  std::size_t signalsSent_ = 0;
  int lastEndingSignal_ = 0;
  RunLimits limits_;
  Seconds backendLimit_;
  SteadyTime started_;  // Moved on by the time that the back end has suspended the job.
  SteadyTime lastAwake_ = started_;
  Millis runTimeLeft_;
  SteadyTime resumed_;
  LimitWatch watch_;
  std::optional<CpuBinding> binding_;
  bool warned_ = false;
  Timer warning_{loop_};
  Timer sentinelDue_{loop_};
  Timer runLimit_{loop_};
  Timer escalation_{loop_};
  Timer lastWait_{loop_};
  Timer statusRetry_{loop_};
  Timer requestPoll_{loop_};
  Timer lateSignal_{loop_};  // While it runs, a signal from outside explains the command's end.
};

}  // namespace ferry
