#include "platform/detached_pool.h"

#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

namespace ferry {

struct DetachedPool::Shared {
  std::mutex mutex;
  EventLoop* loop = nullptr;  // Null once the pool is gone. Only the loop's thread writes it.
  std::deque<Work> waiting;
  std::size_t threads = 0;
};

DetachedPool::DetachedPool(EventLoop& loop, std::size_t mostThreads)
    : mostThreads_(mostThreads), shared_(std::make_shared<Shared>()), retry_(loop) {
  shared_->loop = &loop;
}

DetachedPool::~DetachedPool() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->loop = nullptr;
  shared_->waiting.clear();
}

void DetachedPool::run(Work work) {
  {
    const std::scoped_lock lock(shared_->mutex);
    shared_->waiting.push_back(std::move(work));
  }
  startThread();
}

void DetachedPool::startThread() {
  const std::scoped_lock lock(shared_->mutex);
  if (shared_->threads == mostThreads_) return;
  try {
    std::thread(serve, shared_).detach();
    ++shared_->threads;
  } catch (const std::system_error&) {  // Threads have run out, which may pass.
    retry_.start(Seconds(1), [this] { startThread(); });
  }
}

void DetachedPool::serve(const std::shared_ptr<Shared>& shared) {
  std::unique_lock lock(shared->mutex);
  while (!shared->waiting.empty()) {
    const Work work = std::move(shared->waiting.front());
    shared->waiting.pop_front();
    lock.unlock();
    EventLoop::Task then = work();
    lock.lock();
    if (shared->loop == nullptr) break;
    shared->loop->post([shared, then = std::move(then)] {
      if (shared->loop != nullptr) then();
    });
  }
  --shared->threads;
}

}  // namespace ferry
