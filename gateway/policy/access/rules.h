// Decides who may do what, from the configuration, the directory of accounts and the queues'
// states.
#pragma once

#include <memory>
#include <set>
#include <variant>

#include "gateway/policy/access/membership_index.h"
#include "schema/peer.h"

namespace ferry {

// Why a route takes no job for now.
enum class StopCause : std::uint8_t { None, Inactive, Window, Drained, PeerDrained };

struct Rules {
  std::shared_ptr<const Config> config;
  Directory directory;
  Account gatewayUser;
  std::set<std::string, std::less<>> closedQueues;    // They take no new jobs.
  std::set<std::string, std::less<>> inactiveQueues;  // They start and forward no jobs.
  std::set<std::string, std::less<>> outsideWindow;   // The same, until a time window opens.
  std::set<std::string, std::less<>> pausedQueues;    // Those whose RUN_WINDOW is closed.
  std::set<std::string, std::less<>> drainedPeers;    // No new job goes to them or comes from them.
  bool drained = false;                               // As if every queue were inactive.
  std::string diskProblem;                            // If it is not empty, no new job is taken.
  mutable std::shared_ptr<MembershipIndex> index;     // See membership().

  [[nodiscard]] bool drains(std::string_view peer) const {
    return drained || drainedPeers.contains(peer);
  }
  [[nodiscard]] StopCause stopCauseOf(std::string_view queue) const {
    if (drained) return StopCause::Drained;
    if (inactiveQueues.contains(queue)) return StopCause::Inactive;
    return outsideWindow.contains(queue) ? StopCause::Window : StopCause::None;
  }
  [[nodiscard]] bool startsNothing(std::string_view queue) const {
    return stopCauseOf(queue) != StopCause::None;
  }

  // The index for the present configuration and groups, which is made when it is first needed.
  [[nodiscard]] MembershipIndex& membership() const;
  [[nodiscard]] Membership contains(const NameList& list, std::string_view user) const {
    return membership().contains(list, user);
  }
  // Whether one word of a user list names the user, or a group that the user is in.
  [[nodiscard]] Membership matches(std::string_view word, std::string_view user) const {
    return membership().matches(word, user);
  }

  [[nodiscard]] bool isAdmin(std::string_view user) const;
  // Whether the queue's USERS allows the user. Administrators may use every queue.
  [[nodiscard]] Membership mayUse(const QueueConfig& queue, std::string_view user) const;
  // The refusal, if this gateway runs no jobs at all as that account.
  [[nodiscard]] std::optional<Verdict> whyNotServed(const Account& account) const;

  // The accounts at `cluster` that UserMap exports `user` to.
  [[nodiscard]] std::vector<std::string> exportsOf(std::string_view user,
                                                   std::string_view cluster) const;
  // The local account that a forwarded job runs as, or the refusal.
  [[nodiscard]] std::variant<std::string, Verdict> accountFor(const Forward& forward) const;

  // The refusal, if `queue` takes no jobs from `origin`.
  [[nodiscard]] std::optional<Verdict> refuseSender(const std::string& origin,
                                                    const std::string& queue) const;
  // The refusal for a job that a peer sends now, if `queue` is closed or the disk is low.
  [[nodiscard]] std::optional<Verdict> refuseNewJob(const std::string& queue) const;
  // The refusal for any of the peer's waiting jobs, if `queue` is inactive or the peer is drained.
  [[nodiscard]] std::optional<Verdict> refuseIfStopped(const std::string& origin,
                                                       const std::string& queue) const;
  // The first returns a refusal if no peer's jobs may run as `account`, and the second if the USERS
  // of that peer's section forbid it.
  [[nodiscard]] std::optional<Verdict> refuseForEveryPeer(const Account& account) const;
  [[nodiscard]] std::optional<Verdict> refuseByPeer(const PeerConfig& peer,
                                                    const Account& account) const;
  // The refusal, if that peer's jobs in that queue may not run as `account`. Call it only after
  // refuseSender() has accepted the peer and the queue.
  [[nodiscard]] std::optional<Verdict> refuseAccount(const std::string& origin,
                                                     const std::string& queue,
                                                     const Account& account) const;
};

// The verdict for a rule at `source` that depends on a group that has never been looked up.
Verdict groupUnknown(std::string_view keyword, std::string_view group, const Source& source);

}  // namespace ferry
