#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <ctime>

#include "gateway/commands/site/limit_reports.h"
#include "gateway/reports/display.h"
#include "gateway/reports/job_description.h"
#include "gateway/reports/job_explanation.h"
#include "gateway/reports/job_listing.h"
#include "gateway/reports/job_summaries.h"
#include "gateway/reports/limit_blocks.h"
#include "gateway/reports/queue_reports.h"
#include "gateway/reports/site_reports.h"
#include "gateway/reports/user_reports.h"
#include "platform/host.h"
#include "schema/logic/verdict_words.h"
#include "tests/unit/gateway/commands/sample_jobs.h"

namespace ferry::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

class Reports : public testing::Test {
 protected:
  Reports() {
    ::setenv("TZ", "UTC", 1);
    ::tzset();
  }
};

JobView limitedJob() {
  JobView job = pendingJob(3);
  job.verdicts = {
      worded("east", "normal", Obstacle::NoSlots, "No slots", "0 of 4 free", "", "wait"),
      worded("north", "in", Obstacle::NoSlots, "No slots"),
      worded("west", "in", Obstacle::Limit, "Limit <cap>", "", "lsb.resources:7", "raise it")};
  return job;
}

TEST_F(Reports, TextCannotSteerATerminal) {
  EXPECT_EQ(printable("a\nb\tc\r\x1b[2J\x7f"), R"(a\nb\tc\x0d\x1b[2J\x7f)");
  EXPECT_EQ(printable("é漢🙂"), "é漢🙂");
  // A C1 control, a line separator, an overlong form, a surrogate and a cut character.
  EXPECT_EQ(printable("\xC2\x9B\xE2\x80\xA8\xC0\x8A\xED\xA0\x80\xE6\xBC"),
            R"(\xc2\x9b\xe2\x80\xa8\xc0\x8a\xed\xa0\x80\xe6\xbc)");
}

TEST_F(Reports, JsonIsValidForAnyBytes) {
  EXPECT_EQ(jsonString("\"\\/\n\xFFé"), R"("\"\\/\n\ufffd\u00e9")");
  EXPECT_EQ(jsonString("é\x7f\xC2\x9B\xE2\x80\xAE"), R"("\u00e9\u007f\u009b\u202e")");
  EXPECT_EQ(jsonString("é漢"), "\"é漢\"");
}

