// Joins the status page and the metrics, which live on threads of their own, to the loop.
#pragma once

#include <condition_variable>
#include <mutex>

#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/log.h"
#include "gateway/web/web.h"
#include "platform/event_loop.h"

namespace ferry {

// However many people watch, the core has one of their questions at a time, and each is followed by
// a pause as long as it took.
class StatusService {
 public:
  StatusService(EventLoop& loop, const Log& log, ClockedCore& core)
      : loop_(loop), log_(log), core_(core) {}
  StatusService(const StatusService&) = delete;
  StatusService& operator=(const StatusService&) = delete;
  ~StatusService() { stop(); }

  // Empty: stops listening. An address that cannot be used is no reason to keep jobs from running.
  void listenAt(const std::string& address);
  [[nodiscard]] const std::string& problem() const { return problem_; }

  [[nodiscard]] web::Histograms& histograms() { return histograms_; }

  // Whether the core's answer to this request is for answer(), and not for a command.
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
  std::optional<ReplyBody> reply_;  // To the latest.

  std::unique_ptr<web::Web> web_;
};

}  // namespace ferry
