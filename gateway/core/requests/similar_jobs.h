// Keeps the listing of a long backlog small. Most of its jobs differ from an earlier one only in
// id, name and submission time, and are sent as just those differences.
#pragma once

#include <map>
#include <vector>

#include "gateway/core/turn.h"

namespace ferry {

class SimilarJobs {
 public:
  explicit SimilarJobs(PageDraft& draft);

  // Adds the job to the page as a SimilarJob if it can. If it returns false, the caller must add
  // the job's full view to the page next, since later jobs may refer to it.
  bool add(const Job& job, const std::vector<Verdict>& verdicts);

 private:
  PageDraft& draft_;
  bool wanted_;
  // For each job class, the index in the page of the job that similar ones refer to.
  std::map<const JobClass*, std::uint32_t> models_;
};

}  // namespace ferry
