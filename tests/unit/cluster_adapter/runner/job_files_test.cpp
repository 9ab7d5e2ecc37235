// The files of `bsub -f`, as helpers and runners handle them.
#include <gmock/gmock.h>
#include <unistd.h>

#include "cluster_adapter/spool/attempt_folder.h"
#include "schema/bounds.h"
#include "schema/logic/run_bounds.h"
#include "tests/unit/cluster_adapter/driver_fixture.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr Piece kBack{Part::CopyBack, 0};

class JobFiles : public DriverTest {
 protected:
  FileOutcome transfer(const TestJob& job, const FileRequest& request) {
    return outcomeOf([&](const ClusterDriver::Done& done) {
      driver->transfer(account, job.key(), request, done);
    });
  }

  void keep(const TestJob& job, const std::string& bytes) {
    const FileFacts facts{.bytes = bytes.size(), .mode = 0640, .version = 1};
    ASSERT_EQ(transfer(job, StageFile{kBack, facts, 0, bytes}).arrived, bytes.size());
  }

  FileOutcome giveBack(const TestJob& job, const std::string& path, bool append) {
    return transfer(job, ReturnFile{.path = path, .append = append});
  }

  TestJob copying(std::string command, std::vector<FileCopy> copies) {
    TestJob job = makeJob(std::move(command));
    job.manifest.details.copies = std::move(copies);
    return job;
  }
};

TEST_F(JobFiles, ATransferResumesFromItsLastSyncAndOnlyForTheSameVersion) {
  const TestJob job = makeJob("true");
  FileFacts facts{.bytes = 20 * bounds::kMiB, .version = 5};
  const auto add = [&](std::uint64_t offset) {
    return transfer(job, StageFile{kBack, facts, offset, std::string(bounds::kChunkBytes, 'x')})
        .arrived;
  };
  for (std::uint64_t offset = 0; offset < 9 * bounds::kMiB; offset += bounds::kChunkBytes) {
    ASSERT_EQ(add(offset), offset + bounds::kChunkBytes);
  }
  restartDriver();
  EXPECT_EQ(add(0), 8 * bounds::kMiB);
  facts.version = 7;
  EXPECT_EQ(add(0), bounds::kChunkBytes);
}

TEST_F(JobFiles, AnAppendThatWasCutShortIsFinishedAndNeverRepeated) {
  const TestJob job = makeJob("true");
  const std::string kept = spooledPath(spool().kept(job.key()), kBack);
  giveFile("log", "old\n");
  keep(job, "new lines\n");
  fs::create_hard_link(kept, dir / "saved");
  ASSERT_EQ(giveBack(job, inWork("log"), true).problem, "");

  // As a crash in mid-write leaves things.
  fs::rename(dir / "saved", kept);
  ASSERT_TRUE(fs::remove(kept + ".done"));
  fs::resize_file(inWork("log"), 7);
  for (int repeat = 0; repeat < 2; ++repeat) {
    keep(job, "new lines\n");
    EXPECT_EQ(giveBack(job, inWork("log"), true).problem, "");
    EXPECT_EQ(readFile(inWork("log")), "old\nnew lines\n");
    EXPECT_FALSE(fs::exists(kept));
  }
}

TEST_F(JobFiles, AReplacementFollowsALinkKeepsTheModeAndNeverShowsHalfDone) {
  const TestJob job = makeJob("true");
  giveFile("real", "old");
  fs::permissions(inWork("real"), fs::perms{0600});
  fs::create_symlink("real", inWork("link"));
  std::ifstream earlierReader(inWork("real"));
  keep(job, "newer");
  EXPECT_EQ(giveBack(job, inWork("link"), false).problem, "");
  EXPECT_TRUE(fs::is_symlink(inWork("link")));
  EXPECT_EQ(readFile(inWork("real")), "newer");
  EXPECT_EQ(fs::status(inWork("real")).permissions(), fs::perms{0600});
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(earlierReader), {}), "old");
}

TEST_F(JobFiles, AWriteProtectedFileAndAPipeWithoutAReaderAreRefused) {
  const TestJob job = makeJob("true");
  giveFile("protected", "old");
  fs::permissions(inWork("protected"), fs::perms{0444});
  ASSERT_EQ(run(makeJob("mkfifo pipe")).exitCode, 0);
  keep(job, "new");
  EXPECT_EQ(giveBack(job, inWork("protected"), false).problem, "Permission denied");
  EXPECT_NE(giveBack(job, inWork("pipe"), false).problem, "");
  EXPECT_EQ(readFile(inWork("protected")), "old");
  EXPECT_EQ(readFile(spooledPath(spool().kept(job.key()), kBack)), "new");
}

