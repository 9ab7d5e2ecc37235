#include "gateway/core/executor/attempt_views.h"

#include "gateway/policy/placement/explanation.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

// The back end's figures go into the detail, since programs read digits in a reason as job ids.
Verdict queuedInBackend(std::string_view backend, const LaunchProgress& launch) {
  const std::string& whole = launch.backendReason;
  const std::string head = whole.substr(0, whole.find_first_of(",0123456789"));
  Verdict verdict = because(head.empty() ? Cause::InBackendQueue : Cause::InBackendQueueWithReason,
                            backend, head == whole ? "" : whole, head);
  verdict.plannedStart = launch.backendStart;
  return verdict;
}

}  // namespace

JobView viewOf(const Context& context, const AttemptEntry& entry) {
  const Attempt& attempt = entry.attempt;
  const std::optional<RunResult>& result = attempt.execution.result;
  JobView job{
      .ref = attempt.key.job(),
      .spec = attempt.spec,
      .details = *attempt.details,
      .state = result ? finalState(*result) : unfinishedState(attempt.execution, attempt.intent),
      .placement = Placement{attempt.key, context.cluster(), attempt.queue, attempt.received,
                             attempt.execution},
      .forwarded = true,
      .events = attempt.events,
      .result = result,
      .lastAttempt = attempt.key};
  job.spec.jobClass = entry.jobClass;
  return job;
}

Verdict whyWaiting(const Context& context, const SchedulingTables& tables,
                   const AttemptTable& attempts, const AttemptEntry& entry) {
  const Attempt& attempt = entry.attempt;
  if (entry.inBacklog) {
    Verdict verdict = explain(context.config(), *entry.jobClass,
                              routeHere(tables.placementInputs(), *entry.jobClass));
    if (const Plans::Plan* plan = tables.plans.find(entry.position))
      verdict.plannedStart = plan->hold.from;
    return verdict;
  }
  const auto here = [&](Verdict verdict) {
    return withPlace(std::move(verdict), context.cluster(), attempt.queue);
  };
  const std::string& problem = tables.capacity.local.backend().problem;
  if (attempts.mayStart(attempt) && !problem.empty())
    return here(because(Cause::BackendDown, problem));
  if (attempts.inBackendQueue().contains(attempt.key) && !entry.isStaging())
    return here(queuedInBackend(backendTitle(context.config()), entry.drive.launch));
  if (!attempts.mayStart(attempt)) return attempts.whyUntrusted(entry);
  if (!entry.isStaging()) return here(because(Cause::BeingStarted, entry.drive.lastProblem));
  Verdict copying = here(because(Cause::CopyingInputs));
  copying.inputs = entry.drive.inputs.copied;
  return copying;
}

}  // namespace ferry
