// Serves `bmod`, `bswitch`, `btop` and `bbot`. A job that waits at a peer or in a back end is
// called back first, and is changed only once it is home, so a change that is acknowledged is never
// lost to a start. Nothing here is stored: after a restart the client asks again.
#pragma once

#include <list>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "gateway/core/requests/waiting_parts.h"

namespace ferry {

class Changer {
 public:
  using Wish = std::variant<ModifyJob, MoveJob>;

  Changer(Context& context, MessageRouter& router, Origin& origin)
      : context_(context), router_(router), origin_(origin) {}

  void take(RequestId request, std::string caller, Wish wish);
  // The client has gone, so its change is not made.
  void forget(RequestId request);
  // Before scheduling: answers the requests that need wait no longer.
  void settle();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  struct Pending {
    RequestId request;
    std::string caller;
    Wish wish;
    JobRef job;
    SteadyTime asked;
    bool withholds = false;
    std::set<AttemptKey> calledBack;

    [[nodiscard]] JobKey key() const { return {job.id, job.index}; }
  };

  // Each of these returns the answer, or nothing while the request has to wait.
  std::optional<ReplyBody> pursue(Pending& pending);
  [[nodiscard]] std::optional<ReplyBody> screen(const Pending& pending) const;
  template <class Plan, class Request>
  std::optional<ReplyBody> carryOut(Pending& pending, const Request& request);
  std::optional<ReplyBody> fetch(Pending& pending, const std::vector<WaitingPart>& parts);

  std::list<Pending>::iterator drop(std::list<Pending>::iterator pending);

  Context& context_;
  MessageRouter& router_;
  Origin& origin_;
  std::list<Pending> pending_;
};

}  // namespace ferry
