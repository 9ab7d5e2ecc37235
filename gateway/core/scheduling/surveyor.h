// Has the gateway look at the folders of a job whose command did not, before it goes to a peer.
// Such a job was stored by the last release or submitted by its commands, or has had `bmod -cwd`.
#pragma once

#include <map>

#include "gateway/core/origin/job_table.h"

namespace ferry {

class Surveyor {
 public:
  Surveyor(const Context& context, Turn& turn, Ledger& ledger, SchedulingTables& tables,
           JobTable& jobs)
      : context_(context), turn_(turn), ledger_(ledger), tables_(tables), jobs_(jobs) {}

  static bool isNeededFor(const JobClass& jobClass) { return jobClass.folders.fileSystem == 0; }

  // For a job in the backlog that needs a survey. Returns false if too many are under way.
  // Otherwise the job leaves its bucket: at once for the right one if the survey is already stored,
  // and else for none until surveyed().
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
