#include "gateway/reports/job_description.h"

#include <fmt/core.h>

#include "gateway/reports/display.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_hosts.h"
#include "gateway/reports/job_use.h"
#include "gateway/reports/limit_blocks.h"
#include "gateway/reports/run_setup_text.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/logic/abilities.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/process_limits.h"
#include "schema/logic/signal_reach.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

using Lines = std::vector<std::string>;

class Description {
 public:
  Description(bool wrapped, bool withYear) : wrapped_(wrapped), withYear_(withYear) {}

  void line(std::string_view text) {
    text_ += wrapped_ ? wrapLine(text, eventIndent(withYear_)) : printable(text) + '\n';
  }

  void event(WallTime time, std::string_view text, char end = ';') {
    line(fmt::format("{}: {}{}", longTime(time, withYear_), text, end));
  }

  // An event whose later sentences each have a line of their own, unless lines are not wrapped.
  void event(WallTime time, const Lines& sentences) {
    const std::string gap = wrapped_ ? '\n' + std::string(eventIndent(withYear_), ' ') : " ";
    text_ += fmt::format("{}: {}\n", longTime(time, withYear_), syntax::join(sentences, gap));
  }

  // Adds a titled block, unless it has no lines. It is never wrapped, so that a path can be copied.
  void block(std::string_view title, const Lines& lines) {
    if (lines.empty()) return;
    text_ += fmt::format("\n {}\n", title);
    for (const std::string& text : lines) text_ += fmt::format(" {}\n", printable(text));
  }

  void thresholds() { text_ += fmt::format("\n SCHEDULING PARAMETERS:\n{}", kLoadThresholds); }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  bool wrapped_;
  bool withYear_;
  std::string text_ = "\n";
};

// Returns `, Label <value>`, or an empty text if there is no value.
std::string item(std::string_view label, std::string_view value) {
  return value.empty() ? "" : fmt::format(", {} <{}>", label, value);
}

std::string interactionText(Interaction interaction) {
  if (interaction == Interaction::None) return "";
  return interaction == Interaction::Streams ? ", Interactive mode"
                                             : ", Interactive pseudo-terminal mode";
}

std::string headline(const JobView& job, bool withState) {
  const JobClass& jobClass = *job.spec.jobClass;
  std::string text = fmt::format("Job <{}>", toString(job.ref));
  if (job.spec.named || job.array) text += item("Job Name", jobName(job));
  text += item("User", jobClass.user) + item("Project", jobClass.project) +
          item("Application", jobClass.application) + item("User Group", jobClass.userGroup) +
          item("Job Group", jobClass.jobGroup);
  if (job.details) text += item("Mail", job.details->mail.address);
  if (withState) text += item("Status", stateName(job.state)) + item("Queue", jobClass.queue);
  if (job.details) text += interactionText(job.details->interaction);
  if (jobClass.priority > 0) text += item("Job Priority", std::to_string(jobClass.priority));
  return text + item("Command", job.details ? job.details->command : "-") +
         item("Job Description", hintOf(job, "Jd"));
}

std::string shownFolder(const JobDetails& details) {
  const bool atHome =
      details.home.size() > 1 && (details.submitDir + '/').starts_with(details.home + '/');
  return atHome ? "$HOME" + details.submitDir.substr(details.home.size()) : details.submitDir;
}

std::string fileItem(const std::string& label, const OutputFile& file) {
  return item(file.overwrite ? label + " (overwrite)" : label, file.path);
}

std::string clusterWords(const JobClass& jobClass) {
  Lines words;
  for (const ClusterChoice& choice : jobClass.clusters) {
    words.push_back(fmt::format("{}{}", choice.excluded ? "~" : "", choice.cluster));
    if (choice.preference > 0) words.back() += fmt::format("+{}", choice.preference);
  }
  return syntax::join(words, " ");
}

std::string copiesText(const JobDetails& details) {
  std::string text;
  for (const FileCopy& copy : details.copies) {
    text += fmt::format(R"( "{} {}{}{} {}")", copy.local, copy.before ? ">" : "",
                        copy.after ? "<" : "", copy.append ? "<" : "", copy.remote);
  }
  return text.empty() ? "" : ", Copy Files" + text;
}

std::string tasksText(const JobClass& jobClass) {
  const Requirement& requirement = jobClass.requirement;
  const std::uint64_t tasks = tasksIn(requirement, jobClass.tasks);
  if (requirement.fillsHosts) return fmt::format(", {} Whole Host(s)", tasks);
  const std::string slots = requirement.slotsPerTask > 1
                                ? fmt::format(", {} Slot(s) per Task", requirement.slotsPerTask)
                                : "";
  if (jobClass.maxTasks > jobClass.tasks)
    return fmt::format(", {}-{} Task(s){}", tasks, tasksIn(requirement, jobClass.maxTasks), slots);
  return (tasks > 1 ? fmt::format(", {} Task(s)", tasks) : "") + slots;
}

