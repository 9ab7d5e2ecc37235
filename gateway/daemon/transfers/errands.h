// The two series of steps that move an attempt's files: in before it starts, and home afterwards.
#pragma once

#include "gateway/daemon/transfers/pull.h"

namespace ferry {

// Tells the core how it went, and then calls `over`, which may destroy it.
class Errand {
 public:
  struct Parts {
    EventLoop& loop;
    ClockedCore& core;
    const Archive& archive;
    Site& site;
    Chunks& chunks;
  };

  Errand() = default;
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  virtual ~Errand() = default;

  // `over` never comes from inside this call.
  virtual void start(std::function<void()> over) = 0;
  // Of the file that it is fetching, if any.
  [[nodiscard]] virtual std::optional<TransferStatus> status() const = 0;
};

std::unique_ptr<Errand> makeErrand(Errand::Parts parts, Staging staging);
std::unique_ptr<Errand> makeErrand(Errand::Parts parts, Collection collection);

}  // namespace ferry
