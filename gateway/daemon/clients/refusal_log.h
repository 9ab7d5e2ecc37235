// Logs the requests that were denied.
#pragma once

#include "gateway/daemon/log.h"
#include "platform/event_loop.h"
#include "schema/client.h"

namespace ferry {

// The rate is bounded, so that a flood cannot fill the log. Refusals that are left out are counted,
// and the count is logged.
class RefusalLog {
 public:
  RefusalLog(EventLoop& loop, const Log& log) : log_(log), second_(loop) {}

  // Does nothing unless the reply denies permission. `user` is empty if the uid has no account.
  void note(Uid uid, const std::string& user, std::string_view purpose, const ReplyBody& reply);

 private:
  static constexpr std::uint64_t kMostPerSecond = 10;

  void endSecond();

  const Log& log_;
  std::uint64_t inSecond_ = 0;
  Timer second_;
};

}  // namespace ferry
