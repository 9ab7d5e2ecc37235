// Scripts as people write them, packs, and waiting for what was submitted.
#include <filesystem>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

class Submitting : public Federation {
 protected:
  void save(const std::string& name, const std::string& bytes) const {
    writeFile(ann.path(name), bytes);
  }

  // Runs a script at the peer, and returns the id once it is done.
  std::string runAway(const std::string& script, const std::string& options = "") const {
    save("job", script);
    std::string id = ann.submit("bsub -q away " + options + " < job");
    ann.output("bwait -w " + id);
    return id;
  }

  [[nodiscard]] std::string onTerminal(const std::string& command) const {
    return ann.run("script -qec " + shellWord(command) + " /dev/null").out;
  }
};

TEST_F(Submitting, AScriptRunsWhateverItsFirstLineAndBytes) {
  start();
  const std::string body = "echo ${BASH_VERSION:+bash}. >> shells";
  runAway("#BSUB -J first\n" + body);
  runAway("\n\n#!/bin/bash\n" + body + " \t\n");
  runAway("#/bin/bash\n# na\xEFve\n" + body);
  runAway("#!/bin/bash -l\n" + body);
  const std::string id =
      runAway("#!/bin/bash\r\n#BSUB -J dos # \xE4\xBD\x9C\xE4\xB8\x9A\r\n" + body + "\r\n");
  EXPECT_EQ(ann.read("shells"), ".\nbash.\n.\nbash.\nbash.\n");
  EXPECT_EQ(ann.fields(id, "name forward_cluster"), "dos west");
}

TEST_F(Submitting, AScriptForAnotherInterpreterKeepsItsFlags) {
  start();
  runAway("#!/usr/bin/awk -f\n#BSUB -o out\nBEGIN { print 6 * 7 }");
  EXPECT_THAT(ann.read("out"), HasSubstr("\n42\n"));
}

TEST_F(Submitting, OutputGoesWhereverScriptsSendIt) {
  start();
  ann.output("mkdir logs");
  const std::string body = "\necho to$((1)); echo to$((2)) >&2";
  const std::string home = runAway("#BSUB -o ~/logs/out.%J -e /dev/null" + body);
  EXPECT_THAT(ann.read("logs/out." + home), AllOf(HasSubstr("to1"), Not(HasSubstr("to2"))));
  const std::string here = runAway("#BSUB -o ./%J.o\n#BSUB -e ./%J.o" + body);
  EXPECT_THAT(ann.read(here + ".o"), AllOf(HasSubstr("to1"), HasSubstr("to2")));
}

TEST_F(Submitting, AnArrayScriptTakesItsRangeFromTheCommandLineAndHasItsVariables) {
  start();
  const std::string id = runAway(R"(#BSUB -J whole[1-300]%5
#BSUB -o part.%I
echo "<$LSB_JOBINDEX $LSB_JOBINDEX_STEP $LSB_JOBINDEX_END $LSB_JOBID $LSB_DJOB_NUMPROC>"
for name in LS_SUBCWD LSB_DJOB_HOSTFILE LSB_HOSTS LSB_QUEUE LSB_SUB_HOST LSB_OUTPUTFILE; do
  printenv $name > /dev/null || exit 1
done)",
                                 "-J 'part[2-5:3]'");
  EXPECT_THAT(ann.read("part.2"), HasSubstr("<2 3 5 " + id + " 1>"));
  EXPECT_THAT(ann.read("part.5"), HasSubstr("<5 3 5 " + id + " 1>"));
  EXPECT_FALSE(std::filesystem::exists(ann.path("part.1")));
}

TEST_F(Submitting, AScriptOutlivesItsFile) {
  start();
  save("job", "#BSUB -H -q away\necho ran >> runs\n");
  ann.output("bsub < job && bsub job && rm job && bresume 1 2 && bwait -w '1 && 2'");
  EXPECT_EQ(ann.read("runs"), "ran\nran\n");
}

TEST_F(Submitting, AMistakeHasItsLineAndOnATerminalASuggestion) {
  start();
  save("job", "#!/bin/sh\r\n\r\n#BSUB -cdw /tmp\r\ndate\r\n");
  const Outcome piped = ann.run("bsub < job");
  EXPECT_EQ(piped.exitCode, 255);
  EXPECT_EQ(piped.err, "#BSUB on line 3: -cdw: Illegal option. Job not submitted.\n");
  EXPECT_THAT(onTerminal("bsub < job"), HasSubstr("Did you mean -cwd?"));
  EXPECT_EQ(ann.run("bsub -q nromal true").err, "nromal: No such queue. Job not submitted.\n");
  EXPECT_THAT(onTerminal("bsub -q nromal true"), HasSubstr("Did you mean normal?"));
  ann.submit("bsub -H true");
  for (const char* command :
       {"bjobs -q nromal", "bqueues nromal", "bswitch nromal 1", "bmod -q nromal 1"}) {
    EXPECT_THAT(onTerminal(command), HasSubstr("Did you mean normal?")) << command;
  }
  EXPECT_THAT(onTerminal("bjobs -o jobdi"), HasSubstr("Did you mean jobid?"));
}

