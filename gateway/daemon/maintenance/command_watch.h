// Checks every 30 seconds, on a worker thread, that the back end's commands are installed.
#pragma once

#include "cluster_adapter/adapters.h"
#include "platform/worker_pool.h"

namespace ferry {

// Polling the back end would not reveal a missing command that is used only to submit or cancel.
class CommandWatch {
 public:
  explicit CommandWatch(EventLoop& loop) : loop_(loop) {}

  void follow(const DriverSettings& settings) {
    worker_.run([this, settings] {
      loop_.post([this, missing = missingCommands(settings)] { missing_ = missing; });
    });
    timer_.start(Seconds(30), [this, settings] { follow(settings); });
  }

  [[nodiscard]] const std::vector<std::string>& missing() const { return missing_; }

 private:
  EventLoop& loop_;
  std::vector<std::string> missing_;
  Timer timer_{loop_};
  WorkerPool worker_{1};
};

}  // namespace ferry
