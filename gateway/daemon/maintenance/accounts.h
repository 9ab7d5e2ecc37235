// Looks up UNIX accounts on worker threads, so that a slow name service does not stall the event
// loop.
#pragma once

#include <map>

#include "gateway/core/core.h"
#include "platform/event_loop.h"
#include "platform/worker_pool.h"

namespace ferry {

// Blocks until the name service answers, so do not call it on a running event loop.
AccountAnswer askNameService(const std::string& name);

class Accounts {
 public:
  explicit Accounts(EventLoop& loop) : loop_(loop) {}

  // `done` is called on the loop, after this returns.
  void lookUp(std::string name, std::function<void(const AccountAnswer&)> done);
  // `done` is called before this returns if an answer from the last few seconds is cached.
  void lookUp(Uid uid, std::function<void(const AccountAnswer&)> done);
  // The next lookup of each uid asks the name service again.
  void expire();

 private:
  struct Cached {
    AccountAnswer answer;
    SteadyTime freshUntil;
    std::vector<std::function<void(const AccountAnswer&)>> waiting;
  };

  void arrived(Uid uid, AccountAnswer answer);

  EventLoop& loop_;
  std::map<Uid, Cached> byUid_;
  WorkerPool workers_{4};
};

}  // namespace ferry
