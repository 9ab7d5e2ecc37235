// Has the gateway identify a job's folders before the job goes to a peer, if the submitting command
// did not. Such a job was stored by 0.2.0 or submitted by its commands, or has had `bmod -cwd`.
#pragma once

#include <map>

#include "gateway/core/origin/job_table.h"

namespace ferry {

class Surveyor {
 public:
  Surveyor(const Context& context, Turn& turn, Ledger& ledger, SchedulingTables& tables,
           JobTable& jobs)
      : context_(context), turn_(turn), ledger_(ledger), tables_(tables), jobs_(jobs) {}

  static bool isNeededFor(const JobClass& jobClass) { return jobClass.folders->fileSystem == 0; }

  // For a job in the backlog that needs a survey. Returns false, and does nothing, if too many are
  // under way. Otherwise the job leaves its bucket. If the survey is already stored, the job moves
  // to the bucket of its new job class at once, and if not, it stays out of the backlog until
  // surveyed() is called.
  bool begin(JobKey key, const std::string& user);
  void surveyed(JobId id, FolderSurvey survey);

 private:
  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  JobTable& jobs_;
  std::map<JobId, std::string> begun_;  // With the -cwd that is being looked at.
};

}  // namespace ferry
