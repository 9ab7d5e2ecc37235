#include "tests/simulation/words.h"

#include "schema/logic/lsf_words.h"
#include "schema/logic/verdict_words.h"
#include "tests/simulation/timeline.h"

namespace ferry::sim {
namespace {

std::string nameOf(Phase phase) {
  constexpr std::array kNames{"Unset",     "Waiting", "Starting", "Running",
                              "Suspended", "Ended",   "Returned"};
  return kNames.at(static_cast<std::size_t>(phase));
}

std::string nameOf(Intent intent) {
  constexpr std::array kNames{"Run", "Stop", "Recall", "Kill", "Unchanged"};
  return kNames.at(static_cast<std::size_t>(intent));
}

}  // namespace

std::string stageOf(const Job& job, const std::string& ownCluster) {
  if (job.elements) return "array";
  if (job.gate) return "gated";
  if (!job.placement) return job.intent == Intent::Stop ? "held" : "pending";
  return nameOf(job.placement->execution.phase) +
         (job.placement->cluster == ownCluster ? "@home" : "@peer");
}

std::string stageOf(const Attempt& attempt) {
  return attempt.mayHaveRun ? "in-doubt" : nameOf(attempt.execution.phase);
}

std::string endingOf(const JobView& job) {
  const std::string reason = endReasonText(job.result.value());
  return reason.empty() ? std::string(stateName(job.state)) : reason.substr(0, reason.find(':'));
}

std::string describe(const Message& message, const std::string& sender) {
  return std::visit(
      Overloaded{[](const Forward& forward) {
                   return fmt::format("Forward {}{}{}", label(forward.key),
                                      forward.withdrawn ? ", withdrawn" : "",
                                      forward.mayHaveRun ? ", may have run" : "");
                 },
                 [](const Control& control) {
                   return fmt::format("Control {}: {}", label(control.key), nameOf(control.intent));
                 },
                 [](const Release& release) { return "Release " + label(release.key); },
                 [](const Report& report) {
                   const Execution& execution = report.execution;
                   return fmt::format("Report {}: {} {}", label(report.key),
                                      nameOf(execution.phase),
                                      execution.refusal ? wordsOf(*execution.refusal).reason : "");
                 },
                 [](const Holding& holding) {
                   return fmt::format("Holding {}: {}", label(holding.key),
                                      nameOf(holding.execution.phase));
                 },
                 [](const HoldingsEnd&) { return std::string("HoldingsEnd"); },
                 [&](const Inquiry& inquiry) {
                   return fmt::format("Inquiry about {} jobs of {}", inquiry.jobs.size(), sender);
                 },
                 [](const Reconciled&) { return std::string("Reconciled"); },
                 [](const UnknownKind&) { return std::string("UnknownKind"); }},
      message.body);
}

}  // namespace ferry::sim
