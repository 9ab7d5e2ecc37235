// A model of LSF's default forwarding, from its manuals. A job that finds no slots at home goes to
// the first other cluster that has fewer than IMPT_JOBBKLG such jobs waiting, whatever is free
// there. After MAX_RSCHED_TIME it comes back, and is sent to the next. Each cluster starts what
// fits in the order of arrival. The model schedules every second and forwards in no time, to LSF's
// gain.
#include <algorithm>
#include <list>

#include "tests/simulation/workload.h"

namespace ferry::sim {
namespace {

constexpr std::ptrdiff_t kBacklog = 50;
constexpr Seconds kRescheduleAfter = std::chrono::minutes(20);

class Model {
 public:
  Model(const Workload& workload, bool forwards)
      : workload_(workload), forwards_(forwards), starts_(workload.jobs.size()) {
    for (const auto& [name, slots] : workload.slots) clusters_[name].free = slots;
  }

  Starts play() && {
    for (std::size_t next = 0; started_ < starts_.size(); ++now_) {
      for (; next < starts_.size() && workload_.jobs[next].at <= now_; ++next)
        clusters_[workload_.jobs[next].origin].line.push_back({next});
      for (auto& [name, cluster] : clusters_) recall(name, cluster);
      for (auto& [name, cluster] : clusters_) start(cluster);
      for (auto& [name, cluster] : clusters_) forward(name, cluster);
      for (auto& [name, cluster] : clusters_) start(cluster);
    }
    return std::move(starts_);
  }

 private:
  struct Waiter {
    std::size_t job = 0;
    Seconds sent{};
    std::string lastTarget;
  };
  struct Cluster {
    std::uint32_t free = 0;
    std::multimap<Seconds, std::uint32_t> ends;
    std::list<Waiter> line;
  };

  [[nodiscard]] const Arrival& jobOf(const Waiter& waiter) const {
    return workload_.jobs[waiter.job];
  }

  void start(Cluster& cluster) {
    for (; !cluster.ends.empty() && cluster.ends.begin()->first <= now_;
         cluster.ends.erase(cluster.ends.begin()))
      cluster.free += cluster.ends.begin()->second;
    cluster.line.remove_if([&](const Waiter& waiter) {
      const Arrival& job = jobOf(waiter);
      if (job.tasks > cluster.free) return false;
      cluster.free -= job.tasks;
      cluster.ends.emplace(now_ + job.runs, job.tasks);
      starts_[waiter.job] = now_;
      ++started_;
      return true;
    });
  }

  void recall(const std::string& name, Cluster& cluster) {
    cluster.line.remove_if([&](const Waiter& waiter) {
      if (jobOf(waiter).origin == name || now_ < waiter.sent + kRescheduleAfter) return false;
      clusters_[jobOf(waiter).origin].line.push_back(waiter);
      return true;
    });
  }

  void forward(const std::string& home, Cluster& cluster) {
    cluster.line.remove_if([&](const Waiter& waiter) {
      if (!forwards_ || jobOf(waiter).origin != home) return false;
      for (auto& [name, target] : clusters_) {
        const auto isGuest = [&, &host = name](const Waiter& other) {
          return jobOf(other).origin != host;
        };
        if (name == home || name == waiter.lastTarget ||
            std::ranges::count_if(target.line, isGuest) >= kBacklog)
          continue;
        target.line.push_back({waiter.job, now_, name});
        return true;
      }
      return false;
    });
  }

  const Workload& workload_;
  bool forwards_;
  Starts starts_;
  std::map<std::string, Cluster> clusters_;
  Seconds now_{};
  std::size_t started_ = 0;
};

}  // namespace

Starts playBlindly(const Workload& workload, bool forwards) {
  return Model(workload, forwards).play();
}

}  // namespace ferry::sim
