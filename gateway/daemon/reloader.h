// Reads the configuration again on request, and the groups and accounts at intervals, off the loop.
#pragma once

#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/log.h"
#include "platform/event_loop.h"
#include "platform/worker_pool.h"

namespace ferry {

class Reloader {
 public:
  // Looks up the groups of `config` before it returns. `changed` is told of each later one.
  Reloader(EventLoop& loop, const Log& log, ClockedCore& core, std::shared_ptr<const Config> config,
           std::function<void(const Config&)> changed);

  // With an error, the configuration in force stays.
  void reload(std::function<void(Reconfigured)> done);

  // Looks the groups up again without waiting for the interval.
  void refreshSoon();

 private:
  struct Findings;

  static Findings lookUp(std::shared_ptr<const Config> config,
                         const std::vector<std::string>& users);
  void apply(const Findings& findings);
  void refresh();

  EventLoop& loop_;
  const Log& log_;
  ClockedCore& core_;
  std::shared_ptr<const Config> config_;
  std::function<void(const Config&)> changed_;
  std::vector<std::string> loggedProblems_;
  Timer timer_{loop_};
  WorkerPool worker_{1};
};

}  // namespace ferry
