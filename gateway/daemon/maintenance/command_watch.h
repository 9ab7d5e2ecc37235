#pragma once

#include "cluster_adapter/adapters.h"
#include "platform/worker_pool.h"

namespace ferry {

// Looks for the back end's commands now and then, off the loop. Polling would miss the lack of one
// that only submits or cancels.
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
