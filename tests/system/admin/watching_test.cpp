// What an administrator sees of a gateway without a browser: the log, `ferry top`, exports, and
// what systemd is told.
#include <fmt/core.h>

#include <sys/socket.h>
#include <sys/un.h>

#include "platform/version.h"
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;
using Watching = Federation;
using WatchingOthers = RootFederation;

TEST_F(Watching, AJsonLogNamesTheJobAndThePeerAndKeepsTextAsText) {
  set(east, "Gateway", "LOG_FORMAT", "JSON");
  start();
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
  east.output(R"sh(badmin qclose -C "$(printf 'a","job":"7\n\377')" away)sh");
  EXPECT_EQ(
      east.output(
          "jq -r 'select(.job) | [.job, .peer, .user, .level] | join(\" \")' east/ferryd.log"),
      fmt::format("1 west {0} info\n1 west {0} info\n", ann.name()));
  EXPECT_THAT(east.output("jq -r .message east/ferryd.log"),
              HasSubstr("closes queue away: a\",\"job\":\"7\n"));
  EXPECT_THAT(readFile(west.logFile()),
              HasSubstr(fmt::format("job 1@east of {} ended as DONE", ann.name())));

  set(east, "Gateway", "LOG_FORMAT", "");
  reconfigure(east);
  EXPECT_THAT(readFile(east.logFile()), testing::EndsWith(" info: reconfigured\n"));
}

TEST_F(WatchingOthers, TheLogHasAdministratorsActionsAndRefusals) {
  set(east, "Gateway", "ADMINS", "ops");
  start();
  const std::string id = ann.submit("bsub -H true");
  for (const std::string& command : {"bkill " + id, "bpeek " + id, std::string("badmin reconfig")})
    EXPECT_NE(bob.run(command).exitCode, 0);
  ops.output("bkill " + id);
  EXPECT_THAT(readFile(east.logFile()),
              AllOf(HasSubstr("refused bob, who asked to kill a job: User permission denied"),
                    HasSubstr("refused bob, who asked to read a job's output"),
                    HasSubstr("refused bob, who asked to reconfigure"),
                    HasSubstr("ops asks to kill a job: " + id)));
}

TEST_F(WatchingOthers, EachRefusalOfAFloodIsLoggedOrCounted) {
  start();
  const std::string id = ann.submit("bsub -H true");
  bob.output("for i in $(seq 60); do bkill " + id + " & done 2>/dev/null; wait");
  const std::string sum =
      "awk '/who asked to kill/ { n++ } /were not logged/ { n += $4 } "
      "END { print n }' " +
      shellWord(east.logFile());
  awaitThat("the log accounts for all", [&] { return east.output(sum) == "60\n"; });
}

TEST_F(Watching, TopShowsLinksReasonsAndLimits) {
  east.write("lsb.resources",
             section("Limit", {"NAME = abroad", "PER_USER = all", "FWD_JOBS = 1"}));
  start();
  ann.startGated("west", "-q away");
  ann.submit("bsub -q away -J 'a[1-30]' true");
  ann.submit("bsub -b 2099:1:1:0:0 -J 'b[1-7]' true");
  ann.submit("bsub -H true");
  EXPECT_THAT(ann.output("ferry top"),
              AllOf(ContainsRegex("west +up"), HasSubstr(" 30  A limit is reached"),
                    HasSubstr(" 7  A dependency, a start time or a retry"), HasSubstr(" 1  Held"),
                    Not(HasSubstr("Not among")), ContainsRegex("away +30 +0 +1 +0"),
                    ContainsRegex("abroad +FWD_JOBS +" + ann.name() + " +30 +.#{20}. 1/1 jobs"),
                    Not(HasSubstr("\x1b"))));
}

TEST_F(Watching, TopOutlastsTheGatewayAndGivesTheTerminalBack) {
  start();
  const auto top = ann.spawn(
      "{ until [ -e quit ]; do sleep 0.05; done; printf q; } | script -qec 'ferry top' /dev/null");
  const auto awaitShown = [&](const std::string& words) {
    awaitThat(words, [&] { return top->output().find(words) != std::string::npos; });
  };
  awaitShown("Cluster east at");
  east.stop(SIGTERM);
  awaitShown("is not responding");
  writeFile(ann.path("quit"), "");
  const Outcome outcome = demo::finish(*top);
  EXPECT_EQ(outcome.exitCode, 0);
  EXPECT_THAT(outcome.out, testing::EndsWith("\x1b[?25h\x1b[?1049l"));
}

TEST_F(Watching, ABackupShowsProgressOnATerminalOnly) {
  start();
  ::kill(east.pid(), SIGSTOP);
  const auto plain = east.spawn("ferry backup plain");
  const auto shown = east.spawn("script -qec 'ferry backup shown' /dev/null");
  awaitThat("progress",
            [&] { return shown->output().find("Backing up [...") != std::string::npos; });
  ::kill(east.pid(), SIGCONT);
  EXPECT_THAT(demo::finish(*shown).out, HasSubstr("\r\x1b[KBacked up to"));
  EXPECT_EQ(demo::finish(*plain).err, "");
}

TEST_F(Watching, BacctExportsUseByUserProjectAndCluster) {
  start();
  EXPECT_EQ(ann.output("bacct -json"), "[]\n");
  for (const char* job : {"-P =1+1 -q away true", "-P =1+1 -q away false", "-P plain true"})
    ann.output(fmt::format("bsub -K {} || true", job));
  EXPECT_EQ(ann.output("bacct -csv | cut -d , -f 1-6"),
            fmt::format("user,project,cluster,jobs,done,exited\n\"{0}\",\"'=1+1\",\"west\",2,1,1\n"
                        "\"{0}\",\"plain\",\"east\",1,1,0\n",
                        ann.name()));
  EXPECT_EQ(
      ann.output("bacct -json -by Project | jq -c 'map([.project, .jobs, .slot_seconds >= 0])'"),
      R"([["=1+1",2,true],["plain",1,true]])"
      "\n");
  expectRefused(ann.run("bacct -csv -by host"), "-by takes user, project");
  expectRefused(ann.run("bacct -csv -json"), "Give one of");
  expectRefused(ann.run("bacct -by user"), "-by is for");
}

TEST_F(Watching, SystemdHearsOfTheStartTheLoopAndTheEnd) {
  const Fd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const std::string path = machine.dir() / "notify";
  sockaddr_un address{AF_UNIX};
  path.copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
  ASSERT_EQ(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  std::string heard;
  const auto awaitHeard = [&](std::string_view word, std::size_t times) {
    awaitThat(word, [&] {
      std::array<char, 64> bytes{};
      while (::recv(socket.get(), bytes.data(), bytes.size() - 1, 0) > 0)
        heard += std::exchange(bytes, {}).data();
      return occurrences(heard, word) >= times;
    });
  };
  east.start("NOTIFY_SOCKET=" + shellWord(path) + " WATCHDOG_USEC=2000000 exec ferryd");
  awaitHeard("WATCHDOG=1", 3);
  EXPECT_THAT(heard, testing::StartsWith("READY=1"));
  ::kill(east.pid(), SIGTERM);
  awaitHeard("STOPPING=1", 1);
}

TEST_F(Watching, EveryProgramTellsItsVersion) {
  EXPECT_EQ(east.output(fmt::format(
                "for each in {}/*; do \"$each\" --version || echo $each; done | sort -u",
                shellWord(machine.binDir()))),
            fmt::format("Ferry {0}\nferryd {0}\n", release()));
}

}  // namespace
}  // namespace ferry::test
