// The back end for the gateway's own machine: a job is a runner process.
#pragma once

#include <map>

#include "cluster_adapter/gathering.h"
#include "cluster_adapter/helper_pool.h"
#include "cluster_adapter/local/gpu_finder.h"
#include "cluster_adapter/local/load_meter.h"

namespace ferry {

// A backendId is a processName(). A runner that an earlier gateway started is found by its claim.
class LocalAdapter : public Adapter {
 public:
  LocalAdapter(EventLoop& loop, HelperPool& helpers, Listener listener);
  ~LocalAdapter() override;

  void configure(const DriverSettings& settings) override;
  void submit(std::vector<BackendJob> jobs, Answer answer) override;
  void query(std::vector<BackendJob> jobs, Answer answer) override;
  void notify(std::vector<BackendJob> jobs, Answer answer) override;
  void cancel(std::vector<BackendJob> jobs, Answer answer) override;
  // There is no scheduler to tell: the runner enforces run limits, and the core keeps reservations.
  void extend(std::vector<BackendJob> jobs, Answer answer) override {
    query(std::move(jobs), std::move(answer));
  }
  void book(const Booking& /*booking*/, Booked done) override {
    loop_.post([done = std::move(done)] { done(""); });
  }
  void forget(const AttemptKey& key) override { unwatch(key); }
  [[nodiscard]] bool runsElsewhere() const override { return false; }

 private:
  struct Watched {
    std::string name;
    Fd process;
  };

  void start(const BackendJob& job, StatusReport report);
  void find(const BackendJob& job, StatusReport report);
  void findByClaim(const BackendJob& job, StatusReport report);
  void wake(const BackendJob& job, StatusReport report);
  void askForRunner(const BackendJob& job, const HelperRequest& request, StatusReport report);
  BackendStatus watch(const AttemptKey& key, const std::string& name);
  void unwatch(const AttemptKey& key);
  // Reports the capacity with the present load, now and from then on at intervals.
  void reportCapacity();

  EventLoop& loop_;
  HelperPool& helpers_;
  Listener listener_;
  DriverSettings settings_;
  local::GpuFinder gpuFinder_{loop_};
  // The last good answer. Jobs must not start before the first, or they would see every GPU.
  std::optional<std::vector<local::FoundGpu>> gpus_;
  std::string gpuProblem_;
  std::map<AttemptKey, Watched> runners_;
  local::LoadMeter meter_;
  Timer nextReport_{loop_};
};

}  // namespace ferry
