#include "gateway/policy/access/rules.h"

#include <fmt/core.h>

#include <algorithm>

namespace ferry {
namespace {

Verdict accountRefused(std::string reason, Source source, std::string remedy) {
  return {.obstacle = Obstacle::AccountRefused,
          .reason = std::move(reason),
          .source = std::move(source),
          .remedy = std::move(remedy)};
}

bool appliesTo(const UserMapping& mapping, std::string_view cluster) {
  return mapping.cluster.empty() || mapping.cluster == cluster;
}

// A gateway that serves other users too runs as root, so its account is among these.
bool mustBeNamed(const Account& account) {
  constexpr Uid kNobody{65'534};
  return !account.uid || account.uid == kNobody || account.name == "nobody";
}

}  // namespace

std::optional<Verdict> Rules::refuseByPeer(const PeerConfig& peer, const Account& account) const {
  const std::string& user = account.name;
  const Source& source = peer.users.source.empty() ? peer.source : peer.users.source;
  const Membership allowed = contains(peer.users, user);
  if (allowed.unknown()) return groupUnknown("USERS", allowed.group, source);
  if (allowed.no()) {
    return accountRefused(
        fmt::format("Permission denied: account <{}> is not in USERS of peer <{}>", user,
                    peer.cluster),
        source, "add the account to USERS in the Peer section there");
  }
  // A group does not name it either, since `all` may stand in the group.
  if (mustBeNamed(account) && std::ranges::count(peer.users.included, user) == 0) {
    return accountRefused(
        fmt::format("Permission denied: USERS of peer <{}> does not name account <{}>, which "
                    "neither all nor a group includes",
                    peer.cluster, user),
        source, "name the account in USERS in the Peer section there");
  }
  NameList named = peer.users;
  named.all = false;
  if (user == gatewayUser.name || contains(named, user).yes()) return std::nullopt;
  const Membership admin = contains(config->admins, user);
  if (admin.unknown()) return groupUnknown("ADMINS", admin.group, config->admins.source);
  if (admin.no()) return std::nullopt;
  return accountRefused(
      fmt::format("Permission denied: account <{}> is in ADMINS, which USERS = all leaves out",
                  user),
      source, "name the account in USERS in the Peer section there");
}

Verdict groupUnknown(std::string_view keyword, std::string_view group, const Source& source) {
  return {
      .obstacle = Obstacle::GroupUnknown,
      .reason = fmt::format("Group <{}>, which {} depends on, cannot be looked up", group, keyword),
      .source = source,
      .remedy = "mend the name service or egroup, then run badmin reconfig"};
}

bool Rules::isAdmin(std::string_view user) const {
  return !user.empty() && (user == gatewayUser.name || contains(config->admins, user).yes());
}

Membership Rules::mayUse(const QueueConfig& queue, std::string_view user) const {
  const Membership member = contains(queue.users, user);
  return !member.yes() && isAdmin(user) ? Membership{Membership::Answer::Yes} : member;
}

std::string Rules::whyNotServed(const Account& account) const {
  if (gatewayUser.uid && account.uid != gatewayUser.uid) {
    return fmt::format("The gateway runs as <{}> and serves only that user", gatewayUser.name);
  }
  if (!account.uid && !config->rootMayRunJobs) {
    return "Root may run jobs only with LSF_ROOT_USER=Y in lsf.conf";
  }
  return "";
}

std::vector<std::string> Rules::exportsOf(std::string_view user, std::string_view cluster) const {
  std::vector<std::string> accounts;
  for (const UserMapping& mapping : config->userMap) {
    if (mapping.exports && mapping.local == user && appliesTo(mapping, cluster)) {
      accounts.push_back(mapping.remote);
    }
  }
  return accounts;
}

std::variant<std::string, Verdict> Rules::accountFor(const Forward& forward) const {
  const std::string& user = forward.spec.jobClass->user;
  if (forward.runAs.empty()) return user;
  for (const std::string& wanted : forward.runAs) {
    const bool imported = std::ranges::any_of(config->userMap, [&](const UserMapping& mapping) {
      return !mapping.exports && mapping.local == wanted && mapping.remote == user &&
             appliesTo(mapping, forward.key.origin);
    });
    if (imported || wanted == user) return wanted;
  }
  return accountRefused(fmt::format("Permission denied: UserMap does not import <{}@{}> as <{}>",
                                    user, forward.key.origin, forward.runAs.front()),
                        "", "add the matching import row to UserMap in lsb.users there");
}

std::optional<Verdict> Rules::refuseSender(const std::string& origin,
                                           const std::string& queue) const {
  const QueueConfig* receiving = config->findQueue(queue);
  if (receiving != nullptr && !receiving->remoteOnly && listed(receiving->receiveFrom, origin) &&
      config->findPeer(origin) != nullptr) {
    const std::string& problem = receiving->resources.unusable.forReceived;
    if (problem.empty()) return refuseIfStopped(origin, queue);
    return Verdict{.obstacle = Obstacle::NotReceiving,
                   .reason = "Remote queue has a key that Ferry does not support",
                   .detail = problem,
                   .remedy = "remove that line there"};
  }
  return Verdict{
      .obstacle = Obstacle::NotReceiving,
      .reason = "Remote queue is not configured to accept jobs from this cluster (RCVJOBS_FROM)",
      .remedy = fmt::format("give queue {} there RCVJOBS_FROM = {}", queue, origin)};
}

std::optional<Verdict> Rules::refuseIfClosed(const std::string& queue) const {
  if (!closedQueues.contains(queue)) return std::nullopt;
  return Verdict{.obstacle = Obstacle::NotReceiving,
                 .reason = "Remote queue is closed",
                 .remedy = fmt::format("run `badmin qopen {}` there", queue)};
}

std::optional<Verdict> Rules::refuseIfStopped(const std::string& origin,
                                              const std::string& queue) const {
  if (drains(origin)) {
    return Verdict{
        .obstacle = Obstacle::NotReceiving,
        .reason = drained ? "The remote gateway is drained"
                          : "The remote gateway has drained this cluster",
        .remedy = fmt::format("run `ferry resume{}` there", drained ? "" : " " + origin)};
  }
  if (outsideWindow.contains(queue)) {
    return Verdict{.obstacle = Obstacle::NotReceiving,
                   .reason = "Remote queue is inactivated by its time windows",
                   .remedy = "wait for DISPATCH_WINDOW and RUN_WINDOW to open there"};
  }
  if (!inactiveQueues.contains(queue)) return std::nullopt;
  return Verdict{.obstacle = Obstacle::NotReceiving,
                 .reason = "Remote queue is inactive",
                 .remedy = fmt::format("run `badmin qact {}` there", queue)};
}

std::optional<Verdict> Rules::refuseForEveryPeer(const Account& account) const {
  if (const std::string why = whyNotServed(account); !why.empty()) {
    return accountRefused("Permission denied: " + why, "",
                          "change that, or map the user with UserMap");
  }
  if (account.uid != gatewayUser.uid && account.uid < config->minUid) {
    Verdict verdict = accountRefused(
        fmt::format("Permission denied: the uid of account <{}> is below MIN_UID", account.name),
        "", "lower MIN_UID in ferry.conf there, or map the user with UserMap");
    verdict.detail = fmt::format("uid {}, MIN_UID {}", account.uid.value, config->minUid.value);
    return verdict;
  }
  return std::nullopt;
}

std::optional<Verdict> Rules::refuseAccount(const std::string& origin, const std::string& queue,
                                            const Account& account) const {
  if (auto refusal = refuseForEveryPeer(account)) return refusal;
  if (auto refusal = refuseByPeer(*config->findPeer(origin), account)) return refusal;
  const QueueConfig& receiving = *config->findQueue(queue);
  const Membership user = mayUse(receiving, account.name);
  if (user.unknown()) return groupUnknown("USERS", user.group, receiving.users.source);
  if (user.yes()) return std::nullopt;
  return accountRefused(fmt::format("Permission denied: account <{}> is not in USERS of queue <{}>",
                                    account.name, queue),
                        receiving.users.source, "add the account to the queue's USERS there");
}

}  // namespace ferry
