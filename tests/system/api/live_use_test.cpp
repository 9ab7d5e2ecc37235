// What running jobs use, and what ended jobs have used, in each place that shows it.
#include "tests/system/support/api_client.h"
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;

// It holds 100 MiB and has used half a second of CPU time until the file `go` appears.
constexpr const char* kHolder = R"(#!/usr/bin/perl
my $held = "";
vec($held, $_ * 4096, 8) = 1 for reverse 0 .. 25599;
1 while (times)[0] + (times)[1] < 0.5;
select(undef, undef, undef, 0.05) until -e "go";
)";

// Gives the memory and the peak in whole hundreds of MiB, and the CPU time in whole half seconds.
constexpr const char* kRoughUse =
    "[(.use | .memory_bytes, .peak_memory_bytes | values / 104857600 | floor), (.use.cpu_seconds | "
    "values * 2 | floor)]";

void writeHolder(const User& user) {
  writeFile(user.path("hold"), kHolder);
  std::filesystem::permissions(user.path("hold"), std::filesystem::perms{0755});
}

using LiveUseAtAPeer = WithApi<Federation>;

TEST_F(LiveUseAtAPeer, IsShownEverywhereAndMarkedStaleAndThenComparedWithTheRequest) {
  start();
  writeHolder(ann);
  const ApiClient api = clientOf(ann);
  ann.submit("bsub -q away -W 10 -M 400MB './hold & ./hold; wait'");
  api.await("jobs/1", kRoughUse, "[2,2,2]");
  EXPECT_THAT(ann.fields("1", "mem max_mem cpu_used processes usage_stale"),
              ContainsRegex("^2..(\\..)? Mbytes 2..(\\..)? Mbytes 1\\.. second.s. 3 N$"));
  EXPECT_THAT(ann.output("bjobs -l 1"),
              ContainsRegex("Resource usage collected.\n +The CPU time used is 1 seconds.\n +MEM: "
                            "2[^\n]* Mbytes;  PROCESSES: 3;\n +PIDs: [0-9]+;\n"));
  EXPECT_THAT(ann.output("ferry top"),
              ContainsRegex("\n1 +[a-z]+ +west +1\\.. s +2[0-9.]+ M +2[0-9.]+ M +400 M +3 "));
  EXPECT_EQ(ann.line("ferry top --json | jq -c " +
                     shellWord(std::string(".largest_jobs[0] | ") + kRoughUse)),
            "[2,2,2]");
  EXPECT_EQ(ann.at(west).fields("1@east", "processes"), "3");
  EXPECT_EQ(api.picked("jobs/1", ".use.history[-1].memory_bytes > 200e6"), "true");
  EXPECT_EQ(ann.line("curl -s " + url() + "/api/v1/jobs/1 | jq 'has(\"use\")'"), "false");

  west.stop(SIGKILL);
  api.await("jobs/1", ".use.stale", "true");
  EXPECT_EQ(ann.fields("1", "processes usage_stale"), "3 Y");
  EXPECT_THAT(ann.output("bjobs -l 1; ferry top"),
              AllOf(HasSubstr("collected (stale)"), HasSubstr(", stale\n")));
  ann.output("touch go");
  west.start();
  api.await("jobs/1", "[.state, .use, (.efficiency.memory * 10 | floor)]", R"(["DONE",null,5])");
  for (const char* command : {"bjobs -l 1", "bhist -l 1", "ferry why 1"}) {
    EXPECT_THAT(ann.output(command),
                AllOf(ContainsRegex("It used 5.% of the memory that it asked for"),
                      HasSubstr("of the CPU time of its slots"), HasSubstr(" s of 600.0 s")));
  }
}

TEST_F(LiveUseAtAPeer, CountsSharedPagesOnceBelowThePeakAndKeepsItsAgeInARestart) {
  start();
  const ApiClient api = clientOf(ann);
  writeFile(ann.path("forks"), R"(my $held = "";
vec($held, $_ * 4096, 8) = 1 for reverse 0 .. 25599;
fork() for 1 .. 2;
select(undef, undef, undef, 0.05) until -e "go";)");
  writeFile(ann.path("large"), R"(my $held = "";
vec($held, $_ * 4096, 8) = 1 for reverse 0 .. 153599;
select(undef, undef, undef, 0.05) until -e "seen";)");
  ann.submit("bsub -q away 'echo $PPID > runner; perl large; perl forks; true'");
  api.await("jobs/1", ".use.memory_bytes > 600e6", "true");
  ann.output("touch seen");
  api.await("jobs/1", "[.use.processes, .use.memory_bytes < 150e6]", "[5,true]");

  const std::string stopped = ann.line("kill -STOP $(cat runner); date +%s%3N");
  west.stop(SIGKILL);
  west.start();
  ann.at(west).awaitOutput("bjobs -noheader -o processes 1@east", "5\n");
  const std::string measured = ann.at(west).line(
      "date +%s%3N -d $(ferry top --json | jq -r '.largest_jobs[0].use.measured')");
  EXPECT_LE(std::stoll(measured), std::stoll(stopped));
  ann.output("touch go; kill -CONT $(cat runner)");
}

using LiveUseUnderSlurm = WithApi<SlurmFederation>;

TEST_F(LiveUseUnderSlurm, CoversTheTasksOfBlaunchAndSrunOnEveryNode) {
  start();
  writeHolder(ann);
  const ApiClient api = clientOf(ann);
  for (const char* launcher : {"blaunch", "srun"}) {
    ann.submit(fmt::format(
        "bsub -q away -n 3 -R 'span[ptile=1]' '{} ./hold; until [ -e end ]; do sleep 0.1; done'",
        launcher));
  }
  for (const char* job : {"jobs/1", "jobs/2"}) api.await(job, kRoughUse, "[3,3,3]");
  ann.output("touch go");
  for (const char* job : {"jobs/1", "jobs/2"})
    api.await(job, "[(.use.memory_bytes < 50e6), (.use.cpu_seconds | . >= 1.5 and . < 3)]",
              "[true,true]");
  ann.output("touch end");
  for (const char* job : {"jobs/1", "jobs/2"}) api.await(job, ".state", R"("DONE")");
}

TEST_F(LiveUseUnderSlurm, LeavesOutAnEndedStepThatHadAnEpilogOfItsOwn) {
  start();
  writeHolder(ann);
  const ApiClient api = clientOf(ann);
  ann.submit(
      "bsub -q away 'srun --task-epilog=/bin/true ./hold; rm go; srun bash -c \"./hold & sleep 600 "
      "& wait\"'");
  api.await("jobs/1", ".use.memory_bytes > 100e6", "true");
  const int before = std::stoi(api.picked("jobs/1", ".use.processes"));
  ann.output("touch go");
  api.await("jobs/1", fmt::format(".use.processes >= {}", before + 2), "true");
  EXPECT_EQ(api.picked("jobs/1", ".use.peak_memory_bytes < 200e6"), "true");
  ann.output("bkill 1");
}

}  // namespace
}  // namespace ferry::test
