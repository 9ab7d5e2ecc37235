// Slurm, through its commands. docs/admin/slurm.md lists them.
#pragma once

#include "cluster_adapter/command_pool.h"
#include "cluster_adapter/queueing/batch_system.h"
#include "cluster_adapter/slurm/replies.h"

namespace ferry {

class Slurm : public BatchSystem {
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

 private:
  // A job with no run limit, for which the gateway has asked for the longest time.
  struct OpenEnded {
    std::string tag;
    Account account;
    Seconds asked{};
    bool listed = false;
  };

  [[nodiscard]] CommandCall call(std::vector<std::string> words, const Account& account = {}) const;
  [[nodiscard]] CommandCall signal(const BackendJob& job, std::vector<std::string> how) const;
  [[nodiscard]] std::string nameOption(const std::string& id, const std::string& tag) const;
  [[nodiscard]] slurm::PartitionTimes timesFor(const Demand& demand) const;
  void send(const BackendJob& job, slurm::PartitionTimes times, Done done);
  void findMaxWall(const Account& account, Seconds limit,
                   std::function<void(std::optional<Seconds>)> found);
  void shortenOverlong(const std::vector<ListedJob>& jobs);
  void shorten(const std::string& id, const OpenEnded& job);
  void listJobs(std::function<void(Poll)> done);

  CommandPool commands_;
  DriverSettings settings_;
  // This cluster's name if it is in a Slurm federation, else empty. None: not yet known.
  std::optional<std::string> federatedAs_;
  std::map<std::string, std::string> names_;  // As Queue::names, from the latest poll.
  slurm::TimesByPartition times_;
  std::map<std::string, OpenEnded> openEnded_;  // By id, while they are pending.
};

}  // namespace ferry
