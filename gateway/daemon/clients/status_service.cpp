#include "gateway/daemon/clients/status_service.h"

#include <fmt/core.h>

namespace ferry {

void StatusService::listenAt(const std::string& address) {
  if (std::exchange(address_, address) == address && problem_.empty()) return;
  stop();
  problem_.clear();
  if (address.empty()) return;
  setOpen(true);
  try {
    web_ = std::make_unique<web::Web>(address, std::bind_front(&StatusService::ask, this),
                                      histograms_);
    log_.inform(fmt::format("the status page is at http://{}/", address));
  } catch (const std::runtime_error& error) {
    problem_ = error.what();
    log_.warn(fmt::format(
        "there is no status page: {}; free that address or change HTTP, then run `badmin reconfig`",
        problem_));
  }
}

// The web server's threads may be waiting for an answer from the loop. They are released first,
// because the loop is about to join them.
void StatusService::stop() {
  setOpen(false);
  web_.reset();
}

void StatusService::setOpen(bool open) {
  const std::scoped_lock lock(mutex_);
  open_ = open;
  changed_.notify_all();
}

void StatusService::answer(RequestId request, ReplyBody reply) {
  const std::scoped_lock lock(mutex_);
  if (request != latest_) return;
  reply_ = std::move(reply);
  changed_.notify_all();
}

std::optional<ReplyBody> StatusService::ask(RequestBody question) {
  constexpr Seconds kPatience{5};
  constexpr Millis kLongestPause{100};
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, kPatience, [&] { return !asking_ || !open_; }) || !open_)
    return std::nullopt;
  asking_ = true;
  reply_.reset();
  latest_ = latest_.next();
  const SteadyTime asked = steadyNow();
  loop_.post([this, request = latest_, question = std::move(question)] {
    core_->inquire(request, question);
  });
  changed_.wait_for(lock, kPatience, [&] { return reply_ || !open_; });
  std::optional<ReplyBody> reply = std::exchange(reply_, std::nullopt);
  changed_.wait_for(lock, std::min(steadyNow() - asked, kLongestPause), [&] { return !open_; });
  asking_ = false;
  changed_.notify_all();
  return reply;
}

}  // namespace ferry
