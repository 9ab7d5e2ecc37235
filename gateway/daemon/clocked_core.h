// Wraps the core, which reads no clock itself. The wrapper tells it the time before each call, and
// keeps track of when the daemon must end the current turn.
#pragma once

#include <algorithm>

#include "gateway/core/core.h"
#include "gateway/daemon/urgency.h"
#include "platform/host.h"

namespace ferry {

// A call through `->` makes the turn due at once.
class ClockedCore {
 public:
  ClockedCore(CoreSettings settings, const Archive& archive)
      : core_(std::move(settings), archive, clockNow()) {}

  Core* operator->() { return &within(Millis(0)); }
  // Use this in place of `->` for an event that is not urgent. The end of the turn may then be
  // delayed by kTurnPatience, so that later events share its commit.
  Core& batched(bool canWait = true) { return within(canWait ? kTurnPatience : Millis(0)); }

  [[nodiscard]] const Core& view() const { return core_; }

  Turn endTurn() {
    Turn turn = within(Millis(0)).endTurn();
    turnDue_ = core_.deadline();
    begun_ = false;
    return turn;
  }
  [[nodiscard]] std::optional<SteadyTime> turnDue() const { return turnDue_; }
  [[nodiscard]] bool isTurnPutOff() const { return begun_ && steadyNow() < turnDue_; }

 private:
  Core& within(Millis patience) {
    const Now now = clockNow();
    core_.setTime(now);
    turnDue_ = std::min(turnDue_.value_or(SteadyTime::max()), now.steady + patience);
    begun_ = true;
    return core_;
  }

  Core core_;
  std::optional<SteadyTime> turnDue_;
  bool begun_ = false;
};

}  // namespace ferry
