// A job's way there and back: where it runs, what it sees, and what returns.
#include <fmt/core.h>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;
using testing::StartsWith;

using Jobs = Federation;
using JobsOfUsers = RootFederation;

class JobsWithoutSharedFiles : public RootFederation {
 protected:
  void SetUp() override {
    RootFederation::SetUp();
    if (IsSkipped()) return;
    startWestWithoutSharedFiles();
    start();
  }
};

uid_t ownerOf(const std::string& path) {
  struct stat status{};
  checked(::stat(path.c_str(), &status), path);
  return status.st_uid;
}

TEST_F(Jobs, RunInAClusterWhoseNameBeginsWithAnUnderscore) {
  Cluster odd(machine.binDir(), machine.dir().path(), "_odd", 1);
  odd.write("lsf.conf", "LSF_ROOT_USER=Y\n");
  odd.start();
  odd.output("bsub -K -clusters _odd -o said 'echo in $LSB_EXEC_CLUSTER'");
  EXPECT_THAT(odd.output("cat said"), HasSubstr("in _odd\n"));
}

TEST_F(Jobs, StayHomeWhileThereIsRoomAndOverflowWhenThereIsNone) {
  start();
  const GatedJob first = ann.startGated("-");
  const GatedJob second = ann.startGated("west");
  const GatedJob third = ann.startGated("west");
  const GatedJob fourth = ann.submitGated();
  ann.awaitReason(fourth.id, "slots");
  EXPECT_THAT(ann.output("ferry why " + fourth.id), AllOf(HasSubstr("east"), HasSubstr("west")));

  second.release();
  ann.await(second.id, "DONE west");
  ann.await(fourth.id, "RUN west");
  for (const GatedJob* job : {&first, &third, &fourth}) job->release();
  ann.awaitOutput("bjobs", "");
  EXPECT_EQ(ann.whereRuns(), "-");
  EXPECT_EQ(first.runs() + second.runs() + third.runs() + fourth.runs(),
            "east\nwest\nwest\nwest\n");
}

TEST_F(Jobs, ReturnTheirExitCodeOutputAndReport) {
  start();
  const Outcome waited =
      ann.run("bsub -K -q away -o %J.out -e %J.err 'echo $((6 * 7)); echo $((6 * 8)) >&2; exit 3'");
  EXPECT_EQ(waited.exitCode, 3);
  EXPECT_EQ(waited.out, "Job <1> is submitted to queue <away>.\n");
  EXPECT_EQ(ann.fields("1", "stat exit_code forward_cluster"), "EXIT 3 west");
  EXPECT_THAT(ann.read("1.out"),
              AllOf(HasSubstr("Exited with exit code 3."), HasSubstr("in cluster <west>"),
                    HasSubstr("\n42\n"), Not(HasSubstr("\n48\n"))));
  EXPECT_EQ(ann.read("1.err"), "48\n");
  EXPECT_THAT(ann.output("bhist -l 1"), HasSubstr("west"));
}

TEST_F(Jobs, SeeTheirOwnIdFolderAndEnvironmentAndTheExecutorsSettings) {
  start();
  ann.at(west).submit("bsub true");
  ann.at(west).submit("bsub true");
  writeFile(ann.path("job.sh"),
            "#BSUB -q away\r\n"
            "echo $LSB_JOBID $LSB_SUB_CLUSTER $LSB_EXEC_CLUSTER $(umask) \"$WORDS\" >seen\r\n"
            "echo $PWD $FERRY_ENVDIR ${SLURM_JOB_ID-none} >>seen\r\n"
            "cat >>seen\r\n");
  writeFile(ann.path("input"), "from stdin\n");
  ann.output("umask 027; WORDS='a  $b' SLURM_JOB_ID=7 bsub -K -i input < job.sh");
  EXPECT_EQ(ann.read("seen"), fmt::format("1 east west 0027 a  $b\n{} {} none\nfrom stdin\n",
                                          machine.home("ann"), west.envDir()));
}

