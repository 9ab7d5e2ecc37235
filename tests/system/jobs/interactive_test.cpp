// bsub -I, -Ip and -Is, through pipes and at a real terminal.
#include <fcntl.h>
#include <fmt/core.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

using testing::EndsWith;
using testing::StartsWith;

constexpr int kPatienceMillis = 60'000;

// A user's command in the foreground of a terminal of 24 rows and 80 columns.
class Terminal {
 public:
  Terminal(const User& user, const std::string& command) {
    int master = -1;
    int slave = -1;
    checked(::openpty(&master, &slave, nullptr, nullptr, nullptr), "openpty");
    master_ = Fd(master);
    slave_ = Fd(slave);
    for (const int end : {master, slave}) ::fcntl(end, F_SETFD, FD_CLOEXEC);
    ::fcntl(master, F_SETFL, O_NONBLOCK);
    ::fchmod(slave, DEFFILEMODE);
    resize(24, 80);
    const std::string name = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", slave));
    process_ = user.spawn(
        fmt::format("unset LSB_NTRIES; TERM=dumb exec setsid -w sh -c {}",
                    shellWord(fmt::format("exec <>{} >&0 2>&0; exec {}", name, command))));
  }

  void type(std::string_view keys) const { writeAll(master_.get(), keys); }

  void resize(unsigned short rows, unsigned short columns) const {
    const winsize size{.ws_row = rows, .ws_col = columns};
    checked(::ioctl(master_.get(), TIOCSWINSZ, &size), "TIOCSWINSZ");
  }

  // Waits for this text, after that of the last wait.
  void await(const std::string& text) {
    try {
      awaitThat("the terminal shows " + text,
                [&] { return screen().find(text, seen_) != std::string::npos; });
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("{}\n{}", error.what(), screen_));
    }
    seen_ = screen_.find(text, seen_) + text.size();
  }

  [[nodiscard]] bool isRaw() const {
    termios mode{};
    checked(::tcgetattr(slave_.get(), &mode), "tcgetattr");
    return (mode.c_lflag & ICANON) == 0;
  }

  void awaitRaw(bool raw) const {
    awaitThat("the terminal changes its mode", [&] { return isRaw() == raw; });
  }

  void close() { master_ = Fd(); }
  std::optional<int> exitCode() { return process_->wait(kPatienceMillis); }

 private:
  const std::string& screen() {
    std::array<char, 4096> buffer{};
    ssize_t count = 0;
    while ((count = ::read(master_.get(), buffer.data(), buffer.size())) > 0)
      screen_.append(buffer.data(), static_cast<std::size_t>(count));
    return screen_;
  }

  Fd master_;
  Fd slave_;
  std::unique_ptr<ChildProcess> process_;
  std::string screen_;
  std::size_t seen_ = 0;
};

// The sums keep the echo of a line from passing for its answer.
void expectUsableShell(Terminal& terminal, const std::string& cluster) {
  terminal.await("<<Starting on ");
  terminal.awaitRaw(true);
  terminal.type("echo $LSB_EXEC_CLUSTER $LSB_INTERACTIVE $TERM $(stty size)\r");
  terminal.await(cluster + " Y dumb 24 80\r\n");

  terminal.type(
      "sh -c 'trap \"stty size; exit\" WINCH; echo $((1+1))go; while :; do sleep 0.1; done'\r");
  terminal.await("2go");
  terminal.resize(50, 132);
  terminal.await("50 132\r\n");

  terminal.type("sh -c 'echo $((1+2))go; exec sleep 1000'\r");
  terminal.await("3go");
  terminal.type("\x1a");
  terminal.await("Stopped");
  terminal.type("kill -9 %%; sh -c 'echo $((2+2))go; exec sleep 1000'\r");
  terminal.await("4go");
  terminal.type("\x03");
  terminal.await("^C");
  terminal.type("echo status=$?\r");
  terminal.await("status=130");

  terminal.type("exit 7\r");
  EXPECT_EQ(terminal.exitCode(), 7);
  EXPECT_FALSE(terminal.isRaw());
}

class Interactive : public Federation, public testing::WithParamInterface<std::string> {
 protected:
  [[nodiscard]] static std::string bsub(const std::string& rest) {
    return fmt::format("bsub -clusters {} {}", GetParam(), rest);
  }
  void awaitState(const std::string& state) const {
    ann.awaitOutput("bjobs -noheader -o stat 1", state + "\n");
  }
};

