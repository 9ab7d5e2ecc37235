#include "gateway/core/origin/owed_results.h"

#include "schema/logic/file_copies.h"

namespace ferry {

bool leavesOutput(const JobDetails& details, const Execution& execution) {
  const RunResult result = execution.result.value_or(RunResult{});
  // A lost attempt has no result to say how much it wrote, but what it wrote may be there.
  const bool wrote =
      result.outputBytes + result.errorBytes > 0 || (!result.hasExitCode && execution.start);
  return !result.delivered &&
         (wrote || !details.output.path.empty() || !details.error.path.empty());
}

std::optional<ReturnedFile> leftCopy(const JobDetails& details, const Execution& execution,
                                     std::size_t copy) {
  const std::optional<RunResult>& result = execution.result;
  if (!details.copies.at(copy).after || !execution.start || !result || !returnsFiles(*result)) {
    return std::nullopt;
  }
  if (copy >= result->returned.size()) {
    return ReturnedFile{.problem = "the job's runner did not gather it"};
  }
  const ReturnedFile& file = result->returned[copy];
  return file.problem.empty() && file.mode == 0 ? std::nullopt : std::optional(file);
}

bool leavesAnything(const JobDetails& details, const Execution& execution) {
  for (std::size_t copy = 0; copy < details.copies.size(); ++copy) {
    if (leftCopy(details, execution, copy)) return true;
  }
  return leavesOutput(details, execution);
}

RunResult afterDelivery(RunResult result, const KeptOutput& kept, const Placement& placement) {
  if (result.reason != EndReason::None) return result;
  const std::optional<RunStart>& start = placement.execution.start;
  if (!kept.problem.empty()) {
    result.message = "its output was not written";
  } else if (!kept.changesProblem.empty()) {
    result.message = "not all of its changes were applied to the workspace: " + kept.changesProblem;
  } else if (!kept.copyProblem.empty()) {
    result.message = "a file of -f was not copied back";
  } else if (!kept.leftoversProblem.empty()) {
    result.message = "the files that it left did not come home";
  } else if (!kept.leftoversFolder.empty() && placement.mobility == Mobility::Portable) {
    result.message = "it named no result with -f, so its files are in " + kept.leftoversFolder;
  } else if (start && start->scratch && placement.mobility == Mobility::Bound) {
    // Only a runner of revision 1 does this.
    result.message = "it ran without its folder";
  } else {
    return result;
  }
  result.reason = EndReason::Data;
  return result;
}

}  // namespace ferry
