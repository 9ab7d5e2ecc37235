#include "gateway/commands/jobs/usage_export.h"

#include <gmock/gmock.h>

#include "gateway/reports/overview_report.h"
#include "schema/logic/run_use.h"
#include "tests/unit/gateway/commands/sample_jobs.h"

namespace ferry::test {
namespace {

std::string csvOfProject(const std::string& project) {
  JobView job = endedJob(1, 0);
  job.spec.jobClass = std::make_shared<JobClass>(JobClass{"alice", "normal", project, "", 2});
  UsageExport usage("project", "east");
  usage.add(job, runsOf(job));
  const std::string csv = usage.csv();
  return csv.substr(csv.find('\n') + 1, csv.find(",1,1,0,") - csv.find('\n') - 1);
}

TEST(UsageExport, AddsUpEachGroup) {
  UsageExport usage("", "east");
  for (const JobView& job : {endedJob(1, 0), endedJob(2, 3)}) usage.add(job, runsOf(job));
  EXPECT_EQ(usage.csv(),
            "user,project,cluster,jobs,done,exited,cpu_seconds,slot_seconds,wait_seconds,max_"
            "memory_bytes\r\n"
            "\"alice\",\"default\",\"west\",2,1,1,3.000,240.000,10.000,0\r\n");
}

TEST(UsageExport, NoCellIsAFormulaOrEndsEarly) {
  EXPECT_EQ(csvOfProject("a-b=c"), R"("a-b=c")");
  EXPECT_EQ(csvOfProject("=A1"), R"("'=A1")");
  EXPECT_EQ(csvOfProject(" @SUM(1)"), R"csv(" '@SUM(1)")csv");
  EXPECT_EQ(csvOfProject("a;+1"), R"("a;'+1")");
  EXPECT_EQ(csvOfProject("a\",b\r\n-1"), R"("a"",b\x0d\n-1")");
}

TEST(OverviewReport, ShowsHowFarATransferHasGot) {
  const Overview overview{.federation = {.clusters = {{.name = "east", .up = true}}},
                          .transfers = {{{"east", {12}}, "west", Part::Output, kGiB, 4 * kGiB}}};
  EXPECT_THAT(overviewReport(overview, at(0)),
              testing::HasSubstr("12   output   west  [#####...............]  25%  1 G of 4 G"));
}

}  // namespace
}  // namespace ferry::test
