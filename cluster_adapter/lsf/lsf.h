// Drives IBM LSF or an open-source fork of it through the site's own commands. docs/admin/lsf.md
// lists the calls.
#pragma once

#include "cluster_adapter/lsf/host_table.h"
#include "cluster_adapter/lsf/installation.h"
#include "cluster_adapter/lsf/job_list.h"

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

  void run(std::vector<std::string> words, CommandPool::Done done, const Account& account = {},
           std::string input = "");
  void listJobs(bool mayRepeat, Polled done);
  void confirmNoJobs(const CommandOutcome& listed, bool mayRepeat, Polled done);
  void restoreTags(std::vector<lsf::JobRow> rows, Polled done);
  void readSlots(CommandPool::Done done);
  void readHosts(std::vector<lsf::JobRow> rows, Polled done);
  void readGpus(std::function<void()> then);
  [[nodiscard]] std::string problemOf(const CommandOutcome& outcome) const;

  EventLoop& loop_;
  CommandPool commands_;
  DriverSettings settings_;
  lsf::Installation installation_;
  lsf::Dialect dialect_;
  lsf::JobStates states_;
  lsf::HostTable hosts_;
  bool isIbms_ = true;  // Until its `bhosts` turns out to lack -X.
  KnownJobs known_;
  // By id and tag: whether a job that has the id and another name was submitted for that tag.
  std::map<std::pair<std::string, std::string>, bool> renamed_;
};

}  // namespace ferry