TEST_F(Jobs, RunCrlfScriptsThatAreNamedAsTheCommand) {
  start();
  writeFile(ann.path("p.pl"), "#!/usr/bin/perl\r\n#BSUB -q away\r\nexit $ARGV[0];\r\n");
  writeFile(ann.path("c.sh"), "#!/bin/sh\r\necho \"$1\"\r\n");
  ann.output("cp c.sh x.sh; chmod +x x.sh");
  EXPECT_EQ(ann.run("bsub -K ./p.pl 7").exitCode, 7);
  ann.output("bsub -K ./c.sh 'a  b' '>' seen '&&' echo c '>>' seen");
  ann.output("bsub -K './x.sh d >> seen'");
  ann.output("LSB_BSUB_PARSE_SCRIPT=N bsub -K ./x.sh e '>>' seen");
  EXPECT_EQ(ann.read("seen"), "a  b\nc\nd\ne\n");
}

TEST_F(Jobs, FindTheFilesBesideTheirScript) {
  start();
  ann.output("mkdir tools; echo 'exit $1' > tools/lib.sh");
  for (const char* script :
       {"#BSUB -q away\r\n. $(dirname $0)/lib.sh\r\n",
        "#!/bin/sh -\n#BSUB -q away\n. $(dirname $0)/lib.sh\n",
        "#!/bin/bash -e\n#BSUB -q away\n[[ $- == *e* ]]\n. $(dirname $0)/lib.sh\n",
        "#!/usr/bin/env bash\n#BSUB -q away\n[ $BASH_SOURCE = $0 ] && . ${BASH_SOURCE%/*}/lib.sh",
        "#!/usr/bin/perl\n#BSUB -q away\nexit $ARGV[0] if -e $0 =~ s/job$/lib.sh/r;\n"}) {
    writeFile(ann.path("tools/job"), script);
    EXPECT_EQ(ann.run("bsub -K tools/job 7").exitCode, 7) << script;
    EXPECT_EQ(ann.run("bsub -K -cwd / tools/job 8").exitCode, 8) << script;
  }
}

TEST_F(Jobs, RunTheirScriptAsItWasSubmitted) {
  start();
  writeFile(ann.path("a"), "#BSUB -H\necho $0 ${FERRY_SCRIPT_FILE-unset} > seen\n");
  writeFile(ann.path("b"), "#!/usr/bin/perl\n#BSUB -H\nexit 0;\n");
  ann.output("cp b c; bsub ./a; bsub ./b; bsub ./c; echo 'exit 1;' | tee a > b; rm c; bresume 0");
  for (const char* id : {"1", "2", "3"})
    ann.awaitOutput(fmt::format("bjobs -noheader -o stat {}", id), "DONE\n");
  EXPECT_EQ(ann.read("seen"), "./a unset\n");
}

TEST_F(Jobs, HaveTheCustomaryLimitOnOpenFiles) {
  start();
  ann.output("bsub -K 'ulimit -Sn > seen'");
  EXPECT_EQ(ann.read("seen"), "1024\n");
}

TEST_F(Jobs, EndWithTheCauseIfTheirFolderIsMissingAtHome) {
  start();
  EXPECT_EQ(ann.run("bsub -K -cwd absent -o $PWD/out touch made").exitCode, 2);
  for (const std::string& text : {ann.read("out"), ann.output("bjobs -UF 1")}) {
    EXPECT_THAT(text, AllOf(HasSubstr("TERM_CWD_NOTEXIST"), HasSubstr("absent: No such file")));
  }
}

TEST_F(Jobs, AreListedAtTheExecutorUnderTheirOriginAndKnowThemselvesByTheirBareId) {
  start();
  const User atWest = ann.at(west);
  const GatedJob westsOwn = atWest.startGated("-", "-J own");
  const GatedJob received = ann.startGated("west", "-q away -J sent");
  ASSERT_EQ(received.id, westsOwn.id);
  EXPECT_EQ(atWest.output("bjobs -noheader -o 'jobid job_name'"), "1 own\n1@east sent\n");
  atWest.output("bkill 1@east");
  ann.await(received.id, "EXIT west");
  EXPECT_EQ(atWest.fields("1", "stat"), "RUN");

  atWest.submit("bsub -H -J own true");
  ann.output("bsub -K -q away -J inner 'bjobs -noheader -o job_name $LSB_JOBID > seen'");
  EXPECT_EQ(ann.read("seen"), "inner\n");
}

