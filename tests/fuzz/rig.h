// The real core of a gateway `east`, with a store in memory. The fuzzer plays all that is around
// it, and each turn is checked.
#pragma once

#include <deque>

#include "gateway/core/core.h"
#include "tests/fuzz/tape.h"
#include "tests/simulation/memory_store.h"

namespace ferry::fuzz {

class Rig {
 public:
  // Starts with links to `west` and `north`, a job sent to each, and one received from west.
  explicit Rig(Tape& tape);

  void stepAsPeer();
  void stepAsClient();
  // The cluster, the name service and the clock.
  void stepAsSite();
  // Also shows that all that was stored can be read.
  void restart();

 private:
  // A peer's side of a session.
  struct Session {
    Nonce mine;
    Nonce theirs;
    std::uint64_t frames = 0;
  };

  void greet(const std::string& peer, bool anew);
  void send(const std::string& peer, FrameBody body);
  void deliver(const std::string& peer, MessageBody body);
  void offerRoom(const std::string& peer);
  void ask(const std::string& user, RequestBody body);
  void submit(const std::string& user, const std::string& queue);
  MessageBody someMessage(const std::string& peer);
  AttemptKey someKey(const std::string& peer);
  void observe();
  void takeTurn();
  void check(const Turn& turn) const;

  Tape& tape_;
  sim::Disk disk_;
  sim::DiskArchive archive_{disk_};
  Now now_{WallTime(std::chrono::days(20'000)), SteadyTime(std::chrono::hours(1))};
  std::unique_ptr<Core> core_;
  std::uint64_t drawn_ = 0;
  std::uint8_t tokens_ = 0;
  RequestId lastRequest_;
  std::map<std::string, Session> sessions_;
  std::vector<AttemptKey> keys_;
  std::set<std::string> pathsOfUsers_{""};
  std::deque<Order> orders_;
  std::deque<std::function<void()>> tasks_;
};

}  // namespace ferry::fuzz