TEST_F(Reports, NoListingLetsAJobForgeALine) {
  const std::string attack = "x\n9 root RUN\x1b[A";
  JobView job = endedJob(1, 1);
  job.spec.name = job.spec.fromHost = job.result->message = job.kept.problem = attack;
  job.spec.jobClass = std::make_shared<JobClass>(JobClass{attack, attack, attack, attack, 1});
  job.details = {.command = attack, .submitDir = attack, .unusedOptions = {attack}};
  job.placement->cluster = job.placement->execution.start->host = attack;
  job.result->reason = EndReason::Backend;
  JobView waiting = pendingJob(2);
  waiting.verdicts = {worded(attack, attack, Obstacle::Limit, attack, attack, attack, attack)};
  const ListingStyle style{.wide = true, .reasons = true};
  const auto format = syntax::parseOutputFormat("name cmd exit_reason pend_reason");
  std::string text = explainJob(job, at(0)) + explainJob(waiting, at(0));
  for (const auto& listing :
       {standardListing(style), forwardListing(style), longListing(style), historyListing(style),
        longHistoryListing(style), customListing({format}, style),
        customListing({.format = format, .json = true}, style), usageListing(style),
        reasonSummary(style, attack)}) {
    text += listed(listing, {job, waiting});
  }
  EXPECT_THAT(text, Not(HasSubstr("\n9 root")));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

TEST_F(Reports, TheStandardListingHasLsfsColumns) {
  JobView received = pendingJob(12, "résumé-of-everything");
  received.ref.origin = "north";
  EXPECT_EQ(listed(standardListing({}), {forwardedJob(1), pendingJob(2, ""), received}),
            "JOBID   USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   SUBMIT_TIME\n"
            "1       alice   RUN   normal     login       2*n1@west   sim        Mar  9 22:35\n"
            "2       alice   PEND  normal     login                   -          Mar  9 22:35\n"
            "12@north alice   PEND  normal     login@north             *verything Mar  9 22:35\n");
  EXPECT_EQ(listed(standardListing({.wide = true, .header = false}), {received}),
            "12@north alice   PEND  normal     login@north:12 -           résumé-of-everything "
            "Mar  9 22:35\n");
  EXPECT_EQ(listed(standardListing({}), {}), "");
}

TEST_F(Reports, PendingReasonsComeOnceAndWithoutFigures) {
  EXPECT_THAT(
      listed(standardListing({.reasons = true}), {limitedJob()}),
      testing::EndsWith(
          "22:35\n No slots;\n No slots: cluster <north>;\n Limit <cap>: cluster <west>;\n"));
  EXPECT_THAT(describeJob(limitedJob(), true),
              HasSubstr(" PENDING REASONS:\n No slots (east: 0 of 4 free);\n"));
}

TEST_F(Reports, WhyNamesTheRealCauseFirstAndTheClustersLeftOutOnce) {
  JobView job = pendingJob(1);
  for (const char* cluster : {"east", "north", "south"})
    job.verdicts.push_back(withPlace(because(Cause::LeftOutByClusters), cluster, "normal"));
  job.verdicts.push_back(withPlace(because(Cause::TooFewFreeSlots, 0, 4, 2), "west", "in"));
  EXPECT_THAT(explainJob(job, at(0)),
              testing::EndsWith("slot(s).\n  west (queue in): Not enough job slots are free; 0 of "
                                "4 free, and the job needs 2 -> wait for jobs there to end\n"
                                "  east, north, south: The job's -clusters option leaves this "
                                "cluster out -> take the option off with `bmod -clustersn`\n"));
}

TEST_F(Reports, AStartThatIsPlannedFarAheadShowsItsYear) {
  JobView job = limitedJob();
  job.verdicts[0].plannedStart = WallTime(Seconds(4'000'000'000));
  EXPECT_THAT(explainJob(job, at(0)), HasSubstr("planned to start at Tue Oct  2 07:06:40 2096"));
  job.verdicts[0].plannedStart = wallNow() + std::chrono::days(2);
  EXPECT_THAT(explainJob(job, at(0)), HasSubstr(longTime(job.verdicts[0].plannedStart) + " ->"));
}

TEST_F(Reports, BpeekIsOfferedOnlyWhileTheOutputIsKept) {
  JobView job = endedJob(1, 0);
  job.kept = {.folder = "/spool/kept", .until = wallNow() + std::chrono::hours(1)};
  EXPECT_THAT(describeHistory(job, false, at(100)), HasSubstr("see it with bpeek 1"));
  job.kept.until = at(3665);
  EXPECT_THAT(describeHistory(job, false, at(100)),
              HasSubstr("The output was kept until Sat Mar  9 23:36:05"));
  EXPECT_THAT(describeHistory(job, false, at(100)), Not(HasSubstr("bpeek")));
}

TEST_F(Reports, PendingReasonsLeaveOutClustersThatWereNeverMeant) {
  JobView job = limitedJob();
  job.verdicts[0] = worded("east", "normal", Obstacle::RemoteOnly, "HOSTS=none");
  job.verdicts[1] = worded("north", "in", Obstacle::NotChosen, "Left out");
  EXPECT_EQ(fields("pend_reason", job), "Limit <cap>: cluster <west>;\n");
  EXPECT_THAT(describeJob(job, false), Not(HasSubstr("HOSTS=none")));
  job.verdicts.pop_back();
  EXPECT_EQ(fields("pend_reason", job), "HOSTS=none; Left out: cluster <north>;\n");

  JobView sent = forwardedJob(1);
  sent.state = JobState::Pending;
  sent.verdicts = {worded("west", "in", Obstacle::NoSlots, "No slots")};
  EXPECT_EQ(fields("pend_reason", sent), "No slots: cluster <west>;\n");
  sent.verdicts.push_back(worded("east", "normal", Obstacle::NoSlots, "No slots"));
  sent.verdicts.push_back(worded("north", "in", Obstacle::LinkDown, "Down"));
  EXPECT_EQ(fields("pend_reason", sent),
            "No slots: cluster <west>; No slots; Down: cluster <north>;\n");
}

TEST_F(Reports, AHiddenWorkingFolderLeavesNoGap) {
  JobView job = endedJob(1, 0);
  job.placement->execution.start = RunStart{.host = "n1", .scratch = true};
  EXPECT_EQ(fields("exec_cwd", job), "-\n");
  for (const std::string& text : {describeJob(job, false), describeHistory(job, false, at(99))}) {
    EXPECT_THAT(text, testing::AllOf(HasSubstr("a private folder"), Not(HasSubstr("<>")),
                                     Not(HasSubstr("CWD"))));
  }
}

TEST_F(Reports, FieldsAreBareOrPadded) {
  EXPECT_EQ(fields("id STAT exit_code fwd_cluster run_time", endedJob(1, 0)),
            "1 DONE - west 60 second(s)\n");
  EXPECT_EQ(fields("exit_code dstjobid finish_time", endedJob(1, 3)), "3 1@east Mar  9 22:36\n");
  EXPECT_EQ(fields("jobid: user:3 stat:-6 forward_cluster delimiter='^'", pendingJob(1)),
            "1      ^ali^  PEND^-\n");
  EXPECT_THROW(fields("jobid nonsense", pendingJob(1)), std::runtime_error);
}

TEST_F(Reports, FieldsAskOnlyForWhatTheyShow) {
  ListJobs request;
  customListing(rowsOf("jobid pend_reason"), {})->prepare(request);
  EXPECT_TRUE(request.withVerdicts);
  EXPECT_FALSE(request.withDetails);
}

TEST_F(Reports, JsonHasLsfsShape) {
  const auto listing =
      customListing({.format = syntax::parseOutputFormat("id exit_code"), .json = true}, {});
  listing->add(pendingJob(1));
  listing->addMissing({"", JobId{9}});
  EXPECT_EQ(listing->finish(), R"({
  "COMMAND":"bjobs",
  "JOBS":2,
  "RECORDS":[
    {
      "JOBID":"1",
      "EXIT_CODE":""
    },
    {
      "JOBID":"9",
      "ERROR":"Job <9> is not found"
    }
  ]
}
)");
}

TEST_F(Reports, TheLongFormTellsTheWholeStory) {
  JobView job = endedJob(1, 130);
  job.result->reason = EndReason::Owner;
  job.details = {.command = "run", .submitDir = "/h/w", .home = "/h", .output = {"o"}};
  EXPECT_EQ(describeJob(job, false),
            "\nJob <1>, Job Name <sim>, User <alice>, Project <default>, Status <EXIT>, "
            "Queue <normal>, Command <run>\n"
            "Sat Mar  9 22:35:00: Submitted from host <login>, CWD <$HOME/w>, Output File <o>, "
            "2 Task(s);\n"
            "Sat Mar  9 22:35:04: Job <1> forwarded to cluster <west>;\n"
            "Sat Mar  9 22:35:05: Started 2 Task(s) on Host(s) <2*n1@west>, Allocated 2 Slot(s) on "
            "Host(s) <2*n1@west>, Execution Home </home/alice>, Execution CWD </w>;\n"
            "Sat Mar  9 22:36:05: Exited with exit code 130. The CPU time used is 1.5 seconds.\n"
            "Sat Mar  9 22:36:05: Completed <exit>; TERM_OWNER: job killed by owner.\n"
            "\n EFFICIENCY:\n It used 1% of the CPU time of its slots: 1.5 s of 120.0 s\n"
            "\n SCHEDULING PARAMETERS:\n" +
                std::string(kLoadThresholds));
}

TEST_F(Reports, EfficiencyLeavesOutTheTimeSpentSuspended) {
  JobView job = endedJob(1, 0);
  job.details = {.command = "run"};
  job.spec.runLimit = Seconds(40);
  const WallTime started = job.placement->execution.start->time;
  job.events = {{started, EventKind::Started},
                {started + Seconds(10), EventKind::Suspended},
                {started + Seconds(40), EventKind::Resumed},
                {started + Seconds(50), EventKind::Suspended}};
  EXPECT_THAT(describeJob(job, false), testing::AllOf(HasSubstr("1.5 s of 40.0 s"),
                                                      HasSubstr("50% of its run limit: 20.0 s")));
}

TEST_F(Reports, LongLinesWrapAtColumn79) {
  const std::string indent(21, ' ');
  EXPECT_EQ(wrapLine(std::string(79, 'a') + std::string(58, 'b') + "é"),
            std::string(79, 'a') + '\n' + indent + std::string(58, 'b') + '\n' + indent + "é\n");
}

TEST_F(Reports, TheLongFormAddsFerrysNotes) {
  JobView job = forwardedJob(1);
  job.staleSince = at(9);
  job.placement->execution.start->scratch = true;
  job.placement->execution.start->sight = FolderVisibility::OtherFolder;
  job.kept = {"/spool/1", "/gone/o: No such file or directory"};
  job.details = {.unusedOptions = {"-B", "-u me"}};
  const std::string text = describeJob(job, true);
  for (const char* part :
       {"stale: cluster <west> was last heard from at Sat Mar  9 22:35:09",
        "does not see the folder that it was submitted for", "private folder </w>",
        "kept in </spool/1>", "could not be written: /gone/o", "unused: -B, -u me"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST_F(Reports, HistoryAddsUpTheTimeInEachState) {
  JobView job = endedJob(1, 0);
  job.submittedHeld = true;
  job.events = {{at(2), EventKind::ResumeRequested},
                {at(5), EventKind::Started},
                {at(10), EventKind::StopRequested},
                {at(11), EventKind::Suspended},
                {at(31), EventKind::Resumed}};
  EXPECT_EQ(stateTimeCells(job, at(999)), (Words{"3", "2", "40", "20", "0", "0", "65"}));
  EXPECT_EQ(stateTimeCells(pendingJob(1), at(-5)), Words(7, "0"));
  EXPECT_THAT(describeHistory(job, false, at(999)), HasSubstr("Starting (Pid 77)"));
}

TEST_F(Reports, HistoryFollowsAJobAcrossRequeues) {
  JobView job = endedJob(1, 0);
  job.spec.rerunnable = true;
  job.events = {{at(1), EventKind::Started},
                {at(11), EventKind::Requeued, "it was lost"},
                {at(13), EventKind::HeldAfterFailures, "west: no runner"},
                {at(17), EventKind::ResumeRequested},
                {at(20), EventKind::Started},
                {at(29), EventKind::RequeueRequested, "alice"},
                {at(30), EventKind::Requeued},
                {at(50), EventKind::ResumeRequested},
                {at(55), EventKind::Started}};
  EXPECT_EQ(stateTimeCells(job, at(999)), (Words{"11", "24", "30", "0", "0", "0", "65"}));
  const std::string history = describeHistory(job, false, at(999));
  EXPECT_THAT(history, HasSubstr("22:35:20: Dispatched 2 Task(s);\n"));
  EXPECT_THAT(history, HasSubstr("22:35:55: Starting (Pid 77)"));
  EXPECT_EQ(history.find("(Pid"), history.rfind("(Pid"));
  EXPECT_THAT(history, HasSubstr("Signal <REQUEUE> requested by user or administrator <alice>"));
  for (const char* words : {", Re-runnable;", "Job has been requeued (it was lost);",
                            "failed launches (the last at west: no runner);"}) {
    EXPECT_THAT(history, HasSubstr(words));
    EXPECT_THAT(describeJob(job, false), HasSubstr(words));
  }
}

TEST_F(Reports, StatusSaysWhatHindersTheOwnCluster) {
  EXPECT_THAT(statusReport({.clusters = {{.name = "east", .problem = "the disk is full"}}}, at(0)),
              testing::EndsWith("\neast: the disk is full\n"));
}

TEST_F(Reports, WhyHasALineForEachCluster) {
  EXPECT_EQ(explainJob(limitedJob(), at(300)),
            "Job <3> is PEND. It has waited 5m in queue <normal> for 2 slot(s).\n"
            "  east (queue normal): No slots; 0 of 4 free -> wait\n"
            "  north (queue in): No slots\n"
            "  west (queue in): Limit <cap> [lsb.resources:7] -> raise it\n");
  EXPECT_EQ(explainJob(endedJob(1, 3), at(70)),
            "Job <1> is EXIT. It started 65s ago on host <n1> of cluster <west>.\n"
            "  Exited with exit code 3 at Sat Mar  9 22:36:05\n");
}

TEST_F(Reports, SiteTablesHaveLsfsColumns) {
  const std::vector<QueueStatus> queues{{.name = "admin", .priority = 50, .tally = {1, 2, 3, 4}}};
  EXPECT_EQ(queueTable(queues, {}),
            "QUEUE_NAME      PRIO STATUS          MAX JL/U JL/P JL/H NJOBS  PEND   RUN  SUSP\n"
            "admin            50  Open:Active       -    -    -    -    10     3     3     4\n");
  EXPECT_EQ(clusterTable({}, false),
            "CLUSTER_NAME   STATUS   MASTER_HOST               ADMIN    HOSTS  SERVERS\n");
  EXPECT_EQ(userTable({}, {}),
            "USER/GROUP          JL/P    MAX  NJOBS   PEND    RUN  SSUSP  USUSP    RSV\n");
  EXPECT_EQ(groupTable({}, false), "GROUP_NAME    USERS                     GROUP_ADMIN\n");
}

TEST_F(Reports, ADownLinkShowsAsStale) {
  const ClusterList list{
      {{.name = "east", .up = true, .slots = 4, .freeSlots = 1},
       {.name = "west", .since = at(0), .problem = "wrong key", .host = "w", .jobsRunning = 2}},
      {{"out", true, "in", "west", FlowStatus::Disconnected}}};
  EXPECT_THAT(flowTable(list),
              HasSubstr("out             send       in         west       disc\n"));
  EXPECT_THAT(flowTable(list), HasSubstr("2 job(s) at cluster <west> is stale"));
  EXPECT_THAT(statusReport(list, at(7)), HasSubstr("west     down 7s  (dials in)"));
  EXPECT_THAT(statusReport(list, at(7)), HasSubstr("\nwest: wrong key\n"));
}

TEST_F(Reports, ALimitsResourcesShareARow) {
  const LimitRow tasks{.name = "cap",
                       .keyword = "FWD_TASKS",
                       .source = "f:1",
                       .users = {"all", true, "al"},
                       .resource = Resource::ForwardedTasks,
                       .used = 3,
                       .max = 8};
  std::vector<LimitRow> rows{tasks, tasks, tasks};
  rows[1].users.member = "bo";
  rows[2].keyword = "FWD_JOBS";
  rows[2].resource = Resource::ForwardedJobs;
  EXPECT_EQ(limitTable(rows, true),
            "\nFORWARD LIMITS:\n\n"
            "NAME  USERS  QUEUES  PROJECTS  CLUSTERS  FWD_TASKS  FWD_JOBS\n"
            "cap   al     -       -         -         3/8        3/8\n"
            "cap   bo     -       -         -         3/8        -\n");
  EXPECT_EQ(limitTable(rows, false), "");
  EXPECT_EQ(limitSections(rows),
            "# f:1\nBegin Limit\nNAME         = cap\nPER_USER     = all\nFWD_TASKS    = 8\n"
            "FWD_JOBS     = 8\nEnd Limit\n");
}

TEST_F(Reports, AQueuesLimitIsWrittenAsALimitSectionWouldHaveIt) {
  const std::vector<LimitRow> rows{{.name = "q",
                                    .keyword = "QJOB_LIMIT",
                                    .source = "f:2",
                                    .queues = {"q"},
                                    .resource = Resource::Slots,
                                    .max = 4}};
  EXPECT_EQ(limitSections(rows),
            "# f:2, QJOB_LIMIT\nBegin Limit\nNAME         = q\nQUEUES       = q\n"
            "SLOTS        = 4\nEnd Limit\n");
}

TEST_F(Reports, ALimitCoversAUserThroughAGroup) {
  const Words alice{"alice", "physics"};
  EXPECT_TRUE(covers({}, alice));
  EXPECT_TRUE(covers({"physics/"}, alice));
  EXPECT_FALSE(covers({"all ~physics"}, alice));
  EXPECT_FALSE(covers({"all", true, "bob"}, alice));
}

}  // namespace
}  // namespace ferry::test