TEST_F(Jobs, FlowBothWaysWhenOnlyOneSideDialsAndAreNotForwardedAgain) {
  set(east, "Peer", "ADDRESS", "");
  set(west, "Gateway", "LISTEN", "");
  configureQueues({"RCVJOBS_FROM = west"});
  west.write("lsb.queues",
             queueSection("normal",
                          {"RCVJOBS_FROM = east", "SNDJOBS_TO = normal@east", "IMPT_JOBBKLG = 1"}));
  start();
  west.awaitLink(east);
  EXPECT_EQ(ann.at(west).whereRuns("-clusters east"), "east");

  const GatedJob filling = ann.at(west).startGated("-", "-n 2");
  const GatedJob waiting = ann.submitGated("-q away");
  ann.at(west).awaitReason(waiting.id + "@east", "slots");
  filling.release();
  waiting.letEnd();
  EXPECT_EQ(waiting.runs(), "west\n");
}

TEST_F(Jobs, AppendOrOverwriteTheirOutputFileAsAsked) {
  start();
  ann.output("echo earlier > out; bsub -K -q away -o out true");
  EXPECT_THAT(ann.read("out"), AllOf(StartsWith("earlier\n"), HasSubstr("Successfully")));
  ann.output("bsub -K -q away -oo out true");
  EXPECT_THAT(ann.read("out"), StartsWith("Sender:"));
  EXPECT_EQ(occurrences(ann.read("out"), "Successfully completed."), 1);
}

TEST_F(Jobs, WriteTheirOutputOnceOnASharedFileSystem) {
  set(east, "Peer", "SHARED_FS", "Y");
  set(west, "Peer", "SHARED_FS", "Y");
  start();
  ann.output("bsub -K -q away -o out 'echo $((6 * 7))'");
  EXPECT_EQ(occurrences(ann.read("out"), "\n42\n"), 1);
  EXPECT_EQ(occurrences(ann.read("out"), "Successfully completed."), 1);
}

TEST_F(Jobs, EndTrulyAndKeepTheirOutputWhenItsFileCannotBeWritten) {
  start();
  EXPECT_EQ(ann.run("touch file; bsub -K -q away -o file/out 'echo $((6 * 7)); exit 5'").exitCode,
            5);
  const std::string kept = ann.line("grep -rlx 42 ../../east/spool/$(id -u)");
  ASSERT_NE(kept, "");
  EXPECT_THAT(ann.output("bjobs -UF 1"),
              AllOf(HasSubstr("Not a directory"),
                    HasSubstr(fs::canonical(ann.path(kept)).parent_path().string())));
}

TEST_F(Jobs, CarryLargeScriptsEnvironmentsAndOutput) {
  start();
  std::string script = "env | grep ^BIG | sort | cksum > seen\ncat data >&2\nexit\n";
  while (script.size() < 15'000'000) script += "# " + std::string(997, 'x') + "\n";
  writeFile(ann.path("job.sh"), script);
  ann.output(
      "head -c 40000000 /dev/urandom > data;"
      "for n in $(seq 15); do export BIG$n=$(seq $n 20000 | tr -d '\\n'); done;"
      "env | grep ^BIG | sort | cksum > sent;"
      "bsub -K -q away -o /dev/null -e returned < job.sh");
  EXPECT_EQ(ann.read("seen"), ann.read("sent"));
  EXPECT_EQ(ann.run("cmp data returned").exitCode, 0);
}

TEST_F(Jobs, LeaveNothingInTheSpoolsAndStayInTheHistory) {
  east.write("lsb.params", section("Parameters", {"CLEAN_PERIOD = 1"}));
  start();
  const GatedJob killed = ann.startGated("west", "-q away");
  ASSERT_NE(west.output("find west/spool -name 'east.*'"), "");
  ann.output("bkill " + killed.id);
  ann.output("bsub -o out echo; bsub echo; bsub -q away -o out echo; bsub -q away echo");
  ann.awaitOutput("bjobs -a", "");
  awaitEmptySpools();
  EXPECT_THAT(ann.output("bhist -l 5"), HasSubstr("Done successfully"));
}

TEST_F(JobsOfUsers, RunAsTheirUserWithItsGroups) {
  start();
  ann.output("bsub -K -q away 'id -un > seen; id -Gn >> seen'");
  bob.output("bsub -K 'id -un > seen; id -Gn >> seen'");
  EXPECT_EQ(ann.read("seen"), "ann\nusers lab\n");
  EXPECT_EQ(bob.read("seen"), "bob\nlab\n");
}

TEST_F(JobsOfUsers, WriteOutputOnlyWhereTheirUserMay) {
  start();
  for (const char* queue : {"normal", "away"}) {
    bob.output(fmt::format("! bsub -K -q {} -o {} true", queue, ann.path("out")));
    EXPECT_FALSE(fs::exists(ann.path("out"))) << queue;
  }
  EXPECT_EQ(bob.fields("2", "stat"), "EXIT");
  EXPECT_THAT(bob.output("bjobs -UF 2"), HasSubstr("Permission denied"));
}

