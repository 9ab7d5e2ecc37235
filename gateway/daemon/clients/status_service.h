// Connects the status page and the metrics, which are served on threads of their own, to the core
// on the event loop.
#pragma once

#include <condition_variable>
#include <mutex>

#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/log.h"
#include "gateway/web/web.h"
#include "platform/event_loop.h"

namespace ferry {

// However many people watch, the core handles one of their requests at a time. Each is followed by
// a pause as long as it took, up to 100 ms, so that watchers cannot take all of the loop's time.
class StatusService {
 public:
  StatusService(EventLoop& loop, const Log& log, ClockedCore& core)
      : loop_(loop), log_(log), core_(core) {}
  StatusService(const StatusService&) = delete;
  StatusService& operator=(const StatusService&) = delete;
  ~StatusService() { stop(); }

  // An empty address stops the service. An address that cannot be used is logged and kept in
  // problem(), but does not throw, since jobs can run without the page.
  void listenAt(const std::string& address);
  [[nodiscard]] const std::string& problem() const { return problem_; }

  [[nodiscard]] web::Histograms& histograms() { return histograms_; }

  // Whether this service made the request. If so, the core's reply must go to answer(), and not to
  // a command.
  [[nodiscard]] static bool made(RequestId request) { return request > kBelowOurs; }
  // May be called from any thread.
  void answer(RequestId request, ReplyBody reply);

 private:
  static constexpr RequestId kBelowOurs{std::uint64_t{1} << 63U};

  void stop();
  void setOpen(bool open);
  std::optional<ReplyBody> ask(RequestBody question);

  EventLoop& loop_;
  const Log& log_;
  ClockedCore& core_;
  web::Histograms histograms_;
  std::string address_;
  std::string problem_;

  std::mutex mutex_;  // Guards the next five.
  std::condition_variable changed_;
  bool open_ = false;
  bool asking_ = false;
  RequestId latest_ = kBelowOurs;
  std::optional<ReplyBody> reply_;  // The reply to the request `latest_`.

  std::unique_ptr<web::Web> web_;
};

}  // namespace ferry
