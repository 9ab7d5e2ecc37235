// Waits for descriptors, deadlines and work from other threads.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "platform/fd.h"
#include "platform/time.h"

namespace ferry {

// Only post() may be called from another thread. A callback may add and remove any watch or timer,
// including its own, and must tolerate being called when nothing is ready.
class EventLoop {
 public:
  using Task = std::function<void()>;

  EventLoop();

  // Calls `ready` while the descriptor has one of `events` (EPOLLIN, EPOLLOUT), an error or a
  // hang-up. Watching again replaces the earlier watch. Unwatch before closing.
  void watch(int fd, std::uint32_t events, Task ready);
  void unwatch(int fd);

  void post(Task task);

  // Waits until something is ready or `deadline` has passed, and then runs everything that is
  // ready.
  void runOnce(std::optional<SteadyTime> deadline = std::nullopt);

 private:
  friend class Timer;
  using TimerKey = std::pair<SteadyTime, std::uint64_t>;

  void runPosted();
  void runTimers();

  Fd epoll_;
  Fd wakeUp_;
  std::map<int, std::shared_ptr<Task>> watches_;
  std::map<TimerKey, Task> timers_;
  std::uint64_t timersMade_ = 0;
  std::mutex mutex_;
  std::vector<Task> posted_;  // Guarded by mutex_.
};

// Runs a task once after a delay, unless it is cancelled, started again or destroyed first.
class Timer {
 public:
  explicit Timer(EventLoop& loop) : loop_(loop) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  void start(Millis delay, EventLoop::Task task);
  void cancel() { loop_.timers_.erase(key_); }
  [[nodiscard]] bool running() const { return loop_.timers_.contains(key_); }

 private:
  EventLoop& loop_;
  EventLoop::TimerKey key_;
};

}  // namespace ferry
