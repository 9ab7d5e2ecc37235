// The clock by which history, kept files and retained scripts are erased. It counts the time for
// which the gateway has run, so no setting of the wall clock moves it. It stands still while the
// gateway is down, since a long stop cannot be told from a clock that is ahead.
#pragma once

#include "schema/types.h"

namespace ferry {

class RetentionClock {
 public:
  // The clock starts at the wall clock's time, because that is what the due times in a store of
  // 0.2.0 go by.
  explicit RetentionClock(Now now) : now_(now), time_(now.wall) {}

  void resume(WallTime stored) {
    if (stored != WallTime()) time_ = stored;
  }
  void advance(Now now) {
    time_ += now.steady - now_.steady;
    now_ = now;
  }

  [[nodiscard]] WallTime time() const { return time_; }
  [[nodiscard]] const Now& now() const { return now_; }
  // What this clock will show once as much time has passed as is now left until `wall`.
  [[nodiscard]] WallTime at(WallTime wall) const { return time_ + (wall - now_.wall); }

 private:
  Now now_;
  WallTime time_;
};

}  // namespace ferry
