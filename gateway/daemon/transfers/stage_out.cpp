#include "gateway/daemon/transfers/stage_out.h"

#include <fmt/core.h>

#include <utility>

#include "cluster_adapter/spool_layout.h"
#include "gateway/core/origin/owed_results.h"
#include "platform/files/file_set.h"
#include "schema/bounds.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/retry_rules.h"

namespace ferry {
namespace {

std::string destinationOf(const Collection& collection) {
  const AttemptKey& key = collection.source.key;
  const EndedRun& run = collection.run;
  for (std::uint32_t copy = 0; copy < run.details.copies.size(); ++copy) {
    if (leftCopy(run.details, run.placement.execution, copy))
      return pathAtOrigin(key, run.spec, run.details, {Part::CopyBack, copy});
  }
  if (collection.withChanges) return run.details.workspace.root + '/';
  return collection.withLeftovers ? run.details.submitDir + '/'
                                  : outputPlace(key, run.spec, run.details);
}

class StageOut final : public TransferTask {
 public:
  StageOut(Parts parts, Collection collection)
      : TransferTask(parts), collection_(std::move(collection)) {}

  [[nodiscard]] std::string_view destination() const override { return destination_; }

 private:
  void plan() override {
    const Execution& execution = job_.placement.execution;
    const bool hasOutput = leavesOutput(job_.details, execution);
    if (hasOutput) {
      add([this] { fetchOutput(Part::Output); });
      add([this] { fetchOutput(Part::Error); });
    }
    for (std::uint32_t copy = 0; copy < job_.details.copies.size(); ++copy) {
      const std::optional<ReturnedFile> file = leftCopy(job_.details, execution, copy);
      if (file && awaitsFetching(*file)) {
        add([this, copy] { fetchCopy(copy); });
        add([this, copy] { returnCopy(copy); });
      } else if (file) {
        noteCopyProblem(copy,
                        fmt::format("at cluster <{}>: {}", job_.placement.cluster, file->problem));
      }
    }
    if (collection_.withChanges) {
      add([this] { fetchChanges(); });
      add([this] { applyChanges(); });
    }
    if (collection_.withLeftovers) {
      add([this] { fetchLeftovers(); });
      add([this] { returnLeftovers(); });
    }
    // The output is delivered last, since scripts take the job's report in it as the sign that all
    // results have arrived.
    if (hasOutput) add([this] { deliverOutput(); });
  }
  bool isWanted() override { return parts().core->isCollecting(key_); }
  void report() override { parts().core->collected(key_, outcome_); }

  void tellProgress(Copied copied) override { parts().core.batched().noteCollecting(key_, copied); }

  [[nodiscard]] CacheRequest requestFor(Piece piece) const {
    if (piece.part != Part::CopyBack && piece.part != Part::Changes) return {.piece = piece};
    return {{key_.origin, collection_.owner.name},
            piece,
            pathAtOrigin(key_, job_.spec, job_.details, piece)};
  }

  [[nodiscard]] FileFetch::Plan planFor(Piece piece) const {
    FileFetch::Plan plan{collection_.source, collection_.owner, requestFor(piece)};
    for (const Piece input : inputsOf(key_, job_.spec, job_.details, job_.placement.mobility)) {
      if (piece.isUserFile() && !input.isFolder())
        plan.inputs.push_back(pathAtOrigin(key_, job_.spec, job_.details, input));
    }
    return plan;
  }

  void fetchOutput(Part part) {
    const RunResult result = job_.placement.execution.result.value_or(RunResult{});
    const std::uint64_t bytes = part == Part::Output ? result.outputBytes : result.errorBytes;
    if (outcome_.leftAtExecutor || (result.hasExitCode && bytes == 0)) return next();
    // The size is unknown if the attempt was lost, since no runner reported it.
    FileFetch::Plan plan = planFor({part});
    if (bytes > 0) plan.size = bytes;
    fetch(std::move(plan), [this](const Fetched& pulled) {
      if (pulled.problem.empty()) return;
      outcome_.kept.problem =
          fmt::format("the output could not be copied ({}); {}", pulled.problem, leaveAtExecutor());
    });
  }

  void deliverOutput() {
    if (!outcome_.kept.problem.empty()) return next();
    const ContentRef& script = job_.spec.script;
    const ClusterDriver::Done done = [this](const FileOutcome& delivered) {
      if (repeats(delivered)) return;
      outcome_.kept.folder = delivered.folder;
      outcome_.kept.problem = delivered.problem;
      next();
    };
    EndedRun reported = reported_;
    std::optional<RunResult>& result = reported.placement.execution.result;
    if (result && !callsForRetry(job_.details, *result))
      result = afterDelivery(*result, outcome_.kept, job_.placement);
    noteWriting();
    parts().driver.deliver(
        collection_.owner, std::move(reported), done,
        script.bytes == 0 ? "" : parts().archive.findContent(script.hash).value_or(""));
  }

  void fetchCopy(std::uint32_t copy) {
    fetch(planFor({Part::CopyBack, copy}), [this, copy](const Fetched& pulled) {
      fetched_ = pulled.problem.empty();
      if (!fetched_)
        noteCopyProblem(copy, fmt::format("({}); {}", pulled.problem, leaveAtExecutor()));
    });
  }

