// Looks accounts up off the loop.
#pragma once

#include <map>

#include "gateway/core/core.h"
#include "platform/event_loop.h"
#include "platform/worker_pool.h"

namespace ferry {

// Blocks.
AccountAnswer askNameService(const std::string& name);

class Accounts {
 public:
  explicit Accounts(EventLoop& loop) : loop_(loop) {}

  // `done` comes later.
  void lookUp(std::string name, std::function<void(const AccountAnswer&)> done);
  // `done` comes at once if the answer is a few seconds old at most.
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
