// The back end for the gateway's own machine: a job is a runner process.
#pragma once

#include <map>

#include "cluster_adapter/adapter.h"
#include "cluster_adapter/helper_pool.h"

namespace ferry {

// A backendId is a processName(). A runner that an earlier gateway started is found by its claim.
class LocalAdapter : public Adapter {
 public:
  LocalAdapter(EventLoop& loop, HelperPool& helpers, Listener listener);
  ~LocalAdapter() override;

  void configure(const SiteSettings& settings) override;
  void submit(std::vector<BackendJob> jobs, Answer answer) override;
  void query(std::vector<BackendJob> jobs, Answer answer) override;
  void notify(std::vector<BackendJob> jobs, Answer answer) override;
  void cancel(std::vector<BackendJob> jobs, Answer answer) override;
  void forget(const AttemptKey& key) override { unwatch(key); }

 private:
  using Report = std::function<void(BackendStatus)>;
  using Step = void (LocalAdapter::*)(const BackendJob&, Report);

  struct Watched {
    std::string name;
    Fd process;
  };

  void forEach(const std::vector<BackendJob>& jobs, Step step, Answer answer);
  void start(const BackendJob& job, Report report);
  void find(const BackendJob& job, Report report);
  void findByClaim(const BackendJob& job, Report report);
  void wake(const BackendJob& job, Report report);
  void askForRunner(const BackendJob& job, const HelperRequest& request, Report report);
  BackendStatus watch(const AttemptKey& key, const std::string& name);
  void unwatch(const AttemptKey& key);

  EventLoop& loop_;
  HelperPool& helpers_;
  Listener listener_;
  std::string runner_;
  BackendCapacity capacity_;
  std::map<AttemptKey, Watched> runners_;
};

}  // namespace ferry
