// Opens and closes queues by their DISPATCH_WINDOW and RUN_WINDOW.
#pragma once

#include "gateway/core/executor/executor.h"
#include "gateway/core/origin/origin.h"

namespace ferry {

class QueueWindows {
 public:
  QueueWindows(Context& context, Origin& origin, Executor& executor)
      : context_(context), origin_(origin), executor_(executor) {}

  // Before scheduling.
  void follow();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  Context& context_;
  Origin& origin_;
  Executor& executor_;
  // What was last followed.
  std::shared_ptr<const Config> config_;
  std::chrono::minutes minute_{};
  bool hasWindows_ = false;
};

}  // namespace ferry
