// Controlling and watching jobs, at home and across the link, and who may.
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

// A process's state letter, or nothing once it has ended.
std::string stateOf(const std::string& pid) {
  const std::string status = readFile("/proc/" + pid + "/stat");
  const std::string state = status.empty() ? "" : status.substr(status.rfind(") ") + 2, 1);
  return state == "Z" ? "" : state;
}

// Each test runs once with its job at home and once with it forwarded.
class Control : public Federation, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    for (const Cluster* cluster : {&east, &west}) {
      cluster->write("lsb.params", section("Parameters", {"JOB_TERMINATE_INTERVAL = 1"}));
    }
    start();
  }

  // Submits a script that writes to the file `pid`, and waits for that.
  std::string startScript(const std::string& script) {
    writeFile(ann.path("job.sh"), script);
    ann.submit("bsub -o out " + where + " < job.sh");
    ann.await("1", "RUN " + executor);
    awaitThat("the job writes a pid", [&] { return ann.read("pid").ends_with('\n'); });
    return ann.line("cat pid");
  }

  std::string where = "-clusters " + GetParam();
  std::string executor = GetParam() == "east" ? "-" : GetParam();
};

INSTANTIATE_TEST_SUITE_P(, Control, testing::Values("east", "west"),
                         [](const auto& cluster) { return cluster.param; });

TEST_P(Control, BkillReachesTheWholeProcessTree) {
  const std::string escaped = startScript(
      "trap '' INT TERM\n"
      "(setsid sh -c 'echo $$ > pid; exec sleep 1000' &)\n"
      "echo $((6 * 7))\n"
      "sleep 1000\n");
  EXPECT_EQ(ann.output("bkill 1"), "Job <1> is being terminated\n");
  ann.await("1", "EXIT " + executor);
  EXPECT_EQ(stateOf(escaped), "");
  EXPECT_EQ(ann.fields("1", "exit_code"), "137");
  EXPECT_THAT(ann.read("out"), AllOf(HasSubstr("TERM_OWNER"), HasSubstr("\n42\n")));
  expectRefused(ann.run("bkill 1"), "Job has already finished");
}

TEST_P(Control, BstopAndBresumeSuspendTheProcesses) {
  const std::string pid = startScript("sleep 1000 & echo $! > pid; wait\n");
  EXPECT_EQ(ann.output("bstop 1"), "Job <1> is being stopped\n");
  ann.await("1", "USUSP " + executor);
  awaitThat("the process stops", [&] { return stateOf(pid) == "T"; });
  EXPECT_EQ(ann.output("bresume 1"), "Job <1> is being resumed\n");
  ann.await("1", "RUN " + executor);
  awaitThat("the process goes on", [&] { return stateOf(pid) == "S"; });

  ann.output("bstop 1");
  ann.await("1", "USUSP " + executor);
  ann.output("bkill 1");
  ann.await("1", "EXIT " + executor);
  EXPECT_EQ(stateOf(pid), "");
}

TEST_P(Control, BkillSendsAChosenSignal) {
  startScript("trap 'exit 9' USR1\necho $$ > pid\nwhile :; do sleep 0.05; done\n");
  EXPECT_EQ(ann.output("bkill -s USR1 1"), "Job <1> is being signaled\n");
  ann.await("1", "EXIT " + executor);
  EXPECT_EQ(ann.fields("1", "exit_code"), "9");
}

TEST_P(Control, BpeekShowsAndFollowsOutput) {
  const GatedJob job = ann.startGated(executor, where + " -o out");
  ann.awaitOutput("bpeek " + job.id, HasSubstr("<< output from stdout >>\nbegins\n"));
  const std::unique_ptr<ChildProcess> following = ann.spawn("bpeek -f " + job.id);
  awaitThat("bpeek -f shows the start", [&] { return occurrences(following->output(), "begins"); });
  job.release();
  const Outcome followed = demo::finish(*following);
  EXPECT_EQ(followed.exitCode, 0) << followed.err;
  EXPECT_THAT(followed.out, HasSubstr("begins\nends\n"));
}

