#include "cluster_adapter/output/delivery.h"

#include <fmt/core.h>

#include <sys/statvfs.h>
#include <unistd.h>
#include <algorithm>
#include <list>
#include <system_error>

#include "cluster_adapter/output/report.h"
#include "cluster_adapter/spool/attempt_folder.h"
#include "cluster_adapter/spool/output_target.h"
#include "schema/logic/retry_rules.h"

namespace ferry {
namespace {

// Relative paths start from -cwd. Where that is missing or is the executor's own, the origin must
// not make it, so they start from the submission folder.
std::string folderOfOutput(const EndedRun& job) {
  std::string workDir = wantedWorkDir(job.placement.key, job.spec, job.details);
  const bool made =
      createsWorkDir(job.details) && !runsInExecutorsFolder(job.details, job.placement.mobility);
  return job.details.workDir.empty() || made || leadsToFolder(workDir) ? workDir
                                                                       : job.details.submitDir;
}

// With -N the report is mailed instead. A run that will be retried gets no report, since programs
// take one to mean that the job has ended. Slurm writes none at all.
bool writesReport(const EndedRun& job) {
  return !job.details.mail.atEnd && !job.details.slurm &&
         !callsForRetry(job.details, job.placement.execution.result.value_or(RunResult{}));
}

// As in LSF, a folder gets files named after the job.
std::string outputFilePath(const EndedRun& job, const OutputFile& file, Part part) {
  const AttemptKey& key = job.placement.key;
  std::string path = resolveJobFile(file.path, key, folderOfOutput(job), job.details.home,
                                    hostInPaths(job.placement));
  if (!path.ends_with('/') && !leadsToFolder(path)) return path;
  const std::string index = key.index == 0 ? "" : fmt::format(".{}", key.index);
  return pathIn(path,
                fmt::format("{}{}.{}", key.id.value, index, part == Part::Output ? "out" : "err"));
}

// Few programs check that their printing succeeds, so a job's own writes may have failed unnoticed.
bool isOnFullDisk(const std::string& path) {
  struct statvfs disk{};
  return ::statvfs(path.c_str(), &disk) == 0 && disk.f_blocks > 0 &&
         (::geteuid() == 0 ? disk.f_bfree : disk.f_bavail) == 0;
}

bool wasWrittenDirectly(const EndedRun& job) {
  const std::optional<RunStart>& start = job.placement.execution.start;
  return job.details.directOutput && start && start->directOutput;
}

class OutputDelivery {
 public:
  OutputDelivery(const EndedRun& job, std::string_view script, const std::string& folder,
                 const ReturnedLinks& links, OnFailure onFailure)
      : job_(job),
        folder_(folder),
        links_(links),
        onFailure_(onFailure),
        umask_(job.details.umask & ACCESSPERMS) {
    for (const OutputPath& file : outputPathsOf(job)) add(file, script);
  }

  std::string deliver(const Heartbeat& heartbeat) {
    forEach([](OutputTarget& target) { target.open(); });
    lockAll(heartbeat);
    forEach([&](OutputTarget& target) { target.write(heartbeat); });
    // While the files are locked, nothing can have followed what was written.
    if (abandoned()) {
      std::for_each(targets_.rbegin(), targets_.rend(), [](auto& target) { target.takeBack(); });
    }
    forEach([](OutputTarget& target) { target.commit(); });
    return problems_;
  }

  void withdraw(const Heartbeat& heartbeat) {
    targets_.reverse();
    forEach([&](OutputTarget& target) {
      if (!target.begun()) return;
      target.open();
      target.lock(heartbeat);
      target.takeBackEarlier(heartbeat);
    });
  }

 private:
  [[nodiscard]] bool abandoned() const {
    return onFailure_ == OnFailure::Stop && !problems_.empty();
  }

  // A repeated delivery must write the same text, even if the copies of -f had another outcome this
  // time. So the first delivery saves its text in a note, which is synced with the note of its
  // offset.
  [[nodiscard]] std::string settledReportOfCopies() const try {
    if (std::ranges::none_of(job_.details.copies, &FileCopy::after)) return "";
    constexpr std::size_t kMostBytes = 480;  // Within what a note holds.
    std::string text = reportOfCopies(job_);
    if (text.size() > kMostBytes) text = text.substr(0, kMostBytes) + "... (see bjobs -l)\n\n";
    const std::string note = pathIn(folder_, "copies.report");
    makeNote(note, "=" + text);  // A note cannot be empty.
    return readNote(note).value_or("").erase(0, 1);
  } catch (const std::system_error&) {
    return "";  // An append needs a note too, so no earlier one can have begun.
  }

