#include "platform/event_loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>

#include "platform/host.h"

namespace ferry {

EventLoop::EventLoop()
    : epoll_(checked(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")),
      wakeUp_(checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")) {
  watch(wakeUp_.get(), EPOLLIN, [this] { runPosted(); });
}

void EventLoop::watch(int fd, std::uint32_t events, Task ready) {
  epoll_event event{.events = events, .data = {.fd = fd}};
  const int operation = watches_.contains(fd) ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
  checked(::epoll_ctl(epoll_.get(), operation, fd, &event), "epoll_ctl");
  watches_[fd] = std::make_shared<Task>(std::move(ready));
}

void EventLoop::unwatch(int fd) {
  if (watches_.erase(fd) > 0) ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
}

void EventLoop::post(Task task) {
  std::unique_lock lock(mutex_);
  posted_.push_back(std::move(task));
  const bool first = posted_.size() == 1;
  lock.unlock();
  if (first) ::eventfd_write(wakeUp_.get(), 1);
}

void EventLoop::runOnce(std::optional<SteadyTime> deadline) {
  if (!timers_.empty()) {
    deadline = std::min(deadline.value_or(SteadyTime::max()), timers_.begin()->first.first);
  }
  constexpr Millis kLongestWait = std::chrono::hours(1);
  const Millis wait =
      deadline ? std::clamp(*deadline - steadyNow(), Millis(0), kLongestWait) : kLongestWait;
  std::array<epoll_event, 256> events{};
  const int count =
      ::epoll_wait(epoll_.get(), events.data(), events.size(), static_cast<int>(wait.count()));
  if (count < 0 && errno != EINTR) throwErrno("epoll_wait");
  for (const epoll_event& event :
       std::span(events.data(), static_cast<std::size_t>(std::max(count, 0)))) {
    if (const auto found = watches_.find(event.data.fd); found != watches_.end()) {
      const std::shared_ptr<Task> ready = found->second;  // The task may unwatch itself.
      (*ready)();
    }
  }
  runTimers();
}

void EventLoop::runPosted() {
  eventfd_t ignored = 0;
  ::eventfd_read(wakeUp_.get(), &ignored);
  std::vector<Task> tasks;
  {
    const std::scoped_lock lock(mutex_);
    tasks.swap(posted_);
  }
  for (const Task& task : tasks) task();
}

void EventLoop::runTimers() {
  // A timer that one of these tasks starts waits for the next round, however short its delay.
  const TimerKey last{steadyNow(), timersMade_};
  while (!timers_.empty() && timers_.begin()->first <= last) {
    timers_.extract(timers_.begin()).mapped()();
  }
}

void Timer::start(Millis delay, EventLoop::Task task) {
  cancel();
  key_ = {steadyNow() + delay, ++loop_.timersMade_};
  loop_.timers_.emplace(key_, std::move(task));
}

}  // namespace ferry
