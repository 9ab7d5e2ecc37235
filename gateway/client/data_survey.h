// Finds a job's workspace, and measures the data that would travel with the job.
#pragma once

#include <map>
#include <optional>

#include "platform/files/tree_walk.h"
#include "schema/job.h"

namespace ferry {

// Looks at each workspace and input only once.
class DataSurvey {
 public:
  explicit DataSurvey(std::string home) : home_(std::move(home)) {}

  // Sets `workspace`, `copiesFolders`, `chosenImage` and the survey's datasets. Throws
  // RequestFailed if the job cannot be submitted from its workspace.
  void fill(JobDetails& details);

 private:
  std::uint64_t workspaceBytes(const std::string& root);
  std::uint64_t inputBytes(const std::string& path, std::uint32_t patternDepth);
  // `name` stands for the top and the rules together.
  std::uint64_t measure(const std::string& name, const std::string& top, const WalkRules& rules,
                        std::string& excess);

  std::string home_;
  std::map<std::string, Workspace> workspaces_;  // By submission folder.
  std::map<std::string, std::uint64_t> bytes_;   // By path.
};

}  // namespace ferry
