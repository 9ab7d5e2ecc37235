// How arrays, their elements and dependent jobs are shown.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <ctime>

#include "gateway/commands/jobs/job_matches.h"
#include "gateway/reports/job_description.h"
#include "gateway/reports/job_explanation.h"
#include "gateway/reports/job_listing.h"
#include "gateway/syntax/words.h"
#include "schema/logic/verdict_words.h"
#include "tests/unit/gateway/commands/sample_jobs.h"

namespace ferry::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class ArrayReports : public testing::Test {
 protected:
  ArrayReports() {
    ::setenv("TZ", "UTC", 1);
    ::tzset();
  }
};

JobView dependentJob() {
  JobView job = pendingJob(7);
  job.spec.jobClass =
      std::make_shared<JobClass>(JobClass{.user = "alice", .tasks = 1, .jobGroup = "/a/b"});
  job.details = {.dependency = "done(5)",
                 .killsOrphan = true,
                 .begin = at(600),
                 .preExec = "mount",
                 .postExec = "tidy",
                 .loginShell = "/bin/bash",
                 .requeue = {.all = true, .codes = {1}, .elsewhere = {9}},
                 .mail = {.address = "a@example.org", .atStart = true, .atEnd = true}};
  job.verdicts = {{.cluster = "east", .obstacle = Obstacle::Dependency, .givenReason = "Not yet"}};
  return job;
}

TEST_F(ArrayReports, AnElementsIndexIsInItsName) {
  JobView job = asElement(forwardedJob(12), 3);
  EXPECT_EQ(listed(standardListing({.header = false}), {job}),
            "12      alice   RUN   normal     login       2*n1@west   sim[3]     Mar  9 22:35\n");
  EXPECT_EQ(fields("jobid jobindex job_name", job), "12 3 sim[3]\n");
  EXPECT_THAT(describeJob(job, false), HasSubstr("Job <12[3]>, Job Name <sim[3]>, "));
  EXPECT_THAT(listed(historyListing({.now = at(9)}), {job}),
              HasSubstr("\n12[3]   alice   sim[3] "));
  job.ref.origin = "north";
  EXPECT_EQ(fields("jobid jobindex", job), "12@north 3\n");
}

TEST_F(ArrayReports, AWholeArrayIsCountedInLsfsColumns) {
  const JobView array = arrayJob(12, {{{1, 280}}, 5, 100, 20, 30, 40, 50, 33, 7});
  EXPECT_EQ(listed(arrayListing({}), {array}),
            "JOBID    ARRAY_SPEC  OWNER   NJOBS PEND DONE  RUN EXIT SSUSP USUSP PSUSP\n"
            "12       sim[1-280] alice      280  100   33   30    7    50    40    20\n");
  EXPECT_THAT(listed(arrayListing({.wide = true}), {array}), HasSubstr(" sim[1-280]%5 "));
  EXPECT_EQ(explainArray(arrayJob(12, {{{1, 9}}, 2, 7, 0, 2})),
            "Job <12> is an array of 9 element(s), at most 2 at a time: 7 PEND, 2 RUN.\n");
}

TEST_F(ArrayReports, ADependentJobShowsAllThatItAskedFor) {
  const JobView job = dependentJob();
  const auto shown = AllOf(
      HasSubstr(", Job Group </a/b>, Mail <a@example.org>"),
      HasSubstr(", Notify when job begins/ends, Dependency Condition <done(5)>, Immediate Orphan "
                "Termination, Specified Start Time <Sat Mar  9 22:45:00>, Pre-execute Command "
                "<mount>, Post-execute Command <tidy>, Login Shell </bin/bash>, Requeue Exit "
                "Values <all ~1 EXCLUDE(9)>"));
  EXPECT_THAT(describeJob(job, false), shown);
  EXPECT_THAT(describeHistory(job, false, at(0)), shown);
  EXPECT_EQ(fields("group dependency pre_cmd post_cmd sstart_time", job),
            "/a/b done(5) mount tidy Mar  9 22:45\n");
  EXPECT_THAT(explainJob(job, at(0)),
              EndsWith("  east: Not yet\n  Its dependency is done(5)\n"
                       "  It may start from Sat Mar  9 22:45:00, in 10m\n"));
}

TEST_F(ArrayReports, ASuspensionByTheSchedulerIsNotTheUsers) {
  JobView job = forwardedJob(1);
  job.state = JobState::SystemSuspended;
  const std::string reason = "The job was suspended by the cluster's scheduler";
  EXPECT_EQ(fields("stat suspend_reason", job), "SSUSP " + reason + '\n');
  EXPECT_THAT(listed(standardListing({.reasons = true}), {job}), EndsWith("\n " + reason + ";\n"));
  EXPECT_THAT(describeJob(job, false), HasSubstr("SUSPENDING REASONS:\n " + reason));
  EXPECT_THAT(explainJob(job, at(9)), AllOf(HasSubstr(reason), Not(HasSubstr("bresume"))));
}

TEST_F(ArrayReports, OneExplanationServesElementsOfAKind) {
  std::vector<JobView> elements;
  for (std::uint32_t index = 1; index <= 3; ++index)
    elements.push_back(asElement(pendingJob(1), index));
  for (std::uint32_t index = 4; index <= 50; ++index)
    elements.push_back(asElement(endedJob(1, static_cast<std::int32_t>(index)), index));
  EXPECT_THAT(explainAlike(elements, true, at(70)),
              AllOf(HasSubstr("Job <1[1]> is PEND"), HasSubstr("  2 more like it\nJob <1[4]> is"),
                    HasSubstr("<1[7]>"), Not(HasSubstr("<1[8]>")), HasSubstr("other causes")));
  EXPECT_THAT(explainAlike(elements, false, at(70)), Not(HasSubstr("more like it")));
}

TEST_F(ArrayReports, ElementsAreGroupedByCauseAndSubjectButNotByFigures) {
  std::vector<JobView> elements;
  for (const Verdict& verdict : {because(Cause::LimitReached, "SLOTS", "a", 4, 4, "slots", 1),
                                 because(Cause::LimitReached, "SLOTS", "a", 4, 4, "slots", 2),
                                 because(Cause::LimitReached, "SLOTS", "b", 4, 4, "slots", 1),
                                 because(Cause::LimitTooLow, "SLOTS", "a", 4, 4, "slots", 9)}) {
    elements.push_back(asElement(pendingJob(1), static_cast<std::uint32_t>(elements.size() + 1)));
    elements.back().verdicts = {verdict};
  }
  EXPECT_THAT(explainAlike(elements, true, at(70)),
              AllOf(HasSubstr("  1 more like it\nJob <1[3]> is"), HasSubstr("Job <1[4]> is")));
}

TEST(NameFilters, LoseOnlyARealIndexList) {
  std::string name = "s*m[9,1-3]%2";
  EXPECT_EQ(takeIndexes(name), (std::vector<IndexRange>{{1, 3}, {9, 9}}));
  EXPECT_EQ(name, "s*m");
  for (const std::string pattern : {"sim", "sim[*]", "sim[1*", "[3]"}) {
    name = pattern;
    EXPECT_TRUE(takeIndexes(name).empty());
    EXPECT_EQ(name, pattern);
  }
  name = "sim[1-2000000000,5]";
  EXPECT_THROW(takeIndexes(name), syntax::Error);
}

}  // namespace
}  // namespace ferry::test
