// What the site's `bjobs` prints, and what it means.
#pragma once

#include <map>

#include "cluster_adapter/command_pool.h"
#include "cluster_adapter/lsf/dialect.h"
#include "cluster_adapter/queueing/batch_system.h"

namespace ferry::lsf {

struct JobRow {
  std::string id;
  std::string state;
  std::string user;
  std::string name;
  bool dispatched = false;
  std::string pendReason;
  std::string exitReason;
};

bool isDecimal(std::string_view word);
// 0 is none, since it would make `bkill` hit every job.
bool isJobId(std::string_view word);

// The fields for `bjobs -json -o`. JSON is preferred because it has LSF's reasons, and because a
// job's name cannot imitate another job's record in it.
std::string jobFields(const Dialect& dialect);

// Returns the rows that may be Ferry's, or nullopt unless the output is surely the whole list. With
// `-json`, a fork of LSF prints the same when it has no jobs as when its daemon is down.
std::optional<std::vector<JobRow>> rowsOf(const CommandOutcome& outcome,
                                          const KnownJobs& known = {});

// From `bjobs -l ID`: whether that job was submitted for this tag. Nothing if it does not tell.
std::optional<bool> runsAttempt(const CommandOutcome& outcome, const std::string& id,
                                const std::string& tag);

// Whether `bjobs`, in any form, has said in words that there are none.
bool saysNoJobs(const CommandOutcome& outcome);

// Turns rows into states. A job that is being requeued shows EXIT for a moment, so that is believed
// only once it has lasted.
class JobStates {
 public:
  std::vector<ListedJob> read(std::vector<JobRow> rows, SteadyTime now, Millis lasting);

 private:
  std::map<std::pair<std::string, std::string>, SteadyTime> exitSeen_;  // By id and name.
};

}  // namespace ferry::lsf
