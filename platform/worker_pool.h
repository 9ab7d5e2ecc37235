#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace ferry {

// Runs work that may block on a fixed set of threads. Tasks start in the order given and must not
// throw. The destructor waits for those that have started, and drops the rest.
class WorkerPool {
 public:
  explicit WorkerPool(std::size_t threads);

  // Any thread may call this.
  void run(std::function<void()> task);

 private:
  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<std::function<void()>> tasks_;  // Guarded by mutex_.
  std::vector<std::jthread> threads_;        // They are declared last, so that they stop first.
};

}  // namespace ferry