TEST_P(Control, AHeldJobRunsOnlyWhenResumed) {
  const GatedJob resumed = ann.submitGated(where + " -H");
  const GatedJob killed = ann.submitGated(where + " -H");
  EXPECT_EQ(ann.whereRuns(where), executor);
  EXPECT_EQ(ann.fields(resumed.id, "stat"), "PSUSP");
  ann.output("bkill " + killed.id + "; bresume " + resumed.id);
  ann.await(killed.id, "EXIT -");
  ann.await(resumed.id, "RUN " + executor);
  EXPECT_EQ(killed.runs(), "");
}

using ControlAtTheExecutor = Federation;

TEST_F(ControlAtTheExecutor, AJobThatWaitsThereIsHeldOrKilledWithoutStarting) {
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "IMPT_JOBBKLG = 2"}));
  start();
  const GatedJob filling = ann.startGated("west", "-q away -n 2");
  const GatedJob held = ann.submitGated("-q away");
  const GatedJob killed = ann.submitGated("-q away");
  ann.at(west).awaitOutput("bjobs -noheader -o stat", "RUN\nPEND\nPEND\n");
  ann.output("bstop " + held.id + "; bkill " + killed.id);
  ann.awaitOutput("bjobs -a -noheader -o stat 1 2 3", "RUN\nPSUSP\nEXIT\n");
  filling.release();
  EXPECT_EQ(ann.whereRuns("-q away -n 2"), "west");
  EXPECT_EQ(held.runs() + killed.runs(), "");
  ann.output("bresume " + held.id);
  ann.await(held.id, "RUN west");
}

using Privacy = RootFederation;

TEST_F(Privacy, OneUserCannotControlAnothersJobButAnAdministratorCan) {
  set(east, "Gateway", "ADMINS", "ops");
  start();
  const GatedJob job = ann.startGated("west", "-q away");
  for (const std::string command : {"bkill", "bkill -s USR1", "bstop", "bresume", "bpeek"}) {
    expectRefused(bob.run(command + " 1"), "ermission denied");
    expectRefused(bob.at(west).run(command + " 1@east"), "ermission denied");
    expectRefused(ops.at(west).run(command + " 1@east"), "ermission denied");
  }
  EXPECT_EQ(bob.run("bkill -u all 0").out, "");
  EXPECT_NE(bob.run("badmin reconfig").exitCode, 0);
  ann.output("bstop 1");
  ann.await(job.id, "USUSP west");

  EXPECT_THAT(ops.output("bpeek 1"), HasSubstr("begins"));
  ops.output("bkill 1");
  ann.await(job.id, "EXIT west");
  EXPECT_THAT(ann.output("bjobs -UF 1"), HasSubstr("TERM_ADMIN"));
}

TEST_F(Privacy, OneUserCannotReadAnothersCommandEnvironmentOrOutput) {
  start();
  const std::string submit = "WORD=secret-word bsub -q away 'echo $WORD secret-command; sleep ";
  ann.output(submit + "0'");
  ann.await("1", "DONE west");
  ann.output(submit + "1000'");
  ann.awaitOutput("bpeek 2", HasSubstr("secret-word"));
  ann.output("bsub -H echo secret-command");
  EXPECT_THAT(ann.output("bjobs -UF 2"), HasSubstr("secret-command"));

  for (const User& other : {bob, bob.at(west)}) {
    EXPECT_THAT(other.output("bjobs -u all -a -w"), HasSubstr("ann"));
    for (const char* command :
         {"bjobs -u all -a -w", "bjobs -u all -a -UF", "bhist -u all -a -l | tr -d ' \\n'",
          "bjobs -u all -a -o 'job_name command' -json", "bjobs -u all -a -J '*secret*'",
          "bpeek 1; bpeek 2; bpeek 2@east", "ferry why 3",
          "grep -rs secret- ../../east ../../west"}) {
      EXPECT_THAT(other.run(command).out, Not(HasSubstr("secret"))) << command;
    }
  }
  EXPECT_THAT(bob.run("bjobs -u all -a -J '*secret*'").out, Not(HasSubstr("ann")));
}

}  // namespace
}  // namespace ferry::test
