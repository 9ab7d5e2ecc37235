#pragma once

#include "gateway/core/core.h"
#include "platform/host.h"

namespace ferry {

// The core, told the time before each call.
class ClockedCore {
 public:
  ClockedCore(CoreSettings settings, const Archive& archive)
      : core_(std::move(settings), archive, clockNow()) {}

  Core* operator->() {
    core_.setTime(clockNow());
    return &core_;
  }

 private:
  Core core_;
};

}  // namespace ferry
