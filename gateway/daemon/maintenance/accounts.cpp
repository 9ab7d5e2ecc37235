#include "gateway/daemon/maintenance/accounts.h"

#include <system_error>
#include <utility>

#include "gateway/config/name_service.h"
#include "platform/host.h"

namespace ferry {
namespace {

constexpr Seconds kFreshFor{5};
constexpr Millis kLookupPatience{250};

template <class Key>
AccountAnswer answerFor(const Key& key) {
  try {
    return {.account = lookUpAccount(key)};
  } catch (const std::system_error&) {
    return {.failed = true};
  }
}

}  // namespace

AccountAnswer askNameService(const std::string& name) {
  AccountAnswer answer = answerFor(name);
  answer.name = name;
  // A name service that ignores case would otherwise let `Alice` slip past a rule for `alice`.
  if (answer.account && answer.account->name != name) answer.account.reset();
  return answer;
}

void Accounts::lookUp(const std::string& name, Done done) {
  ask(
      byName_.try_emplace(name, loop_).first->second, nameRefreshes_,
      [name] { return askNameService(name); }, std::move(done));
}

void Accounts::lookUp(Uid uid, Done done) {
  Cached& cached = byUid_.try_emplace(uid, loop_).first->second;
  if (cached.answer.account && steadyNow() < cached.freshUntil) return done(cached.answer);
  ask(cached, uidRefreshes_, [uid] { return answerFor(uid); }, std::move(done));
}

void Accounts::expire() {
  for (auto& [uid, cached] : byUid_) cached.freshUntil = {};
}

void Accounts::restore(const std::vector<Account>& stored) {
  std::map<Uid, std::size_t> names;
  for (const Account& account : stored) ++names[account.uid];
  for (const Account& account : stored) {
    if (!account.outdated && names[account.uid] == 1) remember(account);
  }
}

void Accounts::remember(const Account& account) {
  const AccountAnswer answer{account.name, account};
  const std::optional<Account> holder = lastKnown(account.uid);
  // The uid has gone to another user, or it has several names. Only a lookup of it tells which.
  const bool isShared = holder && holder->name != account.name;
  if (isShared) forget(holder->name);
  forget(account.name);
  byName_.try_emplace(account.name, loop_).first->second.answer = answer;
  if (!isShared) byUid_.try_emplace(account.uid, loop_).first->second.answer = answer;
}

void Accounts::forget(const std::string& name) {
  const auto named = byName_.find(name);
  if (named == byName_.end() || !named->second.answer.account) return;
  const Uid uid = std::exchange(named->second.answer, {name}).account->uid;
  if (const auto holder = lastKnown(uid); holder && holder->name == name)
    byUid_.at(uid).answer = {};
}

std::optional<Account> Accounts::lastKnown(Uid uid) const {
  const auto cached = byUid_.find(uid);
  return cached == byUid_.end() ? std::nullopt : cached->second.answer.account;
}

void Accounts::ask(Cached& cached, DetachedPool& refreshes, std::function<AccountAnswer()> question,
                   Done done) {
  cached.waiting.push_back(std::move(done));
  const bool known = cached.answer.account.has_value();
  if (known && !cached.patience.running()) {
    cached.patience.start(slow_ ? Millis(0) : kLookupPatience, [this, &cached] {
      slow_ = true;
      if (cached.answer.account) answerWaiting(cached);
    });
  }
  if (std::exchange(cached.asking, true)) return;
  (known ? refreshes : firstLookups_).run([this, &cached, question = std::move(question)] {
    const SteadyTime began = steadyNow();
    AccountAnswer answer = question();
    return [this, &cached, answer = std::move(answer), took = steadyNow() - began] {
      slow_ = took > kLookupPatience;
      arrived(cached, answer);
    };
  });
}

void Accounts::arrived(Cached& cached, AccountAnswer answer) {
  if (answer.account) {
    remember(*answer.account);
  } else if (!answer.failed && cached.answer.account) {
    forget(std::string(cached.answer.account->name));
  }
  if (!answer.failed || !cached.answer.account) cached.answer = std::move(answer);
  cached.freshUntil = steadyNow() + kFreshFor;
  cached.asking = false;
  cached.patience.cancel();
  answerWaiting(cached);
}

void Accounts::answerWaiting(Cached& cached) {
  for (const Done& done : std::exchange(cached.waiting, {})) done(cached.answer);
}

}  // namespace ferry
