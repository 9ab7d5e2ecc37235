// The origin's side of reconciling, which follows when its own store or an executor's was wiped or
// rewound. The executor lists the attempts that it holds. The origin matches each with a job,
// adopts those that its store has lost, and ends those that are out of date.
#pragma once

#include <map>
#include <set>

#include "gateway/core/origin/report_handler.h"

namespace ferry {

class OriginReconciler {
 public:
  OriginReconciler(const Context& context, Turn& turn, Ledger& ledger,
                   const SchedulingTables& tables, MessageRouter& router, JobTable& jobs,
                   Dispatcher& dispatcher, ReportHandler& reports)
      : context_(context),
        turn_(turn),
        ledger_(ledger),
        tables_(tables),
        router_(router),
        jobs_(jobs),
        dispatcher_(dispatcher),
        reports_(reports) {}

  // `highestIdSeen` is the highest of this cluster's ids that the executor has ever been sent.
  void begin(const std::string& executor, JobId highestIdSeen);
  void apply(const std::string& executor, Holding holding);
  // The executor's list is complete. It is asked to search its spool for the jobs that it left out.
  void end(const std::string& executor);

  // The same for an attempt that was found in this cluster's own spool and not in its store.
  // Returns whether that is now a job's present attempt.
  bool takeStray(const Holding& holding);

 private:
  // Null if the attempt is no job's present one, and cannot become that.
  const Job* jobForHolding(const std::string& executor, const Holding& holding);
  const Job* jobForToken(const Holding& holding);
  const Job& adopt(const Holding& holding);

  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  const SchedulingTables& tables_;
  MessageRouter& router_;
  JobTable& jobs_;
  Dispatcher& dispatcher_;
  ReportHandler& reports_;
  std::map<std::string, std::set<AttemptKey>> listed_;  // What each executor has listed so far.
};

}  // namespace ferry