TEST_F(JobFiles, WhatTheRunnerCannotWriteIsLeftForTheOrigin) {
  const TestJob job = copying("echo result > made", {{"no/folder", "made", false, true},
                                                     {"fine", "made", false, true},
                                                     {"x", "absent", false, true}});
  const std::vector<ReturnedFile> files = run(job).returned;
  ASSERT_EQ(files.size(), 3U);
  EXPECT_TRUE(awaitsFetching(files[0]));
  EXPECT_EQ(transfer(job, ReadGathered{}).bytes, "result\n");
  EXPECT_FALSE(awaitsFetching(files[1]));
  EXPECT_EQ(readFile(inWork("fine")), "result\n");
  EXPECT_EQ(files[2].problem, "No such file or directory");
}

TEST_F(JobFiles, AFileIsNotReplacedByItsOwnOlderCopyButItsNamesakeIs) {
  const TestJob job = makeJob("mkdir other; echo namesake > other/params; echo old > params");
  run(job);
  const FileOutcome read = transfer(job, ReadInput{inWork("params")});
  run(makeJob("echo edited > saved; mv saved params"));
  std::uint32_t copy = 0;
  for (const std::string name : {"params", "other/params"}) {
    transfer(job, StageFile{{Part::CopyBack, copy}, read.file, 0, read.bytes});
    EXPECT_EQ(transfer(job, ReturnFile{.copy = copy++, .path = inWork(name)}).problem, "");
  }
  EXPECT_EQ(readFile(inWork("params")), "edited\n");
  EXPECT_EQ(readFile(inWork("other/params")), "old\n");
}

TEST_F(JobFiles, ARepeatedReportIsWrittenOnceThoughTheCopiesFareOtherwise) {
  const TestJob job = copying("true", {{"res", "res", false, true}});
  EndedRun run{job.manifest.spec, job.manifest.details, {.key = job.key()}};
  run.details.output.path = "out";
  const auto deliverWith = [&](const std::string& problem) {
    run.placement.execution.result = RunResult{.returned = {{.problem = problem}}};
    outcomeOf([&](const ClusterDriver::Done& done) { driver->deliver(account, run, done, ""); });
    return readFile(inWork("out"));
  };
  const std::string first = deliverWith("no room");
  EXPECT_THAT(first, HasSubstr("no room"));
  ASSERT_TRUE(fs::remove(outputPath(spool().kept(job.key()), Part::Output) + ".done"));
  EXPECT_EQ(deliverWith("another cause"), first);
}

TEST_F(JobFiles, AMissingInputStopsTheJobBeforeItStarts) {
  const RunResult result = run(copying("touch ran", {{"absent", "in", true}}));
  EXPECT_EQ(result.reason, EndReason::InputFailed);
  EXPECT_THAT(result.message, HasSubstr(inWork("absent")));
  EXPECT_FALSE(fs::exists(inWork("ran")));
}

TEST_F(JobFiles, OnlyTheJobsOwnWorkKeepsAScratchFolder) {
  giveFile("in", "data");
  const auto keepsScratch = [&](std::string command) {
    TestJob job =
        copying(std::move(command), {{"in", "a/b/in", true}, {"out", "out", false, true}});
    job.manifest.details.workDir = "/no/such/folder";
    return run(job).scratchKept;
  };
  EXPECT_FALSE(keepsScratch("cp a/b/in out"));
  EXPECT_EQ(readFile(inWork("out")), "data");
  EXPECT_TRUE(keepsScratch("echo more >> a/b/in"));
}

TEST_F(JobFiles, TheMostCopiesAllFailingStillGiveAResult) {
  const FileCopy hopeless{"x", std::string(4000, 'n'), false, true};
  const RunResult result = run(copying("exit 4", {bounds::kListEntries, hopeless}));
  EXPECT_EQ(result.exitCode, 4);
  ASSERT_EQ(result.returned.size(), bounds::kListEntries);
  EXPECT_EQ(result.returned.back().problem, "File name too long");
}

TEST_F(JobFiles, OnlyTheManifestIsInANewerFormat) {
  const TestJob job = makeJob("true");
  run(job);
  const std::string folder = spool().attempt(job.key());
  EXPECT_THAT(readFile(pathIn(folder, "sheet")), testing::StartsWith("ferry-spool 3\n"));
  EXPECT_THAT(readFile(pathIn(folder, "result")), testing::StartsWith("ferry-spool 1\n"));
}

TEST(RunBounds, CutListsWithoutSplittingAHostList) {
  RunStart start{.hosts = {1000, HostShare{"node", 1}}};
  boundHosts(start);
  EXPECT_EQ(start.hosts.size(), bounds::kListEntries);
  start.hosts[3].names.assign(5000, 'n');
  boundHosts(start);
  EXPECT_EQ(start.hosts.size(), 3U);

  RunResult result{.returned = {1000, ReturnedFile{.problem = std::string(5000, '!')}}};
  boundReturnedFiles(result);
  EXPECT_EQ(result.returned.size(), bounds::kListEntries);
  EXPECT_EQ(result.returned[0].problem.size(), 128U);
}

}  // namespace
}  // namespace ferry::test
