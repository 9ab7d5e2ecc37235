// Brings home the output and the files of a job whose process has ended. The job stays unfinished
// until then, since DONE must mean that its results are home. The daemon does the copying.
#pragma once

#include <map>
#include <set>

#include "gateway/core/origin/job_finisher.h"
#include "gateway/core/peers/message_router.h"

namespace ferry {

class ResultCollector {
 public:
  ResultCollector(const Context& context, Turn& turn, Ledger& ledger, MessageRouter& router,
                  const JobTable& jobs, JobFinisher& finisher)
      : context_(context),
        turn_(turn),
        ledger_(ledger),
        router_(router),
        jobs_(jobs),
        finisher_(finisher) {}

  // Resumes the collections that a restart cut short. Call it once all stored records are loaded.
  void start();
  // For a job whose attempt has Ended. If there is nothing to copy, the job is concluded at once.
  void collect(const Job& job);
  // Concludes the job, and releases the attempt at its executor.
  void collected(const AttemptKey& key, const Collected& outcome);
  void accountLookedUp(const std::string& user);

  [[nodiscard]] bool isCollecting(const AttemptKey& key) const;

  void noteProgress(const AttemptKey& key, Copied copied);
  [[nodiscard]] Copied progressOf(const Job& job) const;

 private:
  // Stores when the gateway's own copy of the output is to be removed, and notes its folder and
  // that time in `kept`.
  void scheduleRemoval(const Job& job, const Account& owner, KeptOutput& kept);

  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  MessageRouter& router_;
  const JobTable& jobs_;
  JobFinisher& finisher_;
  // The jobs whose user has yet to be looked up. Only the user of a job that was adopted from a
  // peer after a restore (Job::adopted) can be unknown.
  std::map<std::string, std::set<JobKey>> awaitingAccount_;
  std::map<AttemptKey, Copied> progress_;
};

}  // namespace ferry
