#pragma once

#include <functional>
#include <memory>

#include "platform/event_loop.h"

namespace ferry {

// Runs work that may block for long, such as a lookup in the name service. Threads are started as
// they are needed, up to a bound. Unlike WorkerPool, the destructor waits for nothing, so the work
// must own all that it uses.
class DetachedPool {
 public:
  // Returns what is then to be done on the loop. That is dropped if the pool is gone.
  using Work = std::function<EventLoop::Task()>;

  DetachedPool(EventLoop& loop, std::size_t mostThreads);
  DetachedPool(const DetachedPool&) = delete;
  DetachedPool& operator=(const DetachedPool&) = delete;
  ~DetachedPool();

  // Work starts in the order given, and must not throw.
  void run(Work work);

 private:
  struct Shared;

  void startThread();
  static void serve(const std::shared_ptr<Shared>& shared);

  std::size_t mostThreads_;
  std::shared_ptr<Shared> shared_;
  Timer retry_;
};

}  // namespace ferry
