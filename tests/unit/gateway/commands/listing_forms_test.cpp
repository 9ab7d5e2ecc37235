// The fields and layouts that programs read from the listing commands.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/commands/site/limit_reports.h"
#include "gateway/reports/job_description.h"
#include "gateway/reports/job_fields.h"
#include "gateway/reports/job_summaries.h"
#include "gateway/reports/queue_reports.h"
#include "gateway/reports/user_reports.h"
#include "gateway/syntax/words.h"
#include "schema/logic/verdict_words.h"
#include "tests/unit/gateway/commands/sample_jobs.h"

namespace ferry::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

class ListingForms : public testing::Test {
 protected:
  ListingForms() {
    ::setenv("TZ", "UTC", 1);
    ::tzset();
  }

  static std::string fieldsIn(const ListingStyle& style, const std::string& format,
                              const JobView& job) {
    return listed(customListing(rowsOf(format), style), {job});
  }

  // It starts at 5, has a limit of two hours, and was last measured at 65.
  static JobView measuredJob() {
    JobView job = forwardedJob(1);
    job.spec.runLimit = Seconds(7200);
    job.use = ShownUse{{.measured = at(65),
                        .cpuTime = Millis(90'120),
                        .memoryBytes = 10 * bounds::kMiB,
                        .peakBytes = kGiB / 2,
                        .averageBytes = kGiB / 4}};
    return job;
  }

  static QueueStatus boundedQueue() {
    return {.name = "long",
            .priority = 30,
            .maxSlotsPerUser = 8,
            .tally = {5, 1, 3, 4, 1, 2},
            .settings = {{"RUNLIMIT", "60 2880"}, {"FAIRSHARE", "USER_SHARES[[default, 1]]"}},
            .inactive = true,
            .outsideWindow = true,
            .defaults = {.runTime = Seconds(3600), .memoryBytes = 250 * kGiB},
            .ceilings = {.runTime = Seconds(172'800), .memoryBytes = 250 * kGiB},
            .processDefaults = {{ProcessResource::CoreSize, 0}},
            .processCeilings = {{ProcessResource::CoreSize, 0}},
            .allowsExclusive = true};
  }
};

TEST_F(ListingForms, ProgressIsMeasuredAgainstTheRunLimit) {
  constexpr const char* kProgress = "time_left %complete finish_time delimiter='|'";
  JobView job = measuredJob();
  EXPECT_EQ(fieldsIn({.now = at(1805)}, kProgress, job), "1:30 L|25.00% L|Mar 10 00:35 L\n");
  EXPECT_EQ(fieldsIn({.now = at(9000)}, "time_left %complete", job), "0:0 L 100.00% L\n");
  EXPECT_EQ(fieldsIn({.now = at(1805), .hms = true}, "time_left cpu_used", job),
            "01:30:00 L 00:01:31\n");
  EXPECT_EQ(fields(kProgress, forwardedJob(1)), "-|-|-\n");
  EXPECT_EQ(fields(kProgress, endedJob(1, 0)), "-|100.00%|Mar  9 22:36\n");

  // Neither an earlier run nor a suspension counts against the limit.
  job.events = {{at(1), EventKind::Started},
                {at(3), EventKind::Requeued},
                {at(5), EventKind::Started},
                {at(725), EventKind::Suspended}};
  EXPECT_EQ(fieldsIn({.now = at(5000)}, "time_left %complete", job), "1:48 L 10.00% L\n");
}

TEST_F(ListingForms, UseComesInTheUnitThatIsAskedFor) {
  EXPECT_EQ(fields("mem mem:G mem:S max_mem:K avg_mem swap delimiter=','", measuredJob()),
            "10 Mbytes,0.01G,10M,524288K,256 Mbytes,-\n");
  EXPECT_EQ(fields("idle_factor average_cpu_efficiency mem_efficiency", measuredJob()),
            "1.50 75.10% 0.00%\n");
  CustomOutput output = rowsOf("max_mem avg_mem:M");
  output.unit = 'G';
  EXPECT_EQ(listed(customListing(output, {}), {measuredJob()}), "0.5G 256M\n");
}

TEST_F(ListingForms, WhatWasSubmittedIsShownAgain) {
  JobView job = pendingJob(1);
  JobClass jobClass = *job.spec.jobClass;
  jobClass.priority = 7;
  jobClass.requirement = {.gpu = GpuRequest{.count = 1, .exclusiveJob = true},
                          .hosts = {{"n1", "west"}},
                          .exclusive = true};
  job.spec.jobClass = std::make_shared<JobClass>(jobClass);
  job.details = {.unusedOptions = {"-Jd first try", "-We 1:30", "-sla gold"}};
  job.details->setup = {.warning = {2, Seconds(180)},
                        .limits = {{ProcessResource::CoreSize, 0},
                                   {ProcessResource::StackSize, UINT64_MAX},
                                   {ProcessResource::MemoryAndSwap, 2 * kGiB},
                                   {ProcessResource::Processes, 9}}};
  EXPECT_EQ(fields("priority description ertime sla licproject delimiter='|'", job),
            "7|first try|5400 second(s)|gold|-\n");
  EXPECT_EQ(fields("ask_hosts exclusive interactive gmode j_excl", job), "n1@west Y N shared Y\n");
  EXPECT_EQ(fields("warn_act warn_time corelimit stacklimit swaplimit processlimit", job),
            "INT 3 0 K - 2 G 9\n");
}

TEST_F(ListingForms, AJobThatWaitsForItselfIsIneligible) {
  JobView job = pendingJob(1);
  job.verdicts = {because(Cause::TooFewFreeSlots, 0, 4, 2)};
  job.verdicts[0].plannedStart = at(3600);
  EXPECT_EQ(fields("pendstate estart_time", job), "EPEND Mar  9 23:35\n");
  job.verdicts = {worded("east", "normal", Obstacle::Dependency, "Waits")};
  EXPECT_EQ(fields("pendstate estart_time", job), "IPEND -\n");
  EXPECT_EQ(fields("pendstate", forwardedJob(1)), "NOTPEND\n");
}

TEST_F(ListingForms, AllStandsForEveryField) {
  const std::size_t count = jobFields().fields.size();
  for (const JobView& job : {pendingJob(1), measuredJob(), endedJob(1, 3)}) {
    const std::string row = fields("all:2 delimiter='|'", job);
    EXPECT_EQ(static_cast<std::size_t>(std::ranges::count(row, '|')), count - 1);
    EXPECT_THAT(row, testing::StartsWith("1 |0 |"));
  }
}

TEST_F(ListingForms, AnUnknownFieldOfASitesFormatIsAnEmptyColumn) {
  std::string complaint;
  CustomOutput output{.format = syntax::parseOutputFormat("id shoe_size: stat")};
  EXPECT_THROW(customListing(output, {}), syntax::Mistyped);
  output.onUnknownField = [&](const syntax::Mistyped& error) { complaint = error.what(); };
  EXPECT_EQ(listed(customListing(output, {}), {pendingJob(1)}), "JOBID SHOE_SIZE STAT\n1 - PEND\n");
  EXPECT_THAT(complaint, HasSubstr("<shoe_size>"));
}

TEST_F(ListingForms, TheUsageTableHasFifteenWordsInEachLine) {
  EXPECT_EQ(listed(usageListing({}), {measuredJob(), pendingJob(2), endedJob(3, 0)}),
            "JOBID   USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   SUBMIT_TIME  "
            "PROJ_NAME CPU_USED MEM SWAP PIDS START_TIME FINISH_TIME\n"
            "1       alice   RUN   normal     login       2*n1@west   sim        03/09-22:35:00 "
            "default    000:01:30.12 10     -      77 03/09-22:35:05 -\n"
            "2       alice   PEND  normal     login       -           sim        03/09-22:35:00 "
            "default    000:00:00.00 0      -      - - -\n"
            "3       alice   DONE  normal     login       2*n1@west   sim        03/09-22:35:00 "
            "default    000:00:01.50 0      -      - 03/09-22:35:05 03/09-22:36:05\n");
}

TEST_F(ListingForms, EstimatesFollowTheStandardColumns) {
  constexpr auto kFields = std::to_array<std::string_view>({"time_left", "%complete"});
  EXPECT_THAT(listed(standardListing({.now = at(1805)}, kFields), {measuredJob()}),
              AllOf(HasSubstr("SUBMIT_TIME  TIME_LEFT   %COMPLETE\n"),
                    EndsWith("Mar  9 22:35 1:30 L      25.00% L\n")));
}

TEST_F(ListingForms, SummariesCountSlotsAndReasons) {
  JobView atPeer = forwardedJob(3);
  atPeer.state = JobState::Pending;
  JobView held = pendingJob(4);
  held.state = JobState::Held;
  const std::vector<JobView> jobs{measuredJob(), pendingJob(2), atPeer, held, pendingJob(5)};
  EXPECT_EQ(listed(slotSummary({}), jobs),
            "RUN        SSUSP       USUSP      UNKNOWN    PEND       FWD_PEND  PSUSP\n"
            "2          0           0          0          4          2         2\n");
  EXPECT_EQ(listed(reasonSummary({.now = at(0)}, "east"), jobs),
            "Pending reason summary: published Sat Mar  9 22:35:00 2024\n"
            "Summarizing 4 pending jobs in cluster (east):\n"
            "    New job is waiting for scheduling:            3 jobs\n"
            "    Job was suspended by the user while pending:  1 jobs\n");
}

TEST_F(ListingForms, SettingsChangeYearsHostsAndWidths) {
  const DisplaySettings display{.withYear = true, .hostForm = HostForm::Repeated, .jobIdWidth = 10};
  EXPECT_EQ(fieldsIn({.display = display}, "id: id start_time exec_host", forwardedJob(1)),
            "1          1 Mar  9 22:35:05 2024 n1@west:n1@west\n");
  EXPECT_EQ(
      listed(standardListing({.header = false, .display = display}), {forwardedJob(1)}),
      "1          alice   RUN   normal     login       n1@west     sim        Mar  9 22:35\n" +
          std::string(48, ' ') + "n1@west\n");
  EXPECT_THAT(describeJob(forwardedJob(1), true, display),
              HasSubstr("Sat Mar  9 22:35:05 2024: Started 2 Task(s) on Host(s) <n1@west> "
                        "<n1@west>, All\n" +
                        std::string(26, ' ') + "ocated"));
}

TEST_F(ListingForms, TheLongFormsHaveTheLabelsThatProgramsSeek) {
  EXPECT_THAT(describeJob(measuredJob(), false),
              AllOf(HasSubstr("seconds. MEM: 10 Mbytes;"), HasSubstr(" PIDs: 77;\n"),
                    HasSubstr(" MAX MEM: 512 Mbytes;  AVG MEM: 256 Mbytes\n\n"
                              " SCHEDULING PARAMETERS:\n")));
  EXPECT_THAT(describeHistory(measuredJob(), false, at(99)),
              HasSubstr(": Starting (Pid 77);\nSat Mar  9 22:35:05: Running with execution home "
                        "</home/alice>, Execution CWD </w>, Execution Pid <77>;\n"));
}

TEST_F(ListingForms, AQueueIsDescribedAsLsfDescribesIt) {
  const QueueStatus queue = boundedQueue();
  EXPECT_EQ(queueDetails({&queue, 1}), R"(
QUEUE: long
  -- No description provided.

PARAMETERS/STATISTICS
PRIO NICE STATUS          MAX JL/U JL/P JL/H NJOBS  PEND   RUN SSUSP USUSP  RSV PJOBS
 30    0  Open:Inact_Win    -    8    -    -    13     6     3     1     3    0     2

DEFAULT LIMITS:
 RUNLIMIT
 60.0 min

MAXIMUM LIMITS:
 RUNLIMIT
 2880.0 min

 CORELIMIT MEMLIMIT
 0 K       250 G

SCHEDULING PARAMETERS
           r15s   r1m  r15m   ut      pg    io   ls    it    tmp    swp    mem
 loadSched   -     -     -     -       -     -    -     -     -      -      -
 loadStop    -     -     -     -       -     -    -     -     -      -      -

SCHEDULING POLICIES:  FAIRSHARE  EXCLUSIVE
USER_SHARES:  [default, 1]

USERS: all
HOSTS:  all
)");
  EXPECT_EQ(queueTable({&queue, 1}, {.wide = true, .header = false}),
            "long             30  Open:Inact        -    8    -    -    13     6     3     4    0"
            "     2\n");
}

TEST_F(ListingForms, EveryListingTakesAFormat) {
  const CustomOutput json{.format = syntax::parseOutputFormat("qname max runlimit"), .json = true};
  EXPECT_EQ(fieldListing(queueStatusFields(), json, {boundedQueue()}), R"({
  "COMMAND":"bqueues",
  "QUEUES":1,
  "RECORDS":[
    {
      "QUEUE_NAME":"long",
      "MAX":"",
      "MAX_RUNLIMIT":"2880.0 min"
    }
  ]
}
)");
  const UserStatus user{
      .name = "al", .maxPendingJobs = 9, .tally = {5, 1, 3, 4, 1, 2}, .maxPendingSlots = 20};
  EXPECT_EQ(fieldListing(userFields(), rowsOf("user nstart ssusp ususp"), {user}), "al 7 1 3\n");
  EXPECT_THAT(userTable({&user, 1}, {.wide = true}),
              AllOf(HasSubstr("RSV  MPEND  PJOBS MPJOBS\n"), EndsWith("0     20      2      9\n")));
  const std::vector<LimitRow> rows{{.name = "cap",
                                    .keyword = "JOBS",
                                    .users = {"all", true, "al"},
                                    .resource = Resource::Jobs,
                                    .used = 3,
                                    .max = 8}};
  EXPECT_EQ(fieldListing(limitFields(), rowsOf("name users slots jobs"), limitLines(rows, false)),
            "cap al - 3/8\n");
}

}  // namespace
}  // namespace ferry::test
