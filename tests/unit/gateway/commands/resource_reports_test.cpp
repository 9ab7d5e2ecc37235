// How jobs' resources, limits and hosts, and the settings behind them, are shown.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gateway/reports/job_description.h"
#include "gateway/reports/job_hosts.h"
#include "gateway/reports/job_listing.h"
#include "gateway/reports/queue_reports.h"
#include "gateway/reports/site_reports.h"
#include "tests/unit/gateway/commands/sample_jobs.h"

namespace ferry::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

JobView demanding(JobView job) {
  JobClass jobClass = *job.spec.jobClass;
  jobClass.maxTasks = 8;
  jobClass.application = "fluent";
  jobClass.requirement = {.select = {{.operation = Operation::Name, .text = "Mem24"}},
                          .usage = {{"mem", 2048 * kThousand, Per::Task}},
                          .span = {SpanKind::Stripe},
                          .gpu = GpuRequest{.count = 2, .per = Per::Host},
                          .hosts = {{"n1", "west", 2}, {}},
                          .exclusive = true};
  jobClass.limits = {
      .cpuTime = Seconds(90), .memoryBytes = 4 * kGiB, .memoryRule = MemoryRule::Hard};
  job.spec.jobClass = std::make_shared<JobClass>(jobClass);
  job.details = {
      .submitDir = "/w",
      .requestedResources = "Mem24 rusage[mem=2G/task]",
      .copies = {{"in", "a", true}, {"log", "b", false, true, true}, {"both", "c", true, true}}};
  return job;
}

JobView striped() {
  JobView job = demanding(forwardedJob(1));
  Placement placement = job.placement.value_or(Placement());
  placement.execution.start = RunStart{.host = "n1", .hosts = {{"n1", 2}, {"n[2-3]", 1}}};
  job.placement = placement;
  return job;
}

TEST(ResourceReports, TheLongFormsShowWhatWasAskedAndWhatWasGiven) {
  for (const std::string& text :
       {describeJob(striped(), false), describeHistory(striped(), false, at(9))}) {
    EXPECT_THAT(text, HasSubstr("Project <default>, Application <fluent>"));
    EXPECT_THAT(text, HasSubstr(R"(CWD </w>, Copy Files "in > a" "log << b" "both >< c", )"
                                "Exclusive Execution, 2-8 Task(s), "
                                "Requested Resources <Mem24 rusage[mem=2G/task]>, "
                                "Requested GPU <num=2/host:mode=shared:mps=no:j_exclusive=no>, "
                                "Specified Hosts <n1@west+2>, <others>;"));
    EXPECT_THAT(text, HasSubstr(" 4 Task(s) on Host(s) <2*n1@west> <n2@west> <n3@west>, "
                                "Allocated 4 Slot(s)"));
    EXPECT_THAT(text, HasSubstr(R"(
 CPULIMIT
 1.5 min

 MEMLIMIT
 4 G!

)"));
    EXPECT_THAT(text, HasSubstr(R"(
 RESOURCE REQUIREMENT DETAILS:
 Combined: select[Mem24] rusage[mem=2048.00/task] span[stripe]
 Effective: select[Mem24] rusage[mem=2048.00/task] span[stripe]

 GPU REQUIREMENT DETAILS:
 Combined: num=2/host:mode=shared:mps=no:j_exclusive=no
 Effective: num=2/host:mode=shared:mps=no:j_exclusive=no
)"));
  }
}

TEST(ResourceReports, AWaitingJobHasOnlyACombinedRequirementInTheSitesUnit) {
  const JobView job = demanding(pendingJob(1));
  EXPECT_THAT(describeJob(job, true, {.requirementStyle = {kGiB}}),
              HasSubstr("rusage[mem=2.00/task] span[stripe]\n Effective: -\n"));
  EXPECT_EQ(fields("eresreq gpu_num slots nexec_host combined_resreq", job),
            "- - - - select[Mem24] rusage[mem=2048.00/task] span[stripe]\n");
}

TEST(ResourceReports, AJobThatAsksForNothingShowsNothing) {
  EXPECT_THAT(describeJob(forwardedJob(1), false),
              AllOf(Not(HasSubstr("REQUIREMENT")), Not(HasSubstr("LIMIT"))));
  EXPECT_EQ(fields("app eresreq combined_resreq memlimit gpu_num", forwardedJob(1)), "- - - - -\n");
}

TEST(ResourceReports, FieldsCountTheRealHostsAndTasks) {
  EXPECT_EQ(fields("exec_host first_host nexec_host slots min_req_proc max_req_proc", striped()),
            "2*n1@west:n2@west:n3@west n1@west 3 4 2 8\n");
  EXPECT_EQ(fields("app gpu_num memlimit memlimit:M", striped()), "fluent 6 4 G 4096M\n");
}

TEST(ResourceReports, AJobOnOneHostHasTheTasksOfItsPlacement) {
  JobView job = forwardedJob(1);
  Placement placement = job.placement.value_or(Placement());
  placement.tasks = 6;
  job.placement = placement;
  EXPECT_EQ(fields("exec_host slots nexec_host", job), "6*n1@west 6 1\n");
}

TEST(ResourceReports, TheTableGivesEachFurtherHostALineUnlessItIsWide) {
  const std::string indent(45, ' ');
  EXPECT_THAT(listed(standardListing({}), {striped()}),
              AllOf(HasSubstr(" 2*n1@west   sim "),
                    EndsWith('\n' + indent + "n2@west\n" + indent + "n3@west\n")));
  EXPECT_THAT(listed(standardListing({.wide = true}), {striped()}),
              HasSubstr(" 2*n1@west:n2@west:n3@west sim "));
}

TEST(ResourceReports, AJobIsFoundByAnyOfItsHostsOrItsCluster) {
  for (const char* word : {"n1", "N3", "n2@west", "west"}) {
    EXPECT_TRUE(ranOn(striped(), word, "east")) << word;
  }
  for (const char* word : {"n4", "n1@east", "east"}) {
    EXPECT_FALSE(ranOn(striped(), word, "east")) << word;
  }
  EXPECT_FALSE(ranOn(pendingJob(1), "east", "east"));
}

TEST(ResourceReports, ALimitsKillAndAFailedCopyAreNamed) {
  JobView job = endedJob(1, 137);
  job.result = {.hasExitCode = true, .exitCode = 137, .reason = EndReason::MemoryLimit};
  EXPECT_THAT(fields("exit_reason", job), testing::StartsWith("TERM_MEMLIMIT: "));
  job.result = {.hasExitCode = true, .exitCode = 152, .reason = EndReason::CpuLimit};
  job.kept.copyProblem = "out\n: No such file";
  EXPECT_THAT(describeJob(job, false), AllOf(HasSubstr("Completed <exit>; TERM_CPULIMIT: "),
                                             HasSubstr("not copied back: out\\n: No such file\n")));
}

TEST(ResourceReports, SettingsAreATitleAndThenOnlyKeysWithValues) {
  const std::string text =
      settingsReport({{"B", "x\ny"}, {"A", "MB"}, {"C", ""}, {"A", "KB"}}, at(0));
  EXPECT_EQ(text.substr(text.find('\n')), "\n        A = MB\n        B = x\\ny\n");
}

TEST(ResourceReports, AQueueShowsItsResourceKeys) {
  const QueueStatus queue{.name = "gpu", .settings = {{"RES_REQ", "span[hosts=1]"}}};
  EXPECT_THAT(queueDetails({&queue, 1}), EndsWith("\nRES_REQ:  span[hosts=1]\n"));
}

}  // namespace
}  // namespace ferry::test
