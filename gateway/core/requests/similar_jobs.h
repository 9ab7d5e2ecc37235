// Keeps a listing of a long backlog small: most of its jobs differ from another only in name.
#pragma once

#include <map>

#include "gateway/core/turn.h"

namespace ferry {

class SimilarJobs {
 public:
  explicit SimilarJobs(PageDraft& draft);

  // Adds the job to the page as a SimilarJob if it can. If not, the caller adds its view next.
  bool add(const Job& job);

 private:
  PageDraft& draft_;
  bool wanted_;
  std::map<const JobClass*, std::uint32_t> models_;  // The latest untouched job of that job class.
};

}  // namespace ferry