std::string mailText(const MailOptions& mail) {
  Lines moments;
  if (mail.atStart) moments.emplace_back("begins");
  if (mail.atEnd || mail.ifExited) moments.emplace_back(mail.atEnd ? "ends" : "exits");
  return moments.empty() ? "" : ", Notify when job " + syntax::join(moments, "/");
}

// Formats the rule as `bsub -Q` takes it.
std::string requeueWords(const RequeueRule& rule) {
  Lines words;
  if (rule.all) words.emplace_back("all");
  for (const std::int32_t code : rule.codes)
    words.push_back(fmt::format("{}{}", rule.all ? "~" : "", code));
  for (const std::int32_t code : rule.elsewhere) words.push_back(fmt::format("EXCLUDE({})", code));
  return syntax::join(words, " ");
}

std::string workflowText(const JobDetails& details) {
  return mailText(details.mail) + item("Dependency Condition", details.dependency) +
         (details.killsOrphan ? ", Immediate Orphan Termination" : "") +
         item("Specified Start Time", timeAhead(details.begin)) +
         item("Pre-execute Command", details.preExec) +
         item("Post-execute Command", details.postExec) + item("Login Shell", details.loginShell) +
         item("Requeue Exit Values", requeueWords(details.requeue)) +
         item("Output Directory", details.outputDir) + warningText(details.setup.warning);
}

std::string submissionText(const JobView& job, bool withQueue) {
  const JobClass& jobClass = *job.spec.jobClass;
  std::string text = fmt::format("Submitted from host <{}>{}", fromHost(job),
                                 job.submittedHeld ? " with hold" : "");
  if (withQueue) text += item("to Queue", jobClass.queue);
  if (const auto& details = job.details) {
    text += item("CWD", shownFolder(*details)) + item("Specified CWD", details->workDir) +
            item("Input File", details->input) + fileItem("Output File", details->output) +
            fileItem("Error File", details->error) + copiesText(*details) + workflowText(*details);
  }
  const Requirement& requirement = jobClass.requirement;
  if (requirement.exclusive) text += ", Exclusive Execution";
  text += tasksText(jobClass);
  text += item("Reservation", jobClass.reservation);
  if (job.spec.rerunnable) text += ", Re-runnable";
  if (job.details) text += item("Requested Resources", job.details->requestedResources);
  return text + item("Requested GPU", gpuText(requirement.gpu)) +
         item("Specified Hosts",
              syntax::join(syntax::splitWords(hostChoicesText(requirement.hosts)), ">, <")) +
         item("Specified Clusters", clusterWords(jobClass));
}

std::string allocationText(const JobView& job, HostForm form) {
  return fmt::format("{0} Task(s) on Host(s) <{1}>, Allocated {2} Slot(s) on Host(s) <{1}>",
                     tasksIn(job.spec.jobClass->requirement, startedTasks(job)),
                     syntax::join(execHostWords(job, form), "> <"), startedTasks(job));
}

std::string foldersText(const RunStart& start) {
  return item("Execution Home", start.home) + item("Execution CWD", start.workDir);
}

// Other users do not see the folders.
std::string runningText(const RunStart& start) {
  return fmt::format("Running with execution home <{}>{}, Execution Pid <{}>", orDash(start.home),
                     item("Execution CWD", start.workDir), start.pid);
}

void addEnd(Description& description, const JobView& job, char end) {
  if (!job.result) return;
  const RunResult& result = *job.result;
  std::string text = outcomeText(result);
  if (startOf(job) != nullptr) {
    text += fmt::format(". The CPU time used is {:.1f} seconds",
                        std::chrono::duration<double>(result.cpuTime).count());
  }
  description.event(result.time, text, end);
  if (job.state == JobState::Done) return;
  description.event(result.time, "Completed <exit>" + endReasonSuffix(result), end);
}

void addLiveUse(Description& description, const JobView& job) {
  if (!job.use) return;
  const LiveUse& use = job.use->latest;
  const RunStart* start = startOf(job);
  description.event(
      use.measured,
      Lines{job.use->stale ? "Resource usage collected (stale)." : "Resource usage collected.",
            fmt::format("The CPU time used is {} seconds.",
                        std::chrono::round<Seconds>(use.cpuTime).count()),
            fmt::format("MEM: {};  PROCESSES: {};", memorySize(use.memoryBytes), use.processes),
            fmt::format("PIDs: {};", start == nullptr ? "-" : std::to_string(start->pid))});
}