TEST_P(Interactive, CarriesThreeStreamsAndTheExitCode) {
  start();
  const Outcome outcome =
      ann.run("printf 'a\\nb' | " + bsub("-I 'tr ab AB; echo oops >&2; exit 3'"));
  EXPECT_EQ(outcome.exitCode, 3);
  EXPECT_EQ(outcome.out, "Job <1> is submitted to default queue <normal>.\nA\nB");
  EXPECT_THAT(outcome.err, AllOf(StartsWith("<<Waiting for dispatch ...>>\n<<Starting on "),
                                 EndsWith(">>\noops\n")));
  EXPECT_THAT(ann.output("bjobs -UF 1"), HasSubstr("Interactive mode"));
}

TEST_P(Interactive, MoreBytesThanTheInboxHoldsArriveUnchanged) {
  start();
  ann.output("head -c 5000000 /dev/urandom > in");
  EXPECT_EQ(ann.run(bsub("-I cat < in | tail -n +2 | cmp - in")).exitCode, 0);
}

TEST_P(Interactive, ReopeningAStreamLosesNothing) {
  start();
  const Outcome outcome =
      ann.run(bsub("-I 'for n in 1 2; do echo $n >/dev/stdout; echo $n >/dev/stderr; done'"));
  EXPECT_THAT(outcome.out, EndsWith(">.\n1\n2\n"));
  EXPECT_THAT(outcome.err, EndsWith(">>\n1\n2\n"));
}

TEST_P(Interactive, FilesTakeTheirStreams) {
  start();
  ann.output("echo filed > in");
  EXPECT_THAT(ann.output("echo typed | " + bsub("-I -i in -e err 'cat; echo oops >&2'")),
              EndsWith(">.\nfiled\n"));
  EXPECT_EQ(ann.read("err"), "oops\n");
  EXPECT_THAT(ann.output("echo typed | " + bsub("-I -o out cat")), EndsWith(">.\n"));
  EXPECT_THAT(ann.read("out"), HasSubstr("\ntyped\n"));
}

TEST_P(Interactive, InputWaitsForTheAttemptThatPassesItsPreExec) {
  start();
  EXPECT_THAT(ann.output("echo typed | " + bsub("-I -E 'echo try; test -e ok || ! touch ok' cat")),
              EndsWith("try\ntyped\n"));
}

TEST_P(Interactive, GivesAUsableShell) {
  start();
  Terminal terminal(ann, bsub("-Is bash --norc"));
  expectUsableShell(terminal, GetParam());
}

TEST_P(Interactive, AShellEndsWithItsPipedInput) {
  start();
  EXPECT_THAT(ann.output("echo 'echo $((6*7))' | " + bsub("-Is bash --norc")), HasSubstr("42\r\n"));
}

