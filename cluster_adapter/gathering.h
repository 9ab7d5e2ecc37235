// Collects the status of each job in a batched call to an adapter, and gives them as one answer.
#pragma once

#include <memory>

#include "cluster_adapter/adapter.h"
#include "platform/event_loop.h"

namespace ferry {

using StatusReport = std::function<void(BackendStatus)>;

// Starts `step` for each job, and answers once each has reported, never from inside this call.
inline void gather(EventLoop& loop, const std::vector<BackendJob>& jobs,
                   const std::function<void(const BackendJob&, StatusReport)>& step,
                   Adapter::Answer answer) {
  struct Gathering {
    std::vector<BackendStatus> statuses;
    std::size_t missing;
    Adapter::Answer answer;
  };
  const auto all = std::make_shared<Gathering>(
      Gathering{std::vector<BackendStatus>(jobs.size()), jobs.size() + 1, std::move(answer)});
  const auto countDown = [all] {
    if (--all->missing == 0) all->answer(std::move(all->statuses));
  };
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    step(jobs[i], [all, i, countDown](BackendStatus status) {
      all->statuses[i] = std::move(status);
      countDown();
    });
  }
  loop.post(countDown);
}

}  // namespace ferry
