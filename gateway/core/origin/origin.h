// The parts that look after this cluster's own jobs, from submission to the history. Each uses only
// those above it.
#pragma once

#include "gateway/core/origin/job_controller.h"
#include "gateway/core/origin/job_intake.h"
#include "gateway/core/origin/origin_reconciler.h"

namespace ferry {

struct Origin {
  Origin(const Context& context, Turn& turn, Ledger& ledger, SchedulingTables& tables,
         MessageRouter& router, const Quarantine& quarantine, const ReceivedJobs& received)
      : jobs(context, ledger, tables, quarantine),
        sets(ledger),
        gates(context, ledger, jobs, received, sets),
        intake(context, ledger, tables, jobs, gates),
        dispatcher(context, ledger, tables, router, jobs),
        finisher(context, turn, ledger, tables, router, jobs),
        controller(context, ledger, jobs, gates, dispatcher, finisher),
        collector(context, turn, ledger, router, jobs, finisher),
        reports(context, turn, ledger, tables, router, jobs, dispatcher, finisher, collector),
        reconciler(context, turn, ledger, tables, router, jobs, dispatcher, reports) {}

  JobTable jobs;
  JobSets sets;
  GateMaker gates;
  JobIntake intake;
  Dispatcher dispatcher;
  JobFinisher finisher;
  JobController controller;
  ResultCollector collector;
  ReportHandler reports;
  OriginReconciler reconciler;
};

}  // namespace ferry