Lines waitingLines(const JobView& job) {
  Lines lines;
  for (const Verdict& verdict : reasonsToWait(job)) {
    const VerdictWords words = wordsOf(verdict);
    Lines parts{verdict.cluster, detailOf(verdict)};
    if (verdict.plannedStart != WallTime())
      parts.push_back("planned to start at " + timeAhead(verdict.plannedStart));
    std::erase(parts, "");
    lines.push_back(words.reason + (parts.empty() ? "" : " (" + syntax::join(parts, ": ") + ')'));
  }
  if (lines.empty()) lines = pendingReasons(job);
  for (std::string& line : lines) line += ';';
  return lines;
}

void addLimits(Description& description, const JobView& job) {
  using Minutes = std::chrono::duration<double, std::ratio<60>>;
  const RunLimits& limits = job.spec.jobClass->limits;
  if (limits.cpuTime != Seconds()) {
    const int decimals = limits.cpuTime % Seconds(6) == Seconds() ? 1 : 2;
    description.block("CPULIMIT",
                      {fmt::format("{:.{}f} min", Minutes(limits.cpuTime).count(), decimals)});
  }
  if (job.spec.runLimit != Seconds()) {
    description.block("RUNLIMIT", {fmt::format("{:.1f} min", Minutes(job.spec.runLimit).count())});
  }
  if (limits.memoryBytes > 0) {
    description.block("MEMLIMIT", {shortMemorySize(limits.memoryBytes) +
                                   (limits.memoryRule == MemoryRule::Hard ? "!" : "")});
  }
  if (!job.details) return;
  for (const ProcessLimit& limit : job.details->setup.limits)
    description.block(namesOf(limit.resource).key, {processLimitText(limit)});
}

// Ferry does not change a requirement at dispatch, so the effective one equals the combined one.
Lines requirementLines(const JobView& job, const std::string& combined) {
  if (combined.empty()) return {};
  return {"Combined: " + combined, "Effective: " + (startOf(job) == nullptr ? "-" : combined)};
}

void addLimitsAndUse(Description& description, const JobView& job) {
  addLimits(description, job);
  if (const std::uint64_t peak = peakMemoryOf(job); peak > 0) {
    const std::uint64_t average = averageMemoryOf(job);
    description.block("MEMORY USAGE:",
                      {fmt::format("MAX MEM: {};{}", memorySize(peak),
                                   average == 0 ? "" : "  AVG MEM: " + memorySize(average))});
  }
  description.block("EFFICIENCY:", efficiencyLines(job));
}

void addRequirementsAndNotes(Description& description, const JobView& job, TextStyle style) {
  const Requirement& requirement = job.spec.jobClass->requirement;
  description.block("RESOURCE REQUIREMENT DETAILS:",
                    requirementLines(job, requirementText(requirement, style)));
  description.block("GPU REQUIREMENT DETAILS:", requirementLines(job, gpuText(requirement.gpu)));
  description.block("NOTES:", jobNotes(job));
  Lines unused = job.details ? job.details->unusedOptions : Lines();
  if (job.spec.jobClass->priority > 0)
    std::erase_if(unused, [](const std::string& option) { return option.starts_with("-sp "); });
  if (!unused.empty())
    description.block("UNUSED OPTIONS:", {"Accepted and unused: " + syntax::join(unused, ", ")});
}

std::string requestText(std::string_view signal, const JobEvent& event) {
  return fmt::format("Signal <{}> requested by user or administrator <{}>", signal, event.text);
}

// Returns the Started event of the run that the job's placement describes, or null. For earlier
// runs the hosts are not kept, only the time.
const JobEvent* presentStart(const JobView& job) {
  const JobEvent* latest = nullptr;
  for (const JobEvent& event : job.events) {
    if (event.kind == EventKind::Started) latest = &event;
  }
  return startOf(job) == nullptr ? nullptr : latest;
}

std::string eventText(const JobView& job, const JobEvent& event,
                      HostForm form = HostForm::Counted) {
  switch (event.kind) {
    case EventKind::Forwarded:
      return fmt::format("Forwarded job to cluster <{}>", event.text);
    case EventKind::Returned:
      return fmt::format("Job returned by cluster <{}> before it started", event.text);
    case EventKind::Started:
      return &event == presentStart(job)
                 ? "Dispatched " + allocationText(job, form)
                 : fmt::format("Dispatched {} Task(s)", job.spec.jobClass->tasks);
    case EventKind::KillRequested:
      return requestText("KILL", event);
    case EventKind::StopRequested:
      return requestText("STOP", event);
    case EventKind::ResumeRequested:
      return requestText("CONT", event);
    case EventKind::SignalRequested:
      return requestText(syntax::signalName(withoutReach(event.signal)), event);
    case EventKind::Suspended:
      return "Suspended by " + (event.text.empty() ? "the user or administrator" : event.text);
    case EventKind::Resumed:
      return "Running";
    case EventKind::RequeueRequested:
      return requestText("REQUEUE", event);
    case EventKind::Requeued:
      return "Pending: Job has been requeued" + (event.text.empty() ? "" : " (" + event.text + ')');
    case EventKind::Modified:
      return fmt::format("Parameters of Job are changed by user or administrator <{}>", event.text);
    case EventKind::Switched:
      return fmt::format("Switched to queue <{}>", event.text);
    case EventKind::Moved:
      return fmt::format("Job moved in its queue by user or administrator <{}>", event.text);
    case EventKind::HeldAfterFailures:
      return fmt::format("Suspended after too many failed launches (the last at {})", event.text);
    case EventKind::Unset:
      break;
  }
  return "Unknown event";
}

}  // namespace

