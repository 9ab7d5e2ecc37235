// Looks up UNIX accounts on worker threads, so that a slow name service does not stall the event
// loop.
#pragma once

#include <map>

#include "gateway/core/core.h"
#include "platform/detached_pool.h"
#include "platform/event_loop.h"

namespace ferry {

// Blocks until the name service answers, so do not call it on a running event loop.
AccountAnswer askNameService(const std::string& name);

// Only an account that has never been seen, or is known to be outdated, waits for a slow name
// service. For any other, the last good answer is used after a short wait, and the lookup goes on
// for the next time.
class Accounts {
 public:
  using Done = std::function<void(const AccountAnswer&)>;

  explicit Accounts(EventLoop& loop) : loop_(loop) {}

  // `done` is called on the loop, after this returns.
  void lookUp(const std::string& name, Done done);
  // `done` is called before this returns if an answer from the last few seconds is cached.
  void lookUp(Uid uid, Done done);
  // The next lookup of each uid asks the name service again.
  void expire();

  // Takes the stored accounts as the last good answers, except those that are outdated or that
  // share a uid. One of the latter may be a deleted user's.
  void restore(const std::vector<Account>& stored);
  // Takes an account from another lookup as the last good answer.
  void remember(const Account& account);
  // The next lookup of the account waits for the name service.
  void forget(const std::string& name);
  [[nodiscard]] std::optional<Account> lastKnown(Uid uid) const;

 private:
  struct Cached {
    explicit Cached(EventLoop& loop) : patience(loop) {}

    AccountAnswer answer;
    SteadyTime freshUntil;
    bool asking = false;
    std::vector<Done> waiting;
    Timer patience;
  };

  void ask(Cached& cached, DetachedPool& refreshes, std::function<AccountAnswer()> question,
           Done done);
  void arrived(Cached& cached, AccountAnswer answer);
  static void answerWaiting(Cached& cached);

  EventLoop& loop_;
  std::map<Uid, Cached> byUid_;
  std::map<std::string, Cached> byName_;
  bool slow_ = false;  // The latest lookup took too long, so the next is not waited for at all.
  DetachedPool firstLookups_{loop_, 64};
  // A command never waits behind the lookups for a burst of forwarded jobs.
  DetachedPool uidRefreshes_{loop_, 8};
  DetachedPool nameRefreshes_{loop_, 8};
};

}  // namespace ferry
