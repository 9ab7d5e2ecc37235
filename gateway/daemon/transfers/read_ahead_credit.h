// Decides how many chunks may be requested from one peer before they are needed. Reading ahead
// hides the link's latency, but too many chunks queue up in the link and delay every message. So
// the credit grows by one with each prompt answer, and is halved by each late one.
#pragma once

#include <algorithm>
#include <memory>

#include "schema/types.h"

namespace ferry {

class ReadAheadCredit {
 public:
  // Returns a permit, or null if the credit is used up. The credit is given back when the permit's
  // last copy is destroyed.
  std::shared_ptr<const void> take() {
    if (permits_.use_count() > credit_) return nullptr;
    return std::make_shared<std::shared_ptr<const int>>(permits_);
  }

  void noteAnswer(Millis after) {
    quickest_ = std::min(quickest_, after);
    credit_ = after - quickest_ <= kMostQueueing ? std::min(credit_ + 1, kMost) : credit_ / 2;
  }

  // Call when the link is set up again, since its latency may have changed.
  void reset() {
    credit_ = 0;
    quickest_ = Millis::max();
  }

 private:
  static constexpr long kMost = 32;
  static constexpr Millis kMostQueueing{100};

  // Each permit holds a copy of this pointer, so its use count tells how many are out.
  std::shared_ptr<const int> permits_ = std::make_shared<const int>();
  long credit_ = 0;
  Millis quickest_ = Millis::max();
};

}  // namespace ferry
