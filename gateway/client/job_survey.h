// Collects what only the submitting host can know of a job: the identity of its folders, its data,
// and the credentials that its program mentions.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "gateway/client/data_survey.h"
#include "gateway/syntax/submit/credentials.h"
#include "schema/job.h"

namespace ferry {

// Returns the file's first KiB and up to `furtherBytes` more. The result is empty unless the path
// names a regular file that can be read and whose first KiB is text.
std::string readTextFile(const std::string& path, std::size_t furtherBytes);

// For each of a submission's -o and -e files, the nearest folder above it that exists on this host.
// A client checks that the gateway shares these.
std::set<std::string> outputFolders(const JobDetails& details);

// Returns $HOME, or `/`. If the account's home folder differs, the gateway's reply gives the right
// one.
std::string likelyHome();

// Looks at the folders and scripts of jobs that share an environment, and at each only once.
class JobSurvey {
 public:
  // `credentials` are those of the environment.
  JobSurvey(syntax::VariableNames credentials, std::string home);

  // Sets `survey`, `programVariables` and what DataSurvey does, and throws as that does.
  void fill(JobDetails& details);

 private:
  const syntax::VariableNames& credentialsNamedIn(const std::string& path);

  std::string home_;
  DataSurvey data_{home_};
  syntax::VariableNames credentials_;
  // By submission folder and -cwd.
  std::map<std::pair<std::string, std::string>, FolderSurvey> folders_;
  std::map<std::string, syntax::VariableNames> namedByFile_;
};

}  // namespace ferry