  void returnCopy(std::uint32_t copy) {
    if (!fetched_) return next();
    const FileCopy& asked = job_.details.copies[copy];
    const bool isInOutputDir =
        !job_.details.outputDir.empty() &&
        asked.local.starts_with(outputDirPattern(job_.spec, job_.details) + '/');
    ReturnFile request{.copy = copy,
                       .path = localPath(copy),
                       .sourceName = resolveJobFile(asked.remote, key_, "", ""),
                       .append = asked.append,
                       // Run at its origin, the job would have created the folders of this path
                       // itself, and its runner that of -outdir.
                       .makesFolders = asked.local == asked.remote || isInOutputDir,
                       .umask = job_.details.umask,
                       .folder = folderForResult(key_, job_.spec, job_.details, copy),
                       .patternDepth = patternDepthOf(asked.remote)};
    noteWriting();
    parts().driver.transfer(
        collection_.owner, key_, std::move(request), [this, copy](const FileOutcome& returned) {
          if (repeats(returned)) return;
          // If the output stayed at the executor, the folder is not recorded, since users would be
          // told that the output is kept there.
          if (outcome_.kept.problem.empty()) outcome_.kept.folder = returned.folder;
          if (!returned.problem.empty() && S_ISDIR(returned.file.mode)) {
            noteCopyProblem(copy, fmt::format("({})", returned.problem));
          } else if (!returned.problem.empty()) {
            noteCopyProblem(copy,
                            fmt::format("({}); it is kept as {}", returned.problem,
                                        spooledPath(returned.folder, {Part::CopyBack, copy})));
          }
          next();
        });
  }

  void fetchChanges() {
    fetch(planFor({Part::Changes}), [this](const Fetched& fetched) {
      if (!fetched.problem.empty())
        outcome_.kept.changesProblem =
            fmt::format("they could not be copied ({}); {}", fetched.problem, leaveAtExecutor());
    });
  }

  void applyChanges() {
    if (!outcome_.kept.changesProblem.empty()) return next();
    const RunResult result = job_.placement.execution.result.value_or(RunResult{});
    const ContentRef& script = job_.spec.script;
    CacheRequest request = requestFor({Part::Changes});
    request.step =
        ApplyChanges{script.bytes == 0 ? job_.details.command
                                       : parts().archive.findContent(script.hash).value_or(""),
                     wantedWorkDir(key_, job_.spec, job_.details),
                     result.reason == EndReason::Data || !result.hasExitCode};
    noteWriting();
    parts().driver.transfer(
        collection_.owner, key_, std::move(request), [this](const FileOutcome& applied) {
          if (repeats(applied)) return;
          if (outcome_.kept.problem.empty()) outcome_.kept.folder = applied.folder;
          outcome_.kept.changesProblem = applied.problem;
          // A helper that has failed may have applied only some of them.
          if (!applied.problem.empty() && !S_ISDIR(applied.file.mode))
            outcome_.kept.changesProblem +=
                "; the job's files are kept in " + spooledPath(applied.folder, {Part::Changes});
          next();
        });
  }

  void fetchLeftovers() {
    if (job_.placement.execution.result->keptUntil == WallTime()) {
      outcome_.kept.leftoversProblem = "the release that ran the job cannot send them";
      return next();
    }
    fetch(planFor({Part::Leftovers}),
          [this](const Fetched& pulled) { outcome_.kept.leftoversProblem = pulled.problem; });
  }

  void returnLeftovers() {
    if (!outcome_.kept.leftoversProblem.empty()) return next();
    const std::string folder = pathIn(job_.details.submitDir, leftoversName(key_.id, key_.index));
    noteWriting();
    parts().driver.transfer(collection_.owner, key_, ReturnLeftovers{folder, job_.details.umask},
                            [this, folder](const FileOutcome& returned) {
                              if (repeats(returned)) return;
                              if (returned.problem.empty()) {
                                outcome_.kept.leftoversFolder = folder;
                              } else {
                                outcome_.kept.leftoversProblem = fmt::format(
                                    "{} could not be made: {}", folder, returned.problem);
                              }
                              next();
                            });
  }

  std::string leaveAtExecutor() {
    outcome_.leftAtExecutor = true;
    return fmt::format("what there is of it stays in the spool of cluster <{}>, in {}",
                       job_.placement.cluster, attemptName(key_));
  }

  void noteCopyProblem(std::uint32_t copy, const std::string& problem) {
    if (std::optional<RunResult>& result = reported_.placement.execution.result) {
      result->returned.resize(job_.details.copies.size());
      result->returned[copy].problem = problem;
    }
    std::string& all = outcome_.kept.copyProblem;
    if (all.size() < bounds::kTextBytes) {
      all += fmt::format("{}{} to {} {}", all.empty() ? "" : "; ", job_.details.copies[copy].remote,
                         localPath(copy), problem);
    } else if (!std::exchange(omitsProblems_, true)) {
      all += "; and more";
    }
  }

  [[nodiscard]] std::string localPath(std::uint32_t copy) const {
    return pathAtOrigin(key_, job_.spec, job_.details, {Part::CopyBack, copy});
  }

  const Collection collection_;
  const EndedRun& job_ = collection_.run;
  const AttemptKey& key_ = collection_.source.key;
  const std::string destination_ = destinationOf(collection_);
  EndedRun reported_ = job_;  // The job for its report, with the failures to copy files back added.
  Collected outcome_{.filesSkipped = collection_.skipsFiles};
  bool fetched_ = false;        // Whether the latest fetchCopy() succeeded.
  bool omitsProblems_ = false;  // The list of failures to copy back has reached its bound.
};

}  // namespace

std::unique_ptr<TransferTask> makeStageOut(TransferTask::Parts parts, Collection collection) {
  return std::make_unique<StageOut>(parts, std::move(collection));
}

}  // namespace ferry
