// A simulated federation, and the people who use it.
#pragma once

#include "tests/simulation/gateway.h"
#include "tests/simulation/network.h"

namespace ferry::sim {

class World {
 public:
  using Heard = std::function<void(const ReplyBody&)>;

  World(std::uint64_t seed, bool tracing) : timeline(seed, tracing) {}

  // It starts down.
  Gateway& add(std::shared_ptr<const Config> config);
  Gateway& gateway(const std::string& cluster) { return *gateways.at(cluster); }

  // Each asks again, with the same token, for as long as the gateway is away.
  void submit(const std::string& origin, const std::string& user, Submit job, Behaviour behaviour,
              Heard heard = {}, bool surveyed = true);
  // `job` is as the gateway at `cluster` names it. Does nothing if that gateway has no such job.
  void control(const std::string& cluster, const JobRef& job, Action action, Heard heard = {});
  void resumeStoppedJobs(const Gateway& gateway);
  void changeJobGroup(const std::string& cluster, const std::string& user, ChangeJobGroup request,
                      Heard heard = {}) {
    request.token = newToken();
    persist(cluster, user, std::move(request), std::move(heard));
  }
  void abandon(const std::string& cluster, const std::string& peer, Heard heard = {});

  // Stops the gateway and replaces its disk. With `restored`, it is told so, as by `ferry restore`.
  void rewind(const std::string& cluster, Disk disk, bool restored);

  // No gateway has a job, an attempt or a message left, and no job runs.
  [[nodiscard]] bool isQuiet() const;
  // Once quiet: every job ended as it should, and every counter, store and spool is empty.
  void checkEnd();

  bool judgesEveryJob = false;  // As in CoreSettings.
  Timeline timeline;
  Judge judge{timeline};
  Network network{*this};
  std::map<std::string, std::unique_ptr<Gateway>> gateways;

 private:
  void persist(const std::string& cluster, const std::string& user, RequestBody body, Heard heard);
  void checkCounters(Gateway& gateway);
  Token newToken();

  std::size_t asking_ = 0;
  std::uint64_t rewinds_ = 0;
};

}  // namespace ferry::sim
