// The -o and -e files, written by the runner or from the kept copy at the origin.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "cluster_adapter/output/report.h"
#include "schema/bounds.h"
#include "tests/unit/cluster_adapter/driver_fixture.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFollows = "The output (if any) follows:\n\n";

EndedRun handoverOf(const TestJob& job, const RunResult& result = {.hasExitCode = true}) {
  return {.spec = job.manifest.spec,
          .details = job.manifest.details,
          .placement = {.key = job.key(),
                        .cluster = "west",
                        .queue = "receive",
                        .execution = {.phase = Phase::Ended,
                                      .account = "alice",
                                      .start = RunStart{.host = "node", .workDir = "/elsewhere"},
                                      .result = result}}};
}

class Output : public DriverTest {
 protected:
  TestJob jobWriting(std::string command, OutputFile out, OutputFile error = {}) {
    TestJob job = makeJob(std::move(command));
    job.manifest.details.output = std::move(out);
    job.manifest.details.error = std::move(error);
    job.manifest.deliverOutput = true;
    return job;
  }

  void stage(const TestJob& job, std::string_view bytes, Part part = Part::Output) {
    for (std::size_t at = 0; at < bytes.size(); at += bounds::kChunkBytes) {
      const FileOutcome staged = outcomeOf([&](const ClusterDriver::Done& done) {
        driver->stage(account, job.key(), part, at,
                      std::string(bytes.substr(at, bounds::kChunkBytes)), done);
      });
      ASSERT_EQ(staged.problem, "");
    }
  }

  FileOutcome deliver(const TestJob& job) {
    return outcomeOf(
        [&](const ClusterDriver::Done& done) { driver->deliver(account, handoverOf(job), done); });
  }

  // Leaves things as a crash would, when the file had `size` bytes.
  void rewind(const TestJob& job, std::string_view file, std::size_t size) {
    ASSERT_TRUE(fs::remove(spool().kept(job.key()) + "/stdout.done"));
    fs::resize_file(inWork(file), size);
  }

  // Returns the reading end.
  Fd makePipe(std::string_view name) {
    checked(::mkfifo(inWork(name).c_str(), 0), name);
    checked(::chmod(inWork(name).c_str(), DEFFILEMODE), name);
    return openFile(inWork(name), O_RDONLY | O_NONBLOCK);
  }

  // While it is held, a delivery to the file waits.
  Fd lockFile(std::string_view name) {
    Fd file = openFile(inWork(name), O_WRONLY);
    struct flock whole{};
    whole.l_type = F_WRLCK;
    checked(::fcntl(file.get(), F_OFD_SETLK, &whole), name);
    return file;
  }

  std::string file(std::string_view name) { return readFile(inWork(name)); }
};

TEST_F(Output, TheRunnerWritesTheReportAndOutput) {
  TestJob job = jobWriting("for display", {"out.%J"}, {"~/err.%J"});
  job.script = "echo hello\necho oops >&2\nexit 3\n";
  job.manifest.details.umask = 027;
  EXPECT_TRUE(run(job).delivered);
  const std::string text = file("out.1");
  const std::string rule(60, '-');
  for (const std::string& part : std::vector<std::string>{
           "\nSubject: Job 1: <demo> in cluster <east> Exited\n\nJob <demo> was submitted ",
           "from host <login> by user <ali> in cluster <east> at ",
           "in queue <receive>, as user <alice> in cluster <west> at ",
           "\n<" + work + "> was used as the working directory.\nStarted at ",
           fmt::format("\n{0}\n# LSBATCH: User input\n{1}{0}\n", rule, job.script),
           "\nExited with exit code 3.\n\nResource usage summary:\n\n    CPU time :     "}) {
    EXPECT_EQ(occurrences(text, part), 1U) << part << text;
  }
  EXPECT_TRUE(text.ends_with(
      fmt::format("{}hello\n\n\nPS:\n\nRead file <{}> for stderr output of this job.\n\n", kFollows,
                  inWork("err.1"))));
  EXPECT_EQ(file("err.1"), "oops\n");
  EXPECT_EQ(output(job), "hello\n");

  struct stat status{};
  ASSERT_EQ(::stat(inWork("out.1").c_str(), &status), 0);
  EXPECT_EQ(status.st_uid, account.uid.value);
  EXPECT_EQ(status.st_mode & ALLPERMS, 0640U);
}

TEST_F(Output, TheReportNamesAKillAndAPrivateFolder) {
  EndedRun job =
      handoverOf(makeJob("x"), {.hasExitCode = true, .exitCode = 130, .reason = EndReason::Owner});
  job.spec.name = "two\nlines";
  job.placement.execution.start->scratch = true;
  const std::string text = reportHead(job, "");
  EXPECT_EQ(occurrences(text, "\nTERM_OWNER: job killed by owner.\nExited with exit code 130.\n"),
            1U);
  EXPECT_EQ(occurrences(text, "That is a private folder"), 1U);
  EXPECT_EQ(occurrences(text, "<two lines>"), 2U);
}

