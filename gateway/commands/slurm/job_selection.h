// The jobs that the options of `squeue`, `sacct`, `scancel` or `scontrol` choose.
#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gateway/commands/session.h"
#include "gateway/reports/slurm/slurm_job.h"
#include "gateway/syntax/slurm/job_id_words.h"
#include "platform/long_options.h"

namespace ferry {

enum class DefaultUsers : bool { Caller, Everybody };

class JobSelection {
 public:
  using Visit = std::function<void(const JobView&)>;

  // Reads --jobs, --user, --me, --partition, --name, --account, --nodelist, --reservation and
  // --clusters. `exact-name` is one name in its own letter case. With --jobs, the default is
  // everybody's jobs. Throws syntax::Error.
  JobSelection(Session& session, const LongArguments& arguments, const SlurmContext& context,
               DefaultUsers users);

  [[nodiscard]] const std::vector<syntax::SlurmJobId>& ids() const { return ids_; }
  [[nodiscard]] const std::vector<std::string>& clusters() const { return clusters_; }
  // Whether an array's elements can differ in what is asked of them.
  [[nodiscard]] bool tellsElementsApart() const;

  // Visits each chosen job or element once. `request` gives the states, the reach and what each
  // view must have.
  void forEach(ListJobs request, const Visit& visit);

  // The same for the jobs that `accepts` passes. With `folds`, the tasks of an array that have not
  // started and are alike come last, as one row.
  void forEachRow(ListJobs request, bool folds, const std::function<bool(const JobView&)>& accepts,
                  const std::function<void(const SlurmJob&)>& visit);

  // After a visit: the positions in ids() of those that name no job.
  [[nodiscard]] const std::vector<std::size_t>& unknownIds() const { return unknownIds_; }
  // During a visit: whether that step of the job is named. An empty `step` is the job as a whole.
  [[nodiscard]] bool namesStep(const JobView& job, const std::string& step) const;

  // The one of clusters() under which the job is listed, or null if it is under none.
  [[nodiscard]] const std::string* clusterFor(const JobView& job) const;

 private:
  [[nodiscard]] bool matches(const JobView& job) const;
  void forEachNamed(ListJobs request, const Visit& visit);

  Session& session_;
  const SlurmContext& context_;
  std::vector<syntax::SlurmJobId> ids_;
  std::vector<std::string> users_;
  bool onlyCaller_ = false;
  std::vector<std::string> partitions_;
  std::vector<std::string> names_;
  bool namesInAnyCase_ = true;
  std::vector<std::string> accounts_;
  std::set<std::string> nodes_;
  std::vector<std::string> reservations_;
  std::vector<std::string> clusters_;
  std::vector<std::size_t> unknownIds_;
  std::set<std::pair<JobRef, std::string>> namedSteps_;
  std::set<JobRef> namedAlone_;  // The elements that an id names without any other.
};

}  // namespace ferry