std::string describeJob(const JobView& job, bool wrapped, const DisplaySettings& display) {
  Description description(wrapped, display.withYear);
  description.line(headline(job, true));
  description.event(job.spec.submitted, submissionText(job, false));
  for (const JobEvent& event : job.events) {
    if (event.kind == EventKind::Requeued || event.kind == EventKind::HeldAfterFailures) {
      description.event(event.time, eventText(job, event));
    }
  }
  if (job.placement && !forwardCluster(job).empty()) {
    description.event(job.placement->time, fmt::format("Job <{}> forwarded to cluster <{}>",
                                                       toString(job.ref), job.placement->cluster));
  }
  if (const RunStart* start = startOf(job)) {
    description.event(start->time,
                      "Started " + allocationText(job, display.hostForm) + foldersText(*start));
  }
  addLiveUse(description, job);
  addEnd(description, job, '.');
  if (job.array) description.block("ELEMENTS:", {elementCounts(*job.array)});
  if (isWaiting(job)) description.block("PENDING REASONS:", waitingLines(job));
  if (!job.scores.empty()) description.block("PRIORITY:", {scoresText(job)});
  if (const std::string reason = suspendedReason(job); !reason.empty()) {
    description.block("SUSPENDING REASONS:", {reason + ';'});
  }
  addLimitsAndUse(description, job);
  description.thresholds();
  addRequirementsAndNotes(description, job, display.requirementStyle);
  return description.text();
}

std::string describeHistory(const JobView& job, bool wrapped, WallTime now,
                            const DisplaySettings& display) {
  Description description(wrapped, display.withYear);
  description.line(headline(job, false));
  description.event(job.spec.submitted, submissionText(job, true));
  const RunStart* start = startOf(job);
  for (const JobEvent& event : job.events) {
    description.event(event.time, eventText(job, event, display.hostForm));
    if (start != nullptr && &event == presentStart(job)) {
      description.event(event.time, fmt::format("Starting (Pid {})", start->pid));
      description.event(event.time, runningText(*start));
    }
  }
  addEnd(description, job, ';');
  addLimitsAndUse(description, job);
  addRequirementsAndNotes(description, job, display.requirementStyle);
  const Table table{
      {{"PEND", 8}, {"PSUSP", 8}, {"RUN", 8}, {"USUSP", 8}, {"SSUSP", 8}, {"UNKWN", 8}, {"TOTAL"}}};
  return fmt::format("{}\nSummary of time in seconds spent in various states by  {}\n  {}  {}",
                     description.text(),
                     longTime(job.result ? job.result->time : now, display.withYear),
                     table.header(), table.row(stateTimeCells(job, now)));
}

std::vector<Milestone> timelineOf(const JobView& job) {
  std::vector<Milestone> steps{
      {job.spec.submitted, printable(fmt::format("Submitted from host <{}>", fromHost(job)))}};
  for (const JobEvent& event : job.events)
    steps.push_back({event.time, printable(eventText(job, event))});
  if (job.result) steps.push_back({job.result->time, outcomeText(*job.result)});
  return steps;
}

std::string describeAccounted(const JobView& job, bool wrapped, const DisplaySettings& display) {
  Description description(wrapped, display.withYear);
  description.line(headline(job, true));
  description.event(job.spec.submitted, submissionText(job, false));
  if (const RunStart* start = startOf(job)) {
    description.event(start->time, "Dispatched " + allocationText(job, display.hostForm));
  }
  description.event(job.result->time,
                    fmt::format("Completed <{}>{}", job.state == JobState::Done ? "done" : "exit",
                                endReasonSuffix(*job.result)),
                    '.');
  return description.text();
}

std::vector<std::string> stateTimeCells(const JobView& job, WallTime now) {
  const StateTimes times = stateTimes(job, now);
  std::vector<std::string> cells;
  for (const Seconds time : {times.pending, times.held, times.running, times.suspended, Seconds(),
                             Seconds(), times.total}) {
    cells.push_back(std::to_string(time.count()));
  }
  return cells;
}

}  // namespace ferry
