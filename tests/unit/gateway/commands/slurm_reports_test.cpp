#include <gmock/gmock.h>

#include <array>
#include <ctime>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/reports/slurm/accounting_listing.h"
#include "gateway/reports/slurm/queue_fields.h"
#include "gateway/syntax/slurm/job_id_words.h"
#include "gateway/syntax/slurm/moments.h"
#include "schema/logic/indexes.h"
#include "schema/logic/verdict_words.h"
#include "tests/unit/gateway/commands/sample_jobs.h"

namespace ferry::test {
namespace {

std::string squeueLine(const JobView& job, std::string_view format, int second = 100) {
  SlurmListing<SlurmJob> listing(queueFields(), syntax::parseLetterFormat(format), {});
  listing.add({job, {.now = at(second), .cluster = "east"}});
  return listing.text(false);
}

std::string sacctLines(const JobView& job) {
  AccountingListing listing(syntax::parseAccountingFormat("state,exitcode"),
                            {.header = false, .delimiter = " "});
  const SlurmContext context;
  listing.addJob({job, context});
  listing.addBatchStep({job, context});
  return listing.text();
}

TEST(SlurmReports, NoJobThatFailedLooksLikeASuccess) {
  const auto ended = [](EndReason reason, int signal) {
    JobView job = endedJob(1, signal == 0 ? 0 : 128 + signal);
    job.result->reason = reason;
    job.result->endingSignal = signal;
    return sacctLines(job);
  };
  EXPECT_EQ(ended(EndReason::None, 0), "COMPLETED 0:0 \nCOMPLETED 0:0 \n");
  EXPECT_EQ(ended(EndReason::Data, 0), "FAILED 1:0 \nFAILED 1:0 \n");
  EXPECT_EQ(ended(EndReason::Lost, 0), "NODE_FAIL 1:0 \nCANCELLED 1:0 \n");
  EXPECT_EQ(ended(EndReason::RunLimit, 15), "TIMEOUT 0:0 \nCANCELLED 0:15 \n");
  EXPECT_EQ(ended(EndReason::MemoryLimit, 9), "OUT_OF_MEMORY 0:125 \nOUT_OF_MEMORY 0:125 \n");
}

TEST(SlurmReports, TheReasonIsThatOfTheClusterNearestToStartingTheJob) {
  JobView job = pendingJob(1);
  job.verdicts = {because(Cause::QueueOnlyForwards), because(Cause::LinkDown)};
  EXPECT_EQ(squeueLine(job, "%R"), "(ReqNodeNotAvail)\n");
  job.verdicts.push_back(because(Cause::TooFewFreeSlots));
  EXPECT_EQ(squeueLine(job, "%R"), "(Resources)\n");
}

TEST(SlurmReports, SuspendedTimeIsNotRunTimeAndSilenceIsNoFailure) {
  JobView job = forwardedJob(1);
  job.spec.runLimit = Seconds(7200);
  job.events.insert(job.events.end(),
                    {{at(15), EventKind::Suspended}, {at(45), EventKind::Resumed}});
  job.state = JobState::Unknown;
  EXPECT_EQ(squeueLine(job, "%t %M %L %N"), "R 1:05 1:58:55 n1\n");
}

TEST(SlurmReports, ANameCannotForgeALineOrBeCutInsideACharacter) {
  EXPECT_EQ(squeueLine(pendingJob(1, "é\n2 R"), "\x1e%i\x1f%j|%1j|%.3i"),
            "\x1e"
            "1\x1fé\\n2 R|é|  1\n");
}

TEST(SlurmReports, SizesTimesAndTasksAreWrittenAsInSlurm) {
  EXPECT_EQ(slurmMebibytes(1500, {}), "1500M");
  EXPECT_EQ(slurmMebibytes(1536, {}), "1.50G");
  EXPECT_EQ(slurmMebibytes(4096, {.converts = false}), "4096M");
  EXPECT_EQ(slurmMebibytes(100, {.unit = 'G'}), "0.10G");
  EXPECT_EQ(slurmBytes(2048, {.converts = false}), "2048");
  EXPECT_EQ(slurmCpuTime(Millis(67'250)), "01:07.250");
  EXPECT_EQ(shortSlurmDuration(Seconds(183'600)), "2-03:00:00");
  EXPECT_EQ(slurmTaskList(std::vector<IndexRange>{{0, 6, 3}, {7, 9}}), "0,3,6-9");
  EXPECT_EQ(slurmTaskList(std::vector<IndexRange>{{0, 30, 3}, {33, 33}}), "0-33:3");
  EXPECT_EQ(slurmTimeText(at(0), "%s", at(0)), "1710023700");
}

TEST(SlurmWords, IdsAreReadWithTheirTasksStepAndOrigin) {
  const syntax::SlurmJobId id = syntax::parseSlurmJobId("12_[20,0-9:3%2].batch@east.example");
  EXPECT_EQ(id.whole, (JobRef{"east.example", JobId{12}}));
  EXPECT_EQ(toString(id.tasks) + id.step, "0-9:3,20batch");
  EXPECT_TRUE(syntax::parseSlurmJobId("12_*").tasks.empty());
  for (const char* bad : {"", "0", "x", "12_", "12_[]", "12_[3-1]", "12_[1:0]", "12_1-3", "12_1_*",
                          "12.", "12@", "12_[0-2000000000]", "99999999999999999999"})
    EXPECT_THROW(syntax::parseSlurmJobId(bad), syntax::Error) << bad;
}

TEST(SlurmWords, MomentsAreReadInEachOfSlurmsForms) {
  const std::tm now{
      .tm_sec = 5, .tm_min = 35, .tm_hour = 22, .tm_mday = 9, .tm_mon = 2, .tm_year = 124};
  const auto read = [&](const char* text) {
    syntax::SlurmMoment moment = syntax::parseSlurmMoment(text, now);
    const std::time_t time = ::timegm(&moment.calendar) + moment.offset.count();
    std::array<char, 32> written{};
    std::tm calendar{};
    std::strftime(written.data(), written.size(), "%F %T", ::gmtime_r(&time, &calendar));
    return std::string(written.data());
  };
  for (const auto& [text, meant] : std::vector<std::pair<const char*, const char*>>{
           {"2023-01-31T12:00", "2023-01-31 12:00:00"},
           {"1970-01-01", "1970-01-01 00:00:00"},
           {"01/31/23-12:00:07", "2023-01-31 12:00:07"},
           {"01/31/2023", "2023-01-31 00:00:00"},
           {"0131", "2024-01-31 00:00:00"},
           {"013123", "2023-01-31 00:00:00"},
           {"3:15 PM", "2024-03-09 15:15:00"},
           {"12:30", "2024-03-09 12:30:00"},
           {"now-2days", "2024-03-07 22:35:05"},
           {"NOW+90", "2024-03-09 22:36:35"},
           {"tomorrow", "2024-03-10 00:00:00"}})
    EXPECT_EQ(read(text), meant) << text;
  for (const char* bad : {"", "now-", "now-2years", "2023-13-01", "25:00", "yesterday"})
    EXPECT_THROW(read(bad), syntax::Error) << bad;
}

}  // namespace
}  // namespace ferry::test