TEST_F(Submitting, ANameThatIsACommandMayEndLikeAnElement) {
  start();
  ann.submit("bsub -H 'echo a[1]'");
  EXPECT_EQ(ann.line("bjobs -noheader -o jobid -J 'echo a[1]'"), "1");
}

TEST_F(Submitting, ABeginTimeIsInTheUsersZone) {
  start();
  // An hour ago in UTC lies ahead for someone five hours to the west.
  const std::string time = " -b $(date -u -d '1 hour ago' +%Y:%m:%d:%H:%M) true";
  const std::string later = ann.submit("TZ=EST5 bsub" + time);
  ann.output("TZ=UTC bsub -K" + time);
  EXPECT_EQ(ann.fields(later, "stat"), "PEND");
}

TEST_F(Submitting, WaitingForAnArrayWaitsForAllOfIt) {
  start();
  const Outcome outcome =
      ann.run("bsub -K -J 'a[1-6]' 'echo x >> runs; exit $((LSB_JOBINDEX == 2 ? 7 : 0))'");
  EXPECT_EQ(outcome.exitCode, 7);
  EXPECT_EQ(occurrences(ann.read("runs"), "x"), 6U);
}

TEST_F(Submitting, BwaitSaysHowItsConditionEndedAlsoAcrossARestart) {
  start();
  const GatedJob job = ann.startGated("west", "-q away -J first");
  const auto holds = ann.spawn("unset LSB_NTRIES; bwait -t 60 -w 'done(first)'");
  const auto never = ann.spawn("unset LSB_NTRIES; bwait -w 'exit(1)'");
  expectRefused(ann.run("bwait -t 0.001 -w 1"), "timed out", 1);
  east.stop(SIGKILL);
  east.start();
  EXPECT_FALSE(holds->wait(0));
  job.release();
  EXPECT_EQ(demo::finish(*holds).exitCode, 0);
  expectRefused(demo::finish(*never), "exit(1): Wait condition is never satisfied\n", 2);
  expectRefused(ann.run("bwait -w 99"), "99: No matching job found");
  expectRefused(ann.run("bwait -w 'done(1'"), "Bad dependency expression");
  expectRefused(ann.run("bwait -w 1 -t 0"), "Bad timeout");
  expectRefused(ann.run("bwait 1"), "wait condition must be specified");
}

TEST_F(Submitting, APackSubmitsEachLineInOrder) {
  start();
  save("pack",
       "\xEF\xBB\xBF# a pipeline\r\n\r\n-J 'step one' -q away echo 1 > n\r\n"
       "\t-w \"done('step one')\" \"cat n n > m\"  # twice");
  const Outcome outcome = ann.run("bsub -pack pack");
  EXPECT_EQ(outcome.exitCode, 0);
  EXPECT_EQ(outcome.out,
            "Job <1> is submitted to queue <away>.\n"
            "Job <2> is submitted to default queue <normal>.\n");
  ann.output("bwait -w 2");
  EXPECT_EQ(ann.read("m"), "1\n1\n");
}

TEST_F(Submitting, APackStopsAtItsFirstErrorUnlessToldToSkip) {
  start();
  save("pack", "-H true\n-q nowhere true\n-K true\n-H\n-H true\n");
  const Outcome stopped = ann.run("bsub -pack pack");
  EXPECT_EQ(stopped.exitCode, 255);
  EXPECT_EQ(stopped.err,
            "Line 2: nowhere: No such queue. Job not submitted.\n"
            "The lines after line 2 were not submitted.\n"
            "2 lines parsed, 1 jobs submitted, 1 errors found.\n");
  const Outcome skipped = ann.run("LSB_PACK_SKIP_ERROR=Y bsub -pack pack");
  EXPECT_EQ(skipped.exitCode, 255);
  EXPECT_THAT(skipped.err, AllOf(HasSubstr("Line 3: -K"), HasSubstr("Line 4: No command"),
                                 HasSubstr("2 jobs submitted, 3 errors")));
  expectRefused(ann.run("bsub -H -pack pack"), "stands alone");
  expectRefused(ann.run("bsub -pack missing"), "missing: No such file");
  expectRefused(ann.run("LSB_MAX_PACK_JOBS=0 bsub -pack pack"), "disabled");
  EXPECT_EQ(ann.line("bjobs -noheader -o id"), "1\n2\n3");
}

}  // namespace
}  // namespace ferry::test
