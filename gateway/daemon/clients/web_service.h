// Connects the HTTP API, the status page and the metrics, which are served on threads of their own,
// to the core on the event loop.
#pragma once

#include <condition_variable>
#include <mutex>

#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/log.h"
#include "gateway/daemon/maintenance/accounts.h"
#include "gateway/web/web.h"
#include "storage/store.h"

namespace ferry {

// A user's request reaches the core as a command's does. Of anonymous requests, the core handles
// one at a time. Each is followed by a pause as long as it took, up to 100 ms, so that watchers
// cannot take all of the loop's time.
class WebService {
 public:
  WebService(EventLoop& loop, const Log& log, ClockedCore& core, const Store& store,
             Accounts& accounts)
      : loop_(loop), log_(log), core_(core), store_(store), accounts_(accounts) {}
  WebService(const WebService&) = delete;
  WebService& operator=(const WebService&) = delete;
  ~WebService();

  // The first call starts the service. An address or a certificate that cannot be used is logged
  // and kept in problem(), but does not throw, since jobs can run without HTTP.
  void configure(const Config& config);
  [[nodiscard]] const std::string& problem() const { return problem_; }

  // Call it before the turn's replies leave, so that a token is revoked by the time its owner is
  // told so.
  void committed(std::span<const Change> changes);

  [[nodiscard]] web::Histograms& histograms() { return histograms_; }

  // Whether this service made the request. If so, the core's reply must go to answer(), and not to
  // a command.
  [[nodiscard]] static bool made(RequestId request) { return request > kBelowOurs; }
  // May be called from any thread.
  void answer(RequestId request, ReplyBody reply);

 private:
  static constexpr RequestId kBelowOurs{std::uint64_t{1} << 63U};

  void start(const Config& config);
  ReplyBody ask(RequestBody question);
  void lookUpAccount(Uid uid, web::Gateway::AccountFound done);

  EventLoop& loop_;
  const Log& log_;
  ClockedCore& core_;
  const Store& store_;
  Accounts& accounts_;
  web::Histograms histograms_;
  std::string url_;  // Empty unless it listens on TCP.
  std::string problem_;

  std::mutex mutex_;  // Guards the next five.
  std::condition_variable changed_;
  bool open_ = true;
  bool asking_ = false;
  RequestId latest_ = kBelowOurs;
  std::optional<ReplyBody> reply_;  // The reply to the request `latest_`.

  std::unique_ptr<web::Web> web_;
};

}  // namespace ferry