TEST_F(JobsWithoutSharedFiles, ReturnTheirExitCodeAndOutputOwnedByTheirUser) {
  const std::string look = fmt::format("ls -A {} >&2", east.envDir());
  EXPECT_EQ(ann.run("bsub -K -q away -o out -e err '" + look + "; id -un; exit 7'").exitCode, 7);
  EXPECT_THAT(ann.read("out"), AllOf(HasSubstr("exit code 7"), HasSubstr("\nann\n")));
  EXPECT_EQ(ann.read("err"), "");
  EXPECT_EQ(ownerOf(ann.path("out")), Machine::kAnnsUid);
  EXPECT_EQ(ownerOf(ann.path("err")), Machine::kAnnsUid);
  awaitEmptySpools();
}

TEST_F(JobsWithoutSharedFiles, RunInAPrivateFolderThatIsNamedAndKeptIfNotEmpty) {
  ann.output("bsub -K -q away -o out -f 'where <' 'printf %s $PWD > where; echo made > rest'");
  const std::string folder = ann.read("where");
  EXPECT_NE(folder, machine.home("ann"));
  for (const std::string& text : {ann.read("out"), ann.output("bjobs -UF 1")})
    EXPECT_THAT(text, AllOf(HasSubstr(folder), HasSubstr("private folder")));

  ann.output("bsub -K -q away -o out -eo where 'printf %s $PWD >&2'");
  awaitThat("an empty private folder goes", [&] { return !fs::exists(ann.read("where")); });
  EXPECT_EQ(ann.output("cat " + shellWord(folder + "/rest")), "made\n");
  EXPECT_NE(bob.run("cat " + shellWord(folder + "/rest")).exitCode, 0);
}

TEST_F(JobsWithoutSharedFiles, ExitInsteadWhereTheExecutorSaysSo) {
  west.append("lsf.conf", "LSB_EXIT_IF_CWD_NOTEXIST=Y\n");
  reconfigure(west);
  const GatedJob job = ann.submitGated("-q away");
  ann.await(job.id, "EXIT west");
  EXPECT_EQ(job.runs(), "");
  EXPECT_EQ(ann.fields(job.id, "exit_code"), "2");
  EXPECT_THAT(ann.output("bjobs -UF " + job.id), HasSubstr("TERM_CWD_NOTEXIST"));
}

TEST_F(JobsWithoutSharedFiles, KeepOutputThatHasNoFileForBpeek) {
  ann.output("bsub -K -q away 'echo $((6 * 7))'");
  west.stop(SIGTERM);
  EXPECT_THAT(ann.output("bpeek 1"), HasSubstr("\n42\n"));
}

TEST_F(Jobs, TheDemoKeepsItsPromisesAndServesUntilItIsInterrupted) {
  const std::unique_ptr<ChildProcess> running = ann.spawn("exec ferry demo --dir 'my demo'");
  awaitThat("the demo's tour", [&] {
    return running->wait(0) || running->output().find("Ctrl-C") != std::string::npos;
  });
  ASSERT_THAT(running->output(), HasSubstr("Nothing was lost")) << running->errors();
  const std::string enter = "cd 'my demo'; eval \"$(ferry env east)\"; ";
  ann.output(enter + "bsub -K -clusters north 'echo $LSB_EXEC_CLUSTER > seen'; bsub sleep 1000");
  EXPECT_EQ(ann.read("my demo/seen"), "north\n");

  running->signal(SIGINT);
  EXPECT_EQ(demo::finish(*running).exitCode, 0);
  EXPECT_EQ(running->errors(), "");
  EXPECT_NE(ann.run(enter + "LSB_NTRIES=1 lsid").exitCode, 0);
  EXPECT_THAT(ann.run("ferry demo --dir 'my demo'").err, HasSubstr("not empty"));
}

TEST_F(Jobs, TheDemoLeavesNothingBehind) {
  EXPECT_THAT(east.output("mkdir tmp; TMPDIR=tmp ferry demo --exit"),
              HasSubstr("Nothing was lost"));
  EXPECT_TRUE(fs::is_empty(machine.dir() / "tmp"));
}

}  // namespace
}  // namespace ferry::test
