#include "platform/spawn.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include <sys/stat.h>
#include <algorithm>
#include "platform/child_process.h"
#include "tests/support/temp_dir.h"

namespace ferry::test {
namespace {

using testing::HasSubstr;

constexpr int kSpawnPatienceMillis = 20'000;
constexpr std::size_t kSpawnOutputBytes = 65'536;

int reapChild(pid_t child) {
  int status = 0;
  checked(::waitpid(child, &status, 0), "waitpid");
  return exitCodeOf(status);
}

// Runs the words with their standard output on a pipe, and returns what they print.
std::string outputOfSpawn(std::vector<std::string> words, Spawn request = {}) {
  Pipe output = makePipe();
  request.program = words.front();
  request.words = std::move(words);
  request.descriptors = {kDevNull, output.writing.get(), kInherited};
  const pid_t child = spawn(std::move(request));
  output.writing = Fd();
  std::string text = readUpTo(output.reading.get(), kSpawnOutputBytes);
  EXPECT_EQ(reapChild(child), 0);
  return text;
}

// A pipe hangs up once every process that holds its writing end has ended.
bool hangsUp(const Fd& reading) {
  pollfd end{.fd = reading.get()};
  return ::poll(&end, 1, kSpawnPatienceMillis) == 1 && (end.revents & POLLHUP) != 0;
}

TEST(Spawning, NumbersTheDescriptorsInTheOrderGiven) {
  Pipe first = makePipe();
  Pipe second = makePipe();
  // Each pipe goes to the other's number, which works only if neither is overwritten on the way.
  const auto one = static_cast<std::size_t>(first.writing.get());
  const auto two = static_cast<std::size_t>(second.writing.get());
  std::vector<int> descriptors(std::max(one, two) + 1, kDevNull);
  descriptors[one] = second.writing.get();
  descriptors[two] = first.writing.get();
  const pid_t child =
      spawn({.program = "/bin/sh",
             .words = {"sh", "-c", "cat && echo a >/dev/fd/$0 && echo b >/dev/fd/$1",
                       std::to_string(one), std::to_string(two)},
             .descriptors = descriptors});
  first.writing = Fd();
  second.writing = Fd();
  EXPECT_EQ(reapChild(child), 0);
  EXPECT_EQ(readUpTo(first.reading.get(), kSpawnOutputBytes), "b\n");
  EXPECT_EQ(readUpTo(second.reading.get(), kSpawnOutputBytes), "a\n");
}

TEST(Spawning, PassesOtherDescriptorsOnlyWithoutIsolation) {
  const Fd inheritable(
      checked(::fcntl(openFile("/dev/null", O_RDONLY).get(), F_DUPFD, 100), "dup"));
  const std::vector<std::string> words{"/bin/sh", "-c", "test -e /dev/fd/$0; echo $?",
                                       std::to_string(inheritable.get())};
  EXPECT_EQ(outputOfSpawn(words), "0\n");
  EXPECT_EQ(outputOfSpawn(words, {.isolation = Isolation::Group}), "1\n");
  EXPECT_EQ(outputOfSpawn(words, {.isolation = Isolation::Session}), "1\n");
}

TEST(Spawning, MakesTheChildLeadAGroupOrASession) {
  for (const Isolation isolation : {Isolation::None, Isolation::Group, Isolation::Session}) {
    Pipe input = makePipe();
    const pid_t child = spawn({.program = "cat",
                               .words = {"cat"},
                               .descriptors = {input.reading.get(), kDevNull, kInherited},
                               .isolation = isolation});
    EXPECT_EQ(::getpgid(child), isolation == Isolation::None ? ::getpgid(0) : child);
    EXPECT_EQ(::getsid(child), isolation == Isolation::Session ? child : ::getsid(0));
    input.writing = Fd();
    EXPECT_EQ(reapChild(child), 0);
  }
}

TEST(Spawning, ResetsSignalsOnlyWithIsolation) {
  const auto handlerBefore = std::signal(SIGUSR1, SIG_IGN);
  sigset_t blocked{};
  sigset_t maskBefore{};
  ::sigemptyset(&blocked);
  ::sigaddset(&blocked, SIGUSR2);
  ::pthread_sigmask(SIG_BLOCK, &blocked, &maskBefore);
  const auto has = [](Isolation isolation, const std::string& field, int signal) {
    const std::string status =
        outputOfSpawn({"cat", "/proc/self/status"}, {.isolation = isolation});
    const auto set = std::stoull(status.substr(status.find(field) + field.size()), nullptr, 16);
    return (set >> static_cast<unsigned>(signal - 1) & 1U) != 0;
  };
  for (const Isolation isolation : {Isolation::None, Isolation::Group, Isolation::Session}) {
    EXPECT_EQ(has(isolation, "SigIgn:", SIGUSR1), isolation == Isolation::None);
    EXPECT_EQ(has(isolation, "SigBlk:", SIGUSR2), isolation == Isolation::None);
  }
  ::pthread_sigmask(SIG_SETMASK, &maskBefore, nullptr);
  static_cast<void>(std::signal(SIGUSR1, handlerBefore));
}

TEST(Spawning, GivesTheEnvironmentAndTheFolder) {
  EXPECT_EQ(outputOfSpawn({"env"}, {.environment = {{"ONLY=this"}}}), "ONLY=this\n");
  EXPECT_EQ(outputOfSpawn({"pwd", "-P"}, {.folder = "/"}), "/\n");
}

TEST(Spawning, ThrowsForAMissingProgram) {
  const TempDir dir;
  try {
    spawn({.program = dir / "missing", .words = {"missing"}});
    FAIL() << "it was started";
  } catch (const std::system_error& error) {
    EXPECT_EQ(error.code().value(), ENOENT);
    EXPECT_THAT(error.what(), HasSubstr("cannot run " + dir / "missing"));
  }
}

// The child and a process that it starts both hold a named pipe open, to show that they live.
class ChildProcesses : public testing::Test {
 protected:
  ChildProcesses() {
    checked(::mkfifo((dir / "alive").c_str(), S_IRWXU), "mkfifo");
    alive = openFile(dir / "alive", O_RDONLY | O_NONBLOCK);
  }

