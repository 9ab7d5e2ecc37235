#include "gateway/policy/access/rules.h"
#include "schema/logic/verdict_words.h"

#include <algorithm>
#include <utility>

namespace ferry {
namespace {

bool appliesTo(const UserMapping& mapping, std::string_view cluster) {
  return mapping.cluster.empty() || mapping.cluster == cluster;
}

// A peer's jobs may run as root or nobody only if its USERS names that account. This also protects
// the gateway's own account, since a gateway that serves other users runs as root.
bool mustBeNamed(const Account& account) {
  constexpr Uid kNobody{65'534};
  return !account.uid || account.uid == kNobody || account.name == "nobody";
}

}  // namespace

MembershipIndex& Rules::membership() const {
  if (!index || !index->isFor(*config, directory)) {
    const auto former = std::exchange(index, std::make_shared<MembershipIndex>(config, directory));
    if (former) index->succeed(*former);
  }
  return *index;
}

std::optional<Verdict> Rules::refuseByPeer(const PeerConfig& peer, const Account& account) const {
  const std::string& user = account.name;
  const Source& source = peer.users.source.empty() ? peer.source : peer.users.source;
  const Membership allowed = contains(peer.users, user);
  if (allowed.unknown()) return groupUnknown("USERS", allowed.group, source);
  if (allowed.no()) return withSource(because(Cause::NotInPeerUsers, user, peer.cluster), source);
  // Being in a listed group is not enough, since the group may contain `all`.
  if (mustBeNamed(account) && std::ranges::count(peer.users.included, user) == 0)
    return withSource(because(Cause::AccountMustBeNamed, user, peer.cluster), source);
  NameList named = peer.users;
  named.all = false;
  if (user == gatewayUser.name || contains(named, user).yes()) return std::nullopt;
  const Membership admin = contains(config->admins, user);
  if (admin.unknown()) return groupUnknown("ADMINS", admin.group, config->admins.source);
  if (admin.no()) return std::nullopt;
  return withSource(because(Cause::AdminMustBeNamed, user), source);
}

Verdict groupUnknown(std::string_view keyword, std::string_view group, const Source& source) {
  return withSource(because(Cause::GroupUnknown, group, keyword), source);
}

bool Rules::isAdmin(std::string_view user) const {
  return !user.empty() && (user == gatewayUser.name || contains(config->admins, user).yes());
}

Membership Rules::mayUse(const QueueConfig& queue, std::string_view user) const {
  const Membership member = contains(queue.users, user);
  return !member.yes() && isAdmin(user) ? Membership{Membership::Answer::Yes} : member;
}

std::optional<Verdict> Rules::whyNotServed(const Account& account) const {
  if (gatewayUser.uid && account.uid != gatewayUser.uid)
    return because(Cause::ServesOneUser, gatewayUser.name);
  if (!account.uid && !config->rootMayRunJobs) return because(Cause::RootRefused);
  return std::nullopt;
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
  return because(Cause::NotImported, user, forward.key.origin, forward.runAs.front());
}

std::optional<Verdict> Rules::refuseSender(const std::string& origin,
                                           const std::string& queue) const {
  const QueueConfig* receiving = config->findQueue(queue);
  if (receiving != nullptr && !receiving->remoteOnly && listed(receiving->receiveFrom, origin) &&
      config->findPeer(origin) != nullptr) {
    const std::string& problem = receiving->resources.unusable.forReceived;
    if (problem.empty()) return refuseIfStopped(origin, queue);
    return because(Cause::RemoteQueueUnsupported, problem);
  }
  return because(Cause::NotInRcvJobsFrom, queue, origin);
}

std::optional<Verdict> Rules::refuseNewJob(const std::string& queue) const {
  if (closedQueues.contains(queue)) return because(Cause::RemoteQueueClosed, queue);
  if (!diskProblem.empty()) return because(Cause::RemoteDiskLow);
  return std::nullopt;
}

std::optional<Verdict> Rules::refuseIfStopped(const std::string& origin,
                                              const std::string& queue) const {
  if (drained) return because(Cause::RemoteGatewayDrained);
  if (drainedPeers.contains(origin)) return because(Cause::DrainedByRemote, origin);
  if (outsideWindow.contains(queue)) return because(Cause::RemoteOutsideWindow);
  if (inactiveQueues.contains(queue)) return because(Cause::RemoteQueueInactive, queue);
  return std::nullopt;
}

std::optional<Verdict> Rules::refuseForEveryPeer(const Account& account) const {
  if (auto refusal = whyNotServed(account)) return refusal;
  if (account.uid != gatewayUser.uid && account.uid < config->minUid)
    return because(Cause::BelowMinUid, account.name, account.uid.value, config->minUid.value);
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
  return withSource(because(Cause::NotInRemoteQueueUsers, account.name, queue),
                    receiving.users.source);
}

}  // namespace ferry
