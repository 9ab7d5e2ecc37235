// The latest use of the running jobs that this gateway knows: its own, wherever they run, and those
// that it has received. It is soft state, which fills again within seconds of a restart.
#pragma once

#include <map>

#include "gateway/core/executor/attempt_table.h"
#include "gateway/core/origin/job_table.h"

namespace ferry {

class UseTable {
 public:
  UseTable(const Context& context, const MessageRouter& router, const JobTable& jobs,
           const AttemptTable& attempts)
      : context_(context), router_(router), jobs_(jobs), attempts_(attempts) {}

  // `use.measured` must be by this gateway's clock.
  void note(const AttemptKey& key, const JobClass& jobClass, LiveUse use);
  // Takes only the figures of jobs that are placed at that peer.
  void receive(const std::string& peer, const UseReport& report);

  [[nodiscard]] const LiveUse* latest(const AttemptKey& key) const;
  // Sets `use`, if the job is running and has been measured.
  void addTo(JobView& job, bool withHistory) const;
  // The caller's running jobs and then those of others, each by their present memory.
  [[nodiscard]] std::vector<JobRef> largest(const std::string& caller, std::size_t most) const;

  // Forgets, from time to time, the attempts that no longer run.
  void expire();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  struct Entry {
    CopyOnWrite<std::string> user;
    LiveUse use;
    std::vector<MemorySample> history;
    Millis sampleSpan{};  // It doubles whenever the history is full.
  };

  static void addSample(Entry& entry);
  [[nodiscard]] bool isRunning(const AttemptKey& key) const;

  const Context& context_;
  const MessageRouter& router_;
  const JobTable& jobs_;
  const AttemptTable& attempts_;
  std::map<AttemptKey, Entry, AttemptTable::ListingOrder> entries_;
  SteadyTime nextExpiry_;
};

}  // namespace ferry
