// Asks the site's `bjobs` for Ferry's jobs, in whichever form it can give them.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cluster_adapter/lsf/commands.h"
#include "cluster_adapter/lsf/job_list.h"

namespace ferry::lsf {

class JobLister {
 public:
  // With a problem there are no rows. A renamed job has its tag as its name.
  using Listed = std::function<void(std::string problem, std::vector<JobRow> rows)>;

  explicit JobLister(Commands& commands) : commands_(commands) {}

  // Only one listing may run at a time.
  void list(KnownJobs known, const Dialect& dialect, Listed done);

 private:
  void readTable();
  void readTablesOfUsers();
  void restoreTags(std::size_t from);
  void finish(std::string problem);

  Commands& commands_;
  SteadyTime skipJsonUntil_;
  // By id and tag: whether a job that has the id and another name was submitted for that tag.
  std::map<std::pair<std::string, std::string>, bool> renamed_;

  // The listing that is under way.
  KnownJobs known_;
  std::vector<JobRow> rows_;
  std::set<std::string> usersToList_;
  Listed done_;
};

}  // namespace ferry::lsf
