// Drives IBM LSF or an open-source fork of it through the site's own commands. docs/admin/lsf.md
// lists the calls.
#pragma once

#include "cluster_adapter/lsf/commands.h"
#include "cluster_adapter/lsf/host_table.h"
#include "cluster_adapter/lsf/job_lister.h"

namespace ferry {

// It has no wake(), because `bkill -s` would signal the job's own processes too.
class Lsf : public BatchSystem {
 public:
  explicit Lsf(EventLoop& loop) : loop_(loop), commands_(loop) {}

  void configure(const DriverSettings& settings) override;
  void submit(const BackendJob& job, Done done) override;
  void poll(KnownJobs known, std::function<void(Poll)> done) override;
  void cancel(const BackendJob& job, Done done) override;
  void extend(const BackendJob& job, Done done) override;
  void book(const Booking& booking, Adapter::Booked done) override;

 private:
  using Polled = std::function<void(Poll)>;

  void send(const BackendJob& job, Done done);
  void readSlots(CommandPool::Done done);
  void readHosts(std::vector<lsf::JobRow> rows, Polled done);
  void readGpus(std::function<void()> then);

  EventLoop& loop_;
  lsf::Commands commands_;
  lsf::JobLister lister_{commands_};
  DriverSettings settings_;
  lsf::Dialect dialect_;
  bool knowsMaker_ = false;  // Whether `bhosts` has shown if this is IBM's LSF or a relative.
  lsf::JobStates states_;
  lsf::HostTable hosts_;
  std::vector<HostClass> lastHosts_;
};

}  // namespace ferry