TEST_P(Interactive, ACommandThatHandlesCtrlCRunsOn) {
  start();
  ann.output(R"(echo 'trap "echo caught; read a; echo got \$a; exit 5" INT; echo ready
                      while :; do sleep 0.1; done' > job)");
  for (const std::string form : {"-I", "-Ip"}) {
    Terminal terminal(ann, bsub(form + " sh job"));
    terminal.await("ready");
    terminal.awaitRaw(form == "-Ip");
    terminal.type("\x03");
    terminal.await("caught");
    terminal.type("this\r");
    terminal.await("got this");
    EXPECT_EQ(terminal.exitCode(), 5) << form;
  }
}

TEST_P(Interactive, ClosingTheTerminalEndsTheJob) {
  start();
  Terminal terminal(ann, bsub("-Is bash --norc"));
  terminal.awaitRaw(true);
  terminal.close();
  awaitState("EXIT");
}

TEST_P(Interactive, ClosingItsOutputEndsTheJob) {
  start();
  EXPECT_THAT(ann.output(bsub("-I 'while echo more; do sleep 0.1; done' | head -n 2")),
              EndsWith("\nmore\n"));
  awaitState("EXIT");
}

INSTANTIATE_TEST_SUITE_P(At, Interactive, testing::Values("east", "west"),
                         [](const auto& cluster) { return cluster.param; });

using InteractiveJob = Federation;

TEST_F(InteractiveJob, CtrlCKillsOneThatWaits) {
  start();
  Terminal terminal(ann, "bsub -H -Is bash");
  terminal.await("<<Waiting for dispatch ...>>");
  terminal.type("\x03");
  EXPECT_EQ(terminal.exitCode(), 126);
  EXPECT_EQ(ann.fields("1", "stat"), "EXIT");
}

TEST_F(InteractiveJob, OutlastsBothGateways) {
  start();
  Terminal terminal(ann, "bsub -q away -Is bash --norc");
  terminal.awaitRaw(true);
  terminal.type("n=0; echo $((n+1))go\r");
  terminal.await("1go");
  for (Cluster* cluster : {&east, &west}) {
    cluster->stop(SIGKILL);
    terminal.awaitRaw(false);
    terminal.type("n=$((n+1))\n");
    cluster->start();
    terminal.awaitRaw(true);
  }
  terminal.type("exit $n\r");
  EXPECT_EQ(terminal.exitCode(), 2);
}

TEST_F(InteractiveJob, AReaderThatStallsDoesNotKeepItFromEnding) {
  start();
  ann.output("mkfifo stalled");
  const auto bsub = ann.spawn("exec bsub -I 'seq 200000; touch written; sleep 1000' 1<>stalled");
  ann.awaitOutput("ls written", "written\n");
  bsub->signal(SIGTERM);
  EXPECT_EQ(bsub->wait(kPatienceMillis), 128 + SIGTERM);
  ann.await("1", "EXIT -");
}

TEST_F(InteractiveJob, EndsWhenItIsGivenUpAtASilentPeer) {
  start();
  const auto bsub = ann.spawn("bsub -q away -I 'until [ -e go ]; do sleep 0.1; done'");
  awaitThat("it starts", [&] { return occurrences(bsub->errors(), "<<Starting") > 0; });
  west.stop(SIGKILL);
  ann.output("bkill -r 1");
  EXPECT_EQ(bsub->wait(kPatienceMillis), 126);
  ann.output("touch go");
}

TEST_F(InteractiveJob, ItsOutputOutlivesThePeerOnceItIsDone) {
  start();
  const auto bsub = ann.spawn("exec bsub -q away -I 'until [ -e go ]; do sleep 0.1; done; seq 9'");
  awaitThat("it starts", [&] { return occurrences(bsub->errors(), "<<Starting") > 0; });
  bsub->signal(SIGSTOP);
  ann.output("touch go");
  ann.await("1", "DONE west");
  west.stop(SIGKILL);
  bsub->signal(SIGCONT);
  const Outcome outcome = demo::finish(*bsub);
  EXPECT_EQ(outcome.exitCode, 0) << outcome.err;
  EXPECT_THAT(outcome.out, EndsWith("8\n9\n"));
}

TEST_F(InteractiveJob, ItsStreamsCannotBeChanged) {
  start();
  const auto bsub = ann.spawn("bsub -H -I true");
  ann.awaitOutput("bjobs -noheader -o stat", "PSUSP\n");
  for (const std::string option : {"-oo out", "-en", "-i in"})
    expectRefused(ann.run("bmod " + option + " 1"), "streams of an interactive job");
  ann.output("bmod -W 5 1 && bresume 1");
  EXPECT_EQ(bsub->wait(kPatienceMillis), 0);
}

TEST_F(InteractiveJob, WhatCannotFollowOneRunIsRefused) {
  east.write("lsb.queues", queueSection("normal", {"RERUNNABLE = Y"}) +
                               queueSection("batch", {"INTERACTIVE = no"}) +
                               queueSection("live", {"INTERACTIVE = Only"}));
  east.start();
  expectRefused(ann.run("bsub -I -K true"), "-K: Option cannot be used with -I");
  expectRefused(ann.run("bsub -I -J 'a[1-2]' true"), "cannot be an array");
  expectRefused(ann.run("bsub -Is -r true"), "cannot be run again");
  expectRefused(ann.run("bsub -Ip -Q 1 true"), "cannot be run again");
  expectRefused(ann.run("echo '-I true' > pack; bsub -pack pack"), "cannot be used in a pack");
  expectRefused(ann.run("bsub -q batch -I true"), "Queue does not accept interactive jobs");
  expectRefused(ann.run("bsub -q live true"), "Queue only accepts interactive jobs");

  EXPECT_THAT(ann.output("bsub -q 'batch normal' -I true"), HasSubstr("queue <normal>"));
  EXPECT_THAT(ann.output("bjobs -UF 1"), Not(HasSubstr("Re-runnable")));
  expectRefused(ann.run("brequeue 1"), "Interactive job cannot be requeued");
}

using InteractiveOnSlurm = SlurmFederation;

TEST_F(InteractiveOnSlurm, GivesAUsableShell) {
  start();
  Terminal terminal(ann, "bsub -q away -Is bash --norc");
  expectUsableShell(terminal, "west");
}

}  // namespace
}  // namespace ferry::test