  // The report precedes the output, unless that is in the file already.
  [[nodiscard]] OutputText textOf(Part part, std::string_view script) const {
    OutputText text{.body = openSpooled(outputPath(folder_, part))};
    if (part != Part::Output || !writesReport(job_)) return text;
    if (wasWrittenDirectly(job_)) {
      text.tail = reportAfterOutput(job_, script);
    } else {
      text.head = reportHead(job_, script);
    }
    if (separatesError(job_.details))
      text.tail += reportTail(outputFilePath(job_, job_.details.error, Part::Error));
    text.tail += settledReportOfCopies();
    return text;
  }

  void add(const OutputPath& file, std::string_view script) try {
    OutputText text = textOf(file.part, script);
    const bool direct = wasWrittenDirectly(job_);
    if (direct && isOnFullDisk(file.path))
      return noteProblem(file.path, "its disk is full, so the end of the output may be missing");
    // The job may have moved or removed a file that it wrote itself, and that is left as it is.
    if (direct && text.tail.empty()) return;
    OutputTarget target(file.path, file.overwrite && !direct, std::move(text),
                        outputPath(folder_, file.part));
    if (target.committed()) return;
    if (const std::string refusal = links_.refusalOf(file.path); !refusal.empty())
      return noteProblem(file.path, refusal);
    makeFolderForOutput(job_, file.path);
    targets_.push_back(std::move(target));
  } catch (const std::system_error& error) {
    noteProblem(file.path, error);
  }

  // Every delivery locks in the same order, so that two never wait for each other.
  void lockAll(const Heartbeat& heartbeat) {
    if (abandoned() || targets_.empty()) return;
    OutputTarget* first = &targets_.front();
    OutputTarget* last = &targets_.back();
    if (first != last && first->identity() == last->identity()) last->appendOnly();
    if (last->identity() < first->identity()) std::swap(first, last);
    first->lock(heartbeat);
    last->lock(heartbeat);
  }

  // A target that fails takes no further part.
  void forEach(const std::function<void(OutputTarget&)>& step) {
    for (auto target = targets_.begin(); target != targets_.end() && !abandoned();) {
      try {
        step(*target);
        ++target;
      } catch (const std::system_error& error) {
        noteProblem(target->path(), error);
        target->takeBack();
        target = targets_.erase(target);
      }
    }
  }

  void noteProblem(const std::string& path, const std::system_error& error) {
    const int code = error.code().value();
    std::string cause = error.code().message();
    if (code == ENXIO) cause = "nothing is reading from it";
    if (code == EINTR) cause = "an earlier delivery to it was cut short";
    noteProblem(path, cause);
  }

  void noteProblem(const std::string& path, const std::string& cause) {
    problems_ += fmt::format("{}{}: {}", problems_.empty() ? "" : "; ", path, cause);
  }

  const EndedRun& job_;
  const std::string& folder_;
  const ReturnedLinks& links_;
  OnFailure onFailure_;
  UmaskScope umask_;
  std::list<OutputTarget> targets_;
  std::string problems_;
};

}  // namespace

bool separatesError(const JobDetails& details) {
  const std::string& error = details.error.path;
  return !error.empty() && (error != details.output.path || error.ends_with('/'));
}

std::vector<OutputPath> outputPathsOf(const EndedRun& job) {
  std::vector<OutputPath> paths;
  const auto add = [&](const OutputFile& file, Part part) {
    if (!file.path.empty() && file.path != kNullDevice)
      paths.push_back({part, outputFilePath(job, file, part), file.overwrite});
  };
  add(job.details.output, Part::Output);
  if (separatesError(job.details)) add(job.details.error, Part::Error);
  return paths;
}

// If the submission folder or the working folder has been deleted, it is not made again, since
// later jobs would then run in an empty one.
void makeFolderForOutput(const EndedRun& job, const std::string& path) {
  if (leadsToFolder(parentOf(path))) return;
  const JobDetails& details = job.details;
  const auto requireIfAbove = [&](const std::string& folder) {
    if (path.starts_with(pathIn(folder, ""))) checked(::access(folder.c_str(), F_OK), folder);
  };
  requireIfAbove(details.submitDir);
  if (!createsWorkDir(details) && !runsInExecutorsFolder(details, job.placement.mobility))
    requireIfAbove(wantedWorkDir(job.placement.key, job.spec, details));
  makeFolders(parentOf(path), ACCESSPERMS);
}

std::string deliverOutput(const EndedRun& job, std::string_view script, const std::string& folder,
                          const ReturnedLinks& links, OnFailure onFailure,
                          const Heartbeat& heartbeat) {
  return OutputDelivery(job, script, folder, links, onFailure).deliver(heartbeat);
}

void withdrawOutput(const EndedRun& job, std::string_view script, const std::string& folder,
                    const ReturnedLinks& links, const Heartbeat& heartbeat) {
  OutputDelivery(job, script, folder, links, OnFailure::WriteTheRest).withdraw(heartbeat);
}

}  // namespace ferry