  [[nodiscard]] ChildProcess::Launch launch() const {
    return {.words = {"/bin/sh", "-c", "exec >alive; sleep 60 & echo started; wait"},
            .environment = {"PATH=/usr/bin:/bin"},
            .folder = dir.path()};
  }

  [[nodiscard]] bool hasStarted() const {
    pollfd started{.fd = alive.get(), .events = POLLIN};
    return ::poll(&started, 1, kSpawnPatienceMillis) == 1 && started.revents == POLLIN;
  }

  TempDir dir;
  Fd alive;
};

TEST_F(ChildProcesses, LoseTheirGroupWithTheObject) {
  {
    const ChildProcess child(launch());
    ASSERT_TRUE(hasStarted());
  }
  EXPECT_TRUE(hangsUp(alive));
}

TEST_F(ChildProcesses, LoseTheirGroupWhenTheOwnerIsKilled) {
  Pipe ready = makePipe();
  const pid_t owner = checked(::fork(), "fork");
  if (owner == 0) {
    [&]() noexcept {
      ChildProcess child(launch());
      writeAll(ready.writing.get(), "y");
      child.wait(2 * kSpawnPatienceMillis);
      ::_exit(0);
    }();
  }
  ready.writing = Fd();
  EXPECT_EQ(readUpTo(ready.reading.get(), 1), "y");
  EXPECT_TRUE(hasStarted());
  ::kill(owner, SIGKILL);
  EXPECT_EQ(reapChild(owner), kSignalExitBase + SIGKILL);
  EXPECT_TRUE(hangsUp(alive));
}

TEST_F(ChildProcesses, KeepWhatTheyPrintAndTheirExitCode) {
  ChildProcess child({.words = {"/bin/sh", "-c", "echo out; echo err >&2; exit 3"}});
  EXPECT_EQ(child.wait(kSpawnPatienceMillis), 3);
  EXPECT_EQ(child.output(), "out\n");
  EXPECT_EQ(child.errors(), "err\n");
}

}  // namespace
}  // namespace ferry::test
