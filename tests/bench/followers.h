// Many clients of one gateway's stream of events.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "platform/event_loop.h"
#include "tests/bench/scores.h"

namespace ferry::bench {

// Each follows all of the token's user's jobs, and one thread reads for them all.
class Followers {
 public:
  // Returns once every stream is open.
  Followers(std::uint16_t port, const std::string& token, std::size_t count);

  // Waits until each has had that many events. Returns the ms that the oldest event of each read
  // had taken since its turn in the gateway began.
  Samples awaitEvents(std::size_t events);

 private:
  struct Follower {
    Fd socket;
    std::string unfinished;  // The start of a line.
  };

  void read(Follower& follower);

  EventLoop loop_;
  std::vector<Follower> followers_;
  std::atomic<std::size_t> open_ = 0;
  std::atomic<std::size_t> events_ = 0;
  std::mutex mutex_;
  Samples delays_;
  std::jthread thread_;
};

}  // namespace ferry::bench
