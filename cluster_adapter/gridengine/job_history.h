// Works out what became of each job, from one poll to the next.
#pragma once

#include "cluster_adapter/gridengine/replies.h"

namespace ferry::gridengine {

// Grid Engine does not say why a job has left its list. It keeps the last few that did, whether
// they ran or were deleted. But jobScript() puts a job whose runner fails into the error state, so
// one that is among those and has no result in the spool was deleted or killed.
class JobHistory {
 public:
  // What one poll has found.
  struct Evidence {
    KnownJobs known;
    JobRows listed;
    JobRows finished;        // From `qstat -s z`.
    JobDetailsById details;  // Of the jobs that inDoubt() names.
  };

  // The ids of the known jobs that are in the error state, or are not listed under their tags.
  [[nodiscard]] static std::vector<std::string> inDoubt(const Evidence& evidence);

  // A job in the error state is Pending until it has been deleted, and then Absent with the error.
  // One that exists and is not listed, as when the file sge_qstat has a filter, is Unknown.
  std::vector<ListedJob> update(Evidence evidence);

  // The known jobs that the latest update found in the error state, except those that also have a
  // duplicate which is not in error.
  [[nodiscard]] const KnownJobs& failed() const { return failed_; }
  // Whether the latest update found this job under another name.
  [[nodiscard]] bool isRenamed(const std::string& id) const { return renamed_.contains(id); }

 private:
  struct Memory {
    std::string tag;
    bool started = false;
    std::string error;
  };

  void followListed(const std::string& id, const KnownJob& job, const Evidence& evidence);
  [[nodiscard]] std::optional<ListedJob> unlisted(const std::string& id, const KnownJob& job,
                                                  const Evidence& evidence) const;

  std::map<std::string, Memory> memories_;  // By id, of the known jobs.
  KnownJobs failed_;
  std::set<std::string> renamed_;
};

}  // namespace ferry::gridengine
