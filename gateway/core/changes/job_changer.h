// Serves `bmod`, `bswitch`, `btop` and `bbot`. A job that waits at a peer or in a back end is
// recalled first, and is changed only once it is back. So it cannot start unchanged after the
// change has been acknowledged. Nothing here is stored: after a restart the client asks again.
#pragma once

#include <list>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "gateway/core/changes/waiting_parts.h"
#include "gateway/core/origin/dispatcher.h"

namespace ferry {

class JobChanger {
 public:
  using Asked = std::variant<ModifyJob, MoveJob>;

  JobChanger(const Context& context, Turn& turn, Ledger& ledger, SchedulingTables& tables,
             const MessageRouter& router, const Quarantine& quarantine, JobTable& jobs,
             GateMaker& gates, Dispatcher& dispatcher)
      : context_(context),
        turn_(turn),
        ledger_(ledger),
        tables_(tables),
        router_(router),
        quarantine_(quarantine),
        jobs_(jobs),
        gates_(gates),
        dispatcher_(dispatcher) {}

  void take(RequestId request, std::string caller, Asked change);
  // The client has gone, so its change is not made.
  void forget(RequestId request);
  // Call this before scheduling. It carries out and answers the requests that need not wait any
  // longer.
  void settle();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  struct Pending {
    RequestId request;
    std::string caller;
    Asked change;
    JobRef job;
    SteadyTime askedAt;
    // The request keeps its job out of the backlog, so that it is not placed again once it is back.
    bool withholds = false;
    std::set<AttemptKey> calledBack;

    [[nodiscard]] JobKey key() const { return {job.id, job.index}; }
  };

  // Each of these returns the answer, or nothing while the request has to wait.
  std::optional<ReplyBody> advance(Pending& pending);
  [[nodiscard]] std::optional<ReplyBody> check(const Pending& pending) const;
  template <class Plan, class Request>
  std::optional<ReplyBody> carryOut(Pending& pending, const Request& request);
  std::optional<ReplyBody> bringHome(Pending& pending, const std::vector<WaitingPart>& parts);

  std::list<Pending>::iterator drop(std::list<Pending>::iterator pending);

  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  const MessageRouter& router_;
  const Quarantine& quarantine_;
  JobTable& jobs_;
  GateMaker& gates_;
  Dispatcher& dispatcher_;
  std::list<Pending> pending_;
};

}  // namespace ferry
