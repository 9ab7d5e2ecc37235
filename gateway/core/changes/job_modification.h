// One `bmod` or `bswitch`, checked in full before anything changes.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/core/changes/waiting_parts.h"

namespace ferry {

class JobModification {
 public:
  // The job must be one of this cluster's own unfinished jobs. Throws syntax::Error or
  // ChangeRefused with the reason if the change is refused.
  JobModification(const ChangeScope& scope, std::string caller, JobKey key,
                  const ModifyJob& request);

  // Whether parts that wait at a peer or in a back end must be recalled before apply().
  [[nodiscard]] bool needsJobHome() const { return !onlyLimit_; }
  // No job may have changed since the constructor ran.
  Modified apply();

 private:
  // Waiting parts that have the same job class, and so need to be admitted only once.
  struct Kind {
    JobSpec present;
    std::uint32_t jobs = 0;
    JobSpec revised;
  };
  using KindKey = std::pair<JobClass, bool>;

  [[nodiscard]] static KindKey kindOf(const JobSpec& spec);
  [[nodiscard]] bool names(std::string_view option) const;
  void checkOption(const std::string& option) const;
  void admitKinds(const Submit& asked);
  [[nodiscard]] JobSpec admitKind(const Submit& asked, const Kind& kind) const;
  [[nodiscard]] Container commonContainer(const JobDetails& details) const;
  [[nodiscard]] RunSetup commonSetup(const Submit& asked) const;
  void resolveGate(const Submit& revised);
  [[nodiscard]] std::shared_ptr<const StartCondition> gateOf(const Job& job) const;
  void revise(Job& job) const;
  void note(Job& job, bool switched) const;
  void setLimit();

  const Context& context_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  JobTable& jobs_;
  GateMaker& gates_;
  Dispatcher& dispatcher_;
  std::string caller_;
  JobKey key_;
  const ModifyJob& request_;
  const Job* whole_;  // The job, or the array.
  std::vector<WaitingPart> parts_;
  // Only an array's % limit changes, which is allowed even after elements have started.
  bool onlyLimit_ = false;
  StoredSubmission submission_;  // As revised.
  std::map<KindKey, Kind> kinds_;
  std::shared_ptr<const StartCondition> gate_;  // The condition of a new -w, without -ti and -b.
};

}  // namespace ferry
