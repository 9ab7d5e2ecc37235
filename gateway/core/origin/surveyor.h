// Has the gateway look at the folders of a job whose command did not, before it goes to a peer.
// Such a job was stored by the last release or submitted by its commands, or has had `bmod -cwd`.
#pragma once

#include <map>

#include "gateway/core/origin/origin.h"

namespace ferry {

class Surveyor {
 public:
  Surveyor(Context& context, Origin& origin) : context_(context), origin_(origin) {}

  static bool isNeededFor(const JobClass& jobClass) { return jobClass.folders.fileSystem == 0; }

  // For a job in the backlog that is in need. True if it has left its bucket: for another, if its
  // array's survey is known, and else until surveyed(). False if too many are being looked at.
  bool begin(JobKey key, const std::string& user);
  void surveyed(JobId id, FolderSurvey survey);

 private:
  Context& context_;
  Origin& origin_;
  std::map<JobId, std::string> begun_;  // With the -cwd that is being looked at.
};

}  // namespace ferry
