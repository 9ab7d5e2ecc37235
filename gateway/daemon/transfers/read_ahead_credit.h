// How many chunks may be asked of one peer ahead of need. More of them hide the link's latency,
// until they queue up in it and every message waits behind them. So the credit grows while answers
// are prompt, and is halved by each that is late.
#pragma once

#include <algorithm>
#include <memory>

#include "schema/types.h"

namespace ferry {

class ReadAheadCredit {
 public:
  // Null if there is none to spare. Otherwise it comes back when the permit's last copy is gone.
  std::shared_ptr<const void> take() {
    if (permits_.use_count() > credit_) return nullptr;
    return std::make_shared<std::shared_ptr<const int>>(permits_);
  }

  void noteAnswer(Millis after) {
    quickest_ = std::min(quickest_, after);
    credit_ = after - quickest_ <= kMostQueueing ? std::min(credit_ + 1, kMost) : credit_ / 2;
  }

  // For a link that may have changed.
  void reset() {
    credit_ = 0;
    quickest_ = Millis::max();
  }

 private:
  static constexpr long kMost = 32;
  static constexpr Millis kMostQueueing{100};

  std::shared_ptr<const int> permits_ = std::make_shared<const int>();  // Each has a share.
  long credit_ = 0;
  Millis quickest_ = Millis::max();
};

}  // namespace ferry