TEST_F(Output, AppendsOrOverwrites) {
  giveFile("kept", "before\n");
  giveFile("replaced", "before\n");
  run(jobWriting("echo out; echo err >&2", {"kept"}, {"replaced", true}));
  EXPECT_TRUE(file("kept").starts_with("before\nSender: LSF System"));
  EXPECT_EQ(occurrences(file("kept"), "\nSuccessfully completed.\n\nResource usage"), 1U);
  EXPECT_EQ(file("replaced"), "err\n");
}

TEST_F(Output, OneFileMayTakeBothStreams) {
  run(jobWriting("echo 1 >&2; echo 2; echo 3 >&2", {"same", true}, {"same", true}));
  EXPECT_TRUE(file("same").ends_with(fmt::format("{}1\n2\n3\n", kFollows)));

  run(jobWriting("echo out; echo err >&2", {"alias", true}, {inWork("alias"), true}));
  EXPECT_EQ(occurrences(file("alias"), fmt::format("{}out\n", kFollows)), 1U);
  EXPECT_TRUE(file("alias").ends_with("\nerr\n"));
}

TEST_F(Output, AFolderGetsFilesNamedAfterTheJob) {
  EXPECT_TRUE(run(jobWriting("echo out; echo err >&2", {"logs/"}, {"logs/"})).delivered);
  EXPECT_EQ(occurrences(file("logs/1.out"), "\nout\n"), 1U);
  EXPECT_EQ(file("logs/1.err"), "err\n");
  run(jobWriting("echo again", {"logs"}));
  EXPECT_TRUE(file("logs/2.out").ends_with("\nagain\n"));
}

TEST_F(Output, TheNullDeviceTakesNoRoomInTheSpool) {
  const RunResult silent = run(jobWriting("echo out; echo err >&2", {"/dev/null", true}));
  EXPECT_TRUE(silent.delivered);
  EXPECT_EQ(silent.outputBytes + silent.errorBytes, 0U);
  EXPECT_TRUE(run(jobWriting("echo out; echo err >&2", {"/dev/null"}, {"err"})).delivered);
  EXPECT_EQ(file("err"), "err\n");
}

TEST_F(Output, TheRunnerWritesBothFilesOrNeither) {
  for (const auto& [error, cause] :
       {std::pair<std::string, std::string>{"out/err", ": Not a directory"},
        {"/dev/full", ": No space"}}) {
    giveFile("out", "before\n");
    const TestJob job = jobWriting("echo out; echo err >&2; exit 4", {"out"}, {error});
    const RunResult result = run(job);
    EXPECT_FALSE(result.delivered);
    EXPECT_EQ(result.exitCode, 4);
    EXPECT_EQ(file("out"), "before\n");

    stage(job, output(job));
    stage(job, output(job, Part::Error), Part::Error);
    const FileOutcome outcome = deliver(job);
    EXPECT_TRUE(outcome.final);
    EXPECT_EQ(occurrences(outcome.problem, error + cause), 1U) << outcome.problem;
    EXPECT_EQ(readFile(outcome.folder + "/stderr"), "err\n");
    EXPECT_TRUE(deliver(job).final);
    EXPECT_EQ(occurrences(file("out"), fmt::format("{}out\n", kFollows)), 1U);
  }
}

TEST_F(Output, WithoutAFileTheKeptCopyServes) {
  const TestJob job = jobWriting("seq 100000", {});
  EXPECT_FALSE(run(job).delivered);
  const std::string text = output(job);
  ASSERT_GT(text.size(), 2 * bounds::kChunkBytes);
  stage(job, text);
  stage(job, text);
  EXPECT_EQ(deliver(job).problem, "");
  remove(job, CleanupKind::RemoveAttemptFolder);
  EXPECT_TRUE(output(job, Part::Output, OutputPlace::KeptCopy) == text);
  EXPECT_TRUE(fs::is_empty(work));

  EXPECT_EQ(remove(job, CleanupKind::RemoveKeptOutput).problem, "");
  EXPECT_FALSE(fs::exists(spool().kept(job.key())));
}

TEST_F(Output, EmptyOutputNeedsNoStagingAndARepeatDoesNothing) {
  const TestJob job = jobWriting("true", {"out", true}, {"err"});
  EXPECT_EQ(deliver(job).problem, "");
  EXPECT_EQ(occurrences(file("out"), kFollows), 1U);
  EXPECT_TRUE(fs::exists(inWork("err")));
  giveFile("out", "a later job's\n");
  EXPECT_EQ(deliver(job).problem, "");
  EXPECT_EQ(file("out"), "a later job's\n");
}

TEST_F(Output, ADeliveryCutShortAnywhereIsCompleted) {
  for (const bool overwrite : {false, true}) {
    giveFile("out", "before\n");
    const TestJob job = jobWriting("x", {"out", overwrite});
    stage(job, std::string(2 * bounds::kChunkBytes, 'x'));
    deliver(job);
    const std::string whole = file("out");
    for (const std::size_t size : {7UL, 8UL, 300UL, whole.size() / 2, whole.size()}) {
      rewind(job, "out", size);
      EXPECT_EQ(deliver(job).problem, "");
      EXPECT_TRUE(file("out") == whole) << size;
    }
  }
}

