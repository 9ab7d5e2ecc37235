// Slurm, through its commands. docs/admin/slurm.md lists them.
#pragma once

#include "cluster_adapter/queueing/batch_system.h"
#include "cluster_adapter/slurm/cluster_view.h"
#include "cluster_adapter/slurm/reservation_words.h"

namespace ferry {

class Slurm : public BatchSystem, private SparingPolls {
 public:
  explicit Slurm(EventLoop& loop) : commands_(loop) {}

  void configure(const DriverSettings& settings) override;
  void submit(const BackendJob& job, Done done) override;
  void poll(KnownJobs known, std::function<void(Poll)> done) override;
  void cancel(const BackendJob& job, Done done) override;
  void extend(const BackendJob& job, Done done) override;
  void book(const Booking& booking, Adapter::Booked done) override;
  void wake(const BackendJob& job) override;
  void sweep(const ListedJob& job) override;
  // Slurm gives the forgotten jobs' ids out again, while their nodes still try every 15 s to report
  // their ends. A new job with such an id would be ended by that report, or drain its node.
  [[nodiscard]] Millis restAfterLoss() const override { return Seconds(20); }
  SparingPolls* sparingPolls() override { return this; }

 private:
  // A job with no run limit, for which the gateway has asked for the longest time.
  struct OpenEnded {
    std::string tag;
    Account account;
    Seconds asked{};
    bool listed = false;
  };

  void listJobs(std::function<void(Poll)> done) override;
  bool release(const std::string& tag) override { return view_.release(tag); }
  [[nodiscard]] BackendCapacity capacity() const override { return view_.capacity(); }

  [[nodiscard]] slurm::PartitionTimes timesFor(const Demand& demand) const;
  void send(const BackendJob& job, slurm::PartitionTimes times, Done done);
  void findMaxWall(const Account& account, Seconds limit,
                   std::function<void(std::optional<Seconds>)> found);
  void shortenOverlong(const std::vector<ListedJob>& jobs);
  void shorten(const std::string& id, const OpenEnded& job);
  // Returns `done`, with a call of shortenOverlong() before it.
  std::function<void(Poll)> shortening(std::function<void(Poll)> done);
  void runIfStillThere(const std::string& id, const std::string& tag, CommandCall command,
                       Done done);
  void reserve(const Booking& booking, bool exists, const Adapter::Booked& done,
               slurm::CoreCount count = slurm::CoreCount::EachNode);

  slurm::Commands commands_;
  slurm::ClusterView view_{commands_};
  std::optional<bool> wakesRunners_;            // None: Slurm's version is not yet known.
  std::map<std::string, OpenEnded> openEnded_;  // By id, while they are pending.
};

}  // namespace ferry
