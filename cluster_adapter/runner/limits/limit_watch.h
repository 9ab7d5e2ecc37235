// Measures a running job, and publishes what it uses, and says when it has passed a limit on
// memory, CPU time, processes or threads.
#pragma once

#include "cluster_adapter/runner/limits/backend_limits.h"
#include "cluster_adapter/runner/limits/control_group.h"
#include "cluster_adapter/runner/limits/host_pressure.h"
#include "cluster_adapter/runner/limits/time_average.h"
#include "cluster_adapter/runner/parallel/launch_board.h"
#include "platform/event_loop.h"

namespace ferry {

class LimitWatch {
 public:
  // Is called at each measurement that calls for a kill, with the signal to begin it.
  using Passed = std::function<void(EndReason reason, int firstSignal)>;

  LimitWatch(EventLoop& loop, const AttemptFolder& folder, const Assignment& assignment,
             Passed passed);

  // Called in the process that is to become the job's command.
  void enterJob() const;

  // Measures once more, and fills in the CPU time and the memory. A job that has passed a hard
  // limit unseen gets the end that it would have had.
  void account(RunResult& result);

 private:
  void sampleAfter(Millis gap);
  // Below this, the job's memory changes neither its peak nor whether it is killed.
  [[nodiscard]] std::uint64_t bytesThatMatter() const;
  // An exact measurement is costly, so up to `roughUpTo` shared pages may count several times.
  void measure(std::uint64_t roughUpTo);
  void publish();
  void judge();
  void checkHost();
  [[nodiscard]] bool isPastHardLimit() const;

  std::uint64_t runnersOwnBytes_;
  const AttemptFolder& folder_;
  const JobManifest& manifest_;
  Passed passed_;
  std::unique_ptr<ControlGroup> group_;
  BackendMemory backendMemory_;
  LaunchedUse launched_;
  Consumption use_;
  std::uint64_t peakBytes_ = 0;
  // Unlike `use_`, it adds up the latest figures of all hosts without waiting to confirm them.
  LiveUse live_;
  TimeAverage averageBytes_;
  SteadyTime nextPublication_;
  ExcessNotice excessNotice_;
  bool wasOver_ = false;  // At the last check of the host.
  Timer sample_;
  Timer hostCheck_;
};

}  // namespace ferry
