#include "gateway/commands/jobs/account_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "gateway/reports/display.h"
#include "gateway/reports/job_description.h"
#include "gateway/reports/job_facts.h"
#include "schema/bounds.h"
#include "schema/logic/run_use.h"

namespace ferry {
namespace {

double secondsIn(std::chrono::duration<double> duration) { return duration.count(); }

// One job's figures. The times are in seconds.
struct JobFigures {
  JobFigures(const JobView& job, const RunUse& use)
      : cpu(secondsIn(use.cpuTime)),
        wait(secondsIn(waitOf(job))),
        run(secondsIn(use.runTime)),
        turnaround(secondsIn(elapsed(job.spec.submitted, job.result->time))),
        memoryBytes(use.maxMemoryBytes) {}

  [[nodiscard]] double hogFactor() const { return turnaround > 0 ? cpu / turnaround : 0; }

  double cpu = 0;
  double wait = 0;
  double run = 0;
  double turnaround = 0;
  std::uint64_t memoryBytes = 0;
};

Table briefTable(AccountForm form) {
  return {{{"U/UID", 8, Overflow::KeepHead},
           {"QUEUE", 10, Overflow::KeepHead},
           {"SUBMIT_TIME", 12},
           numberColumn("CPU_T", 9),
           numberColumn("WAIT", 7),
           numberColumn("TURNAROUND", 10),
           {"FROM", 11, Overflow::KeepHead},
           {"EXEC_ON", 11, Overflow::KeepHead},
           {"JOB_NAME", 10, Overflow::KeepTail}},
          form == AccountForm::Wide};
}

std::string briefRow(const JobView& job, const JobFigures& usage, AccountForm form) {
  return briefTable(form).row({job.spec.jobClass->user, job.spec.jobClass->queue,
                               shortTime(job.spec.submitted), fmt::format("{:.2f}", usage.cpu),
                               fmt::format("{:.0f}", usage.wait),
                               fmt::format("{:.0f}", usage.turnaround), fromHost(job),
                               orDash(firstHost(job)), jobName(job)});
}

std::string longEntry(const JobView& job, const JobFigures& usage, AccountForm form,
                      const DisplaySettings& display) {
  const Table table{{numberColumn("CPU_T", 10), numberColumn("WAIT", 8),
                     numberColumn("TURNAROUND", 14), numberColumn("STATUS", 8),
                     numberColumn("HOG_FACTOR", 14), numberColumn("MEM", 6),
                     numberColumn("SWAP", 7)}};
  const std::uint64_t megabytes = (usage.memoryBytes + bounds::kMiB - 1) / bounds::kMiB;
  return describeAccounted(job, form == AccountForm::Long, display) +
         "\nAccounting information about this job:\n" + table.header() +
         table.row({fmt::format("{:.2f}", usage.cpu), fmt::format("{:.0f}", usage.wait),
                    fmt::format("{:.0f}", usage.turnaround),
                    job.state == JobState::Done ? "done" : "exit",
                    fmt::format("{:.4f}", usage.hogFactor()), fmt::format("{}M", megabytes), "-"}) +
         accountRule();
}

// Pads the value so that every figure ends in the same column, whatever its label.
std::string figure(std::string_view label, double value, int decimals) {
  constexpr std::size_t kWidth = 34;
  return fmt::format("{}: {:>{}.{}f}", label, value, kWidth - label.size(), decimals);
}

std::string pair(const std::string& left, const std::string& right) {
  return fmt::format(" {}      {}\n", left, right);
}

}  // namespace

void AccountReport::Statistic::add(double value) {
  ++count;
  total += value;
  most = std::max(most, value);
  least = std::min(least, value);
}

void AccountReport::add(const JobView& job, const std::vector<RunUse>& runs) {
  const JobFigures usage(job, totalOf(runs));
  if (job.state == JobState::Done) ++done_;
  cpu_.add(usage.cpu);
  wait_.add(usage.wait);
  turnaround_.add(usage.turnaround);
  hogFactor_.add(usage.hogFactor());
  run_.add(usage.run);
  firstSubmitted_ = std::min(firstSubmitted_, job.spec.submitted);
  lastEnded_ = std::max(lastEnded_, job.result->time);
  if (form_ == AccountForm::Long || form_ == AccountForm::Unwrapped) {
    jobs_ += longEntry(job, usage, form_, display_);
  } else if (form_ != AccountForm::Summary) {
    if (jobs_.empty()) jobs_ = '\n' + briefTable(form_).header();
    jobs_ += briefRow(job, usage, form_);
  }
}

std::string AccountReport::text() const { return jobs_ + summary(); }

std::string AccountReport::summary() const {
  constexpr double kHour = 3600;
  const auto jobs = static_cast<double>(cpu_.count);
  const auto done = static_cast<double>(done_);
  const double hours = std::max(1.0, secondsIn(elapsed(firstSubmitted_, lastEnded_))) / kHour;
  const auto extremes = [](const std::string& what, const Statistic& values, int decimals) {
    return pair(figure("Maximum " + what, values.most, decimals),
                figure("Minimum " + what, values.least, decimals));
  };
  return "\nSUMMARY:      ( time unit: second )\n" +
         pair(figure("Total number of done jobs", done, 0),
              figure("Total number of exited jobs", jobs - done, 0)) +
         pair(figure("Total CPU time consumed", cpu_.total, 1),
              figure("Average CPU time consumed", cpu_.average(), 1)) +
         extremes("CPU time of a job", cpu_, 1) +
         fmt::format(" {}\n {}\n", figure("Total wait time in queues", wait_.total, 1),
                     figure("Average wait time in queue", wait_.average(), 1)) +
         extremes("wait time in queue", wait_, 1) +
         fmt::format(" {} (seconds/job)\n",
                     figure("Average turnaround time", turnaround_.average(), 0)) +
         extremes("turnaround time", turnaround_, 0) +
         fmt::format(" {} ( cpu time / turnaround time )\n",
                     figure("Average hog factor of a job", hogFactor_.average(), 2)) +
         extremes("hog factor of a job", hogFactor_, 2) +
         pair(figure("Total Run time consumed", run_.total, 0),
              figure("Average Run time consumed", run_.average(), 0)) +
         extremes("Run time of a job", run_, 0) +
         fmt::format(" {} (jobs/hour)  during {:7.2f} hours\n",
                     figure("Total throughput", jobs / hours, 2), hours) +
         pair(fmt::format("Beginning time: {:>20}", shortTime(firstSubmitted_)),
              fmt::format("Ending time: {:>23}", shortTime(lastEnded_)));
}

Millis waitOf(const JobView& job) {
  const WallTime start = startOf(job) == nullptr ? job.result->time : startOf(job)->time;
  return std::max(start - job.spec.submitted - totalOf(job.earlierRuns).runTime, Millis(0));
}

std::string accountRule() {
  constexpr std::size_t kWidth = 78;
  return std::string(kWidth, '-') + '\n';
}

}  // namespace ferry
