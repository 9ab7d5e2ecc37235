// Puts the name service's answers into the directory and the store.
#pragma once

#include "gateway/core/state/job_counts.h"
#include "gateway/core/state/ledger.h"
#include "gateway/core/turn.h"
#include "gateway/policy/access/rules.h"

namespace ferry {

// Each method returns whether the answer may change which rules cover a job. The caller must then
// count the jobs again, before any job changes.
class DirectoryUpdater {
 public:
  DirectoryUpdater(Rules& rules, Turn& turn, Ledger& ledger, const JobCounts& jobCounts)
      : rules_(rules), turn_(turn), ledger_(ledger), jobCounts_(jobCounts) {}

  [[nodiscard]] bool remember(const Account& account);
  [[nodiscard]] bool remember(const AccountAnswer& answer);
  [[nodiscard]] bool remember(const NameAnswers& answers);

 private:
  bool remember(const std::string& name, NameKind kind);
  void outdate(const std::string& name);
  void outdateFormerMembers(const Group& group);

  Rules& rules_;
  Turn& turn_;
  Ledger& ledger_;
  const JobCounts& jobCounts_;
};

}  // namespace ferry