TEST_F(Output, ARepeatKnowsItsTextFromWhatOthersAppended) {
  const TestJob job = jobWriting("x", {"out"});
  stage(job, "mine\n");
  deliver(job);
  const std::string mine = file("out");

  rewind(job, "out", mine.size());
  giveFile("out", mine + "theirs\n");
  deliver(job);
  EXPECT_EQ(file("out"), mine + "theirs\n");

  rewind(job, "out", 0);
  giveFile("out", "Sender: another job\n");
  deliver(job);
  EXPECT_EQ(file("out"), "Sender: another job\n" + mine);
}

TEST_F(Output, JobsAppendingToOneFileDoNotInterleave) {
  constexpr std::size_t kBytes = 3'000'000;
  std::map<char, TestJob> jobs;
  for (const char letter : {'A', 'B', 'C', 'D', 'E', 'F'}) {
    const std::string command = fmt::format("head -c {} /dev/zero | tr '\\0' {}", kBytes, letter);
    start(jobs[letter] = jobWriting(command + "; " + waitingFor("go"), {"all"}));
  }
  giveFile("go", "");
  for (const auto& [letter, job] : jobs) EXPECT_TRUE(finish(job).result->delivered);
  const std::string text = file("all");
  EXPECT_EQ(occurrences(text, kFollows), jobs.size());
  for (const auto& [letter, job] : jobs) {
    EXPECT_EQ(occurrences(text, std::string(kFollows) + std::string(kBytes, letter)), 1U) << letter;
  }
}

TEST_F(Output, ARunnerKilledWhileDeliveringLosesNothing) {
  giveFile("out", "");
  Fd lock = lockFile("out");
  const TestJob job = jobWriting("echo once; exit 6", {"out"});
  start(job);
  const pid_t runner = runnerOf(latest[job.key()]);
  await([&] { return fs::exists(spool().attempt(job.key()) + "/ended"); });
  ::kill(runner, SIGKILL);
  await([&] { return !isAlive(runner); });
  lock = Fd();
  const RunResult result = finish(job).result.value();
  EXPECT_EQ(result.exitCode, 6);
  EXPECT_TRUE(result.delivered);
  EXPECT_EQ(occurrences(file("out"), "Sender:"), 1U);
  EXPECT_TRUE(file("out").ends_with("\nonce\n"));
}

TEST_F(Output, APipeGetsTheOutputOnlyIfItIsRead) {
  Fd reader = makePipe("pipe");
  EXPECT_TRUE(run(jobWriting("echo piped", {"pipe"})).delivered);
  std::string text(bounds::kChunkBytes, '\0');
  text.resize(
      static_cast<std::size_t>(checked(::read(reader.get(), text.data(), text.size()), "")));
  EXPECT_TRUE(text.ends_with("\npiped\n"));

  reader = Fd();
  const TestJob unread = jobWriting("echo lost", {"pipe"});
  EXPECT_FALSE(run(unread).delivered);
  EXPECT_EQ(deliver(unread).problem, inWork("pipe") + ": nothing is reading from it");
}

TEST_F(Output, AHungPathHoldsUpNeitherTheResultNorOtherWork) {
  const Fd neverRead = makePipe("pipe");
  settings.patience = Seconds(3);
  driver->reconfigure(settings);
  const TestJob job = jobWriting("head -c 2000000 /dev/zero >&2; exit 9", {"out"}, {"pipe"});
  giveFile("out", "before\n");
  const RunResult result = run(job);
  EXPECT_EQ(result.exitCode, 9);
  EXPECT_FALSE(result.delivered);
  EXPECT_EQ(file("out"), "before\n");

  stage(job, output(job, Part::Error), Part::Error);
  std::optional<FileOutcome> hung;
  driver->deliver(account, handoverOf(job),
                  [&](FileOutcome outcome) { hung = std::move(outcome); });
  EXPECT_EQ(deliver(jobWriting("x", {"other"})).problem, "");
  await([&] { return hung.has_value(); });
  EXPECT_TRUE(hung->final);
  EXPECT_EQ(hung->problem, "the file system did not answer for 3 s");
  EXPECT_EQ(occurrences(file("out"), kFollows), 1U);
}

TEST_F(Output, FilesAreWrittenWithTheUsersRightsOnly) {
  if (::geteuid() != 0) GTEST_SKIP() << "needs a file that the job's user does not own";
  writeFile(dir / "roots", "untouched");
  const FileOutcome outcome = deliver(jobWriting("x", {dir / "roots", true}));
  EXPECT_EQ(outcome.problem, dir / "roots: Permission denied");
  EXPECT_EQ(readFile(dir / "roots"), "untouched");
}

}  // namespace
}  // namespace ferry::test
