// Follows what executors report of this cluster's jobs: an attempt waits, starts, ends or is given
// back.
#pragma once

#include "gateway/core/origin/dispatcher.h"
#include "gateway/core/origin/result_collector.h"

namespace ferry {

class ReportHandler {
 public:
  ReportHandler(const Context& context, Turn& turn, const Ledger& ledger, SchedulingTables& tables,
                MessageRouter& router, JobTable& jobs, Dispatcher& dispatcher,
                JobFinisher& finisher, ResultCollector& collector)
      : context_(context),
        turn_(turn),
        ledger_(ledger),
        tables_(tables),
        router_(router),
        jobs_(jobs),
        dispatcher_(dispatcher),
        finisher_(finisher),
        collector_(collector) {}

  // The report is untrusted, and may be a repeat or out of date.
  void apply(const std::string& executor, Report report);
  // For an attempt that is no job's present one. It must not run, and nobody waits for its result.
  void dismiss(const std::string& executor, const AttemptKey& key, Phase phase);

 private:
  void advance(const Job& job, Execution execution);
  void takeBack(const Job& job, const Report& report);
  void holdIfOutOfRetries(Job& job, const Verdict& refusal);

  // These record what placement is to learn from an attempt.
  void learnFromProgress(const Job& job, const Execution& execution);
  void noteSight(const Job& job, FolderVisibility sight);
  void backOff(const Job& job, Verdict verdict, std::uint64_t capacityGeneration);
  [[nodiscard]] std::optional<Verdict> whyNotSendBack(const Job& job) const;

  const Context& context_;
  Turn& turn_;
  const Ledger& ledger_;
  SchedulingTables& tables_;
  MessageRouter& router_;
  JobTable& jobs_;
  Dispatcher& dispatcher_;
  JobFinisher& finisher_;
  ResultCollector& collector_;
};

}  // namespace ferry
