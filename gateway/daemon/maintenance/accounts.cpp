#include "gateway/daemon/maintenance/accounts.h"

#include <system_error>
#include <utility>

#include "gateway/config/name_service.h"
#include "platform/host.h"

namespace ferry {
namespace {

constexpr Seconds kFreshFor{5};

template <class Key>
AccountAnswer ask(const Key& key) {
  try {
    return {.account = lookUpAccount(key)};
  } catch (const std::system_error&) {
    return {.failed = true};
  }
}

}  // namespace

AccountAnswer askNameService(const std::string& name) {
  AccountAnswer answer = ask(name);
  answer.name = name;
  // A name service that ignores case would otherwise let `Alice` slip past a rule for `alice`.
  if (answer.account && answer.account->name != name) answer.account.reset();
  return answer;
}

void Accounts::lookUp(std::string name, std::function<void(const AccountAnswer&)> done) {
  workers_.run([this, name = std::move(name), done = std::move(done)] {
    loop_.post([done, answer = askNameService(name)] { done(answer); });
  });
}

void Accounts::lookUp(Uid uid, std::function<void(const AccountAnswer&)> done) {
  Cached& cached = byUid_[uid];
  if (cached.answer.account && steadyNow() < cached.freshUntil) return done(cached.answer);
  cached.waiting.push_back(std::move(done));
  if (cached.waiting.size() > 1) return;
  workers_.run(
      [this, uid] { loop_.post([this, uid, answer = ask(uid)] { arrived(uid, answer); }); });
}

void Accounts::expire() {
  for (auto& [uid, cached] : byUid_) cached.freshUntil = {};
}

void Accounts::arrived(Uid uid, AccountAnswer answer) {
  Cached& cached = byUid_.at(uid);
  if (!answer.failed || !cached.answer.account) cached.answer = std::move(answer);
  cached.freshUntil = steadyNow() + kFreshFor;
  for (const auto& done : std::exchange(cached.waiting, {})) done(cached.answer);
}

}  // namespace ferry
