// Collects what only the submitting host can know of a job: the identity of its folders, and the
// credentials that its program mentions.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "gateway/syntax/submit/credentials.h"
#include "schema/job.h"

namespace ferry {

// Returns $HOME, or `/`. If the account's home folder differs, the gateway's reply gives the right
// one.
std::string likelyHome();

// Looks at the folders and scripts of jobs that share an environment, and at each only once.
class JobSurvey {
 public:
  JobSurvey(std::string_view environment, std::string home);

  // Sets `survey` and `programVariables`.
  void fill(JobDetails& details);

 private:
  const syntax::VariableNames& credentialsNamedIn(const std::string& path);

  std::string home_;
  syntax::VariableNames credentials_;
  // By submission folder and -cwd.
  std::map<std::pair<std::string, std::string>, FolderSurvey> folders_;
  std::map<std::string, syntax::VariableNames> namedByFile_;
};

}  // namespace ferry
