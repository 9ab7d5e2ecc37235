// bmod, bswitch, btop and bbot, for jobs that wait here, at a peer and in a back end.
#include <fmt/core.h>

#include "gateway/client/client.h"
#include "gateway/config/loader.h"
#include "platform/frames.h"
#include "platform/host.h"
#include "schema/wire/codec.h"
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

// Each job adds its id, and its index if it has one, to the file `order`.
constexpr const char* kSigns = " 'echo $LSB_JOBID.${LSB_JOBINDEX:-0} >> order'";

class JobChanges : public Federation {
 protected:
  // West's one slot is taken, so that the jobs of queue `away` wait in its backlog.
  GatedJob startWithBacklog() {
    set(west, "Gateway", "SLOTS", "1");
    west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "IMPT_JOBBKLG = 5"}));
    start();
    return ann.startGated("west", "-q away");
  }

  void awaitAtWest(const std::string& fields, const std::string& rows) {
    ann.at(west).awaitOutput(fmt::format("bjobs -noheader -o '{}'", fields), rows);
  }

  void restartEast() {
    east.stop(SIGKILL);
    start();
  }

  // Sends the request as it is, with its own token.
  ReplyBody ask(RequestBody body) {
    const Fd socket = connectUnix(east.envDir() + "/state", kSocketName);
    sendFrame(socket.get(), encode(Request{.body = std::move(body)}));
    return decode<Reply>(receiveFrame(socket.get(), 1U << 20U).value()).body;
  }
};

TEST_F(JobChanges, AChangedJobRunsWithItsNewOptionsAfterARestart) {
  start();
  ann.submit("bsub -H -J old -W 5 -M 100 -o first echo old");
  EXPECT_EQ(ann.output("bmod -J new -P moon -n 2 -oo second -Z 'echo $LSB_JOBNAME $LSB_QUEUE' 1"),
            "Parameters of job <1> are being changed\n");
  ann.output("bmod -Mn 1");
  EXPECT_EQ(ann.output("bswitch away 1"), "Job <1> is switched to queue <away>\n");
  restartEast();
  EXPECT_EQ(ann.fields("1", "stat queue name proj min_req_proc memlimit output_file"),
            "PSUSP away new moon 2 - second");
  EXPECT_THAT(ann.output("bjobs -l 1"), HasSubstr("RUNLIMIT"));
  ann.output("bresume 1");
  ann.await("1", "DONE west");
  EXPECT_THAT(ann.read("second"), HasSubstr("\nnew normal\n"));
  EXPECT_EQ(ann.read("first"), "");
  EXPECT_THAT(ann.output("bhist -l 1"),
              AllOf(HasSubstr("Parameters of Job are changed"), HasSubstr("Switched to queue")));
  expectRefused(ann.run("bmod -W 1 1"), "Job has already finished");
}

TEST_F(JobChanges, EachOptionMeansWhatItDoesForBsubAndCanBeReset) {
  configureQueues({"EXCLUSIVE = Y"});
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "EXCLUSIVE = Y"}));
  start();
  const std::string options =
      " -q away -J name -P moon -g /a -n 1,2 -W 9 -c 8 -M 70 -R 'rusage[mem=6]' -x -r"
      " -clusters west -w 'done(1)' -ti -b 2037:01:01:00:00 -oo out -e err -i in -f 'a > b' -cwd "
      "/tmp -E pre"
      " -Ep post -L /bin/sh -Q 7 -u who -B -N -We 5";
  ann.output("bsub -H true && bsub -H true && bsub -H" + options + " true");
  const auto story = [&](const std::string& id) {
    return ann.output("bjobs -UF " + id + " | sed 's/Job <.>//; s/^.*: Submitted//'");
  };
  ASSERT_NE(story("2"), story("3"));
  ann.output("bmod" + options + " 2");
  EXPECT_EQ(story("2"), story("3"));
  ann.output(
      "bmod -W 3 -qn -Jn -Pn -gn -nn -Wn -cn -Mn -Rn -xn -rn -clustern -wn -tin -bn -on -en -in -fn"
      " -cwdn -En -Epn -Ln -Qn -un -Bn -Nn -Wen 2");
  EXPECT_EQ(story("2"), story("1"));
}

TEST_F(JobChanges, AChangePassesAdmissionAndARefusedOneChangesNothing) {
  east.append("lsb.queues", queueSection("short", {"RUNLIMIT = 10"}));
  east.write("lsb.users", "Begin User\nUSER_NAME MAX_PEND_JOBS\ndefault 1\nEnd User\n");
  start();
  const GatedJob running = ann.startGated("-");
  ann.submit("bsub -H -W 20 true");
  const std::string before = ann.output("bjobs -UF 2; bqueues; blimits -a");
  expectRefused(ann.run("bmod -P moon -n 99 2"), "Too many processors requested");
  expectRefused(ann.run("bmod -R 'select[' 2"), "Job not modified.");
  expectRefused(ann.run("bswitch short 2"), "Cannot exceed queue's hard limit");
  expectRefused(ann.run("bswitch nosuch 2"), "nosuch: No such queue");
  expectRefused(ann.run("bmod -J %3 2"), "not a job array");
  expectRefused(ann.run("bmod -H 2"), "-H: Option is not supported");
  expectRefused(ann.run("bmod 2"), "No option is specified");
  expectRefused(ann.run("bmod -W 1 9"), "No matching job found");
  expectRefused(ann.run("bmod -W 1 " + running.id), "-W: Job has already started");
  expectRefused(ann.run("btop " + running.id), "Job has already started");
  expectRefused(ann.run("bbot 2 0"), "Position must be");
  EXPECT_EQ(ann.output("bjobs -UF 2; bqueues; blimits -a"), before);
  // The job itself fills MAX_PEND_JOBS.
  ann.output("bmod -Wn -q short 2");
  EXPECT_THAT(ann.output("bjobs -l 2"), HasSubstr("10.0 min"));
  expectRefused(ann.run("LSB_NTRIES=0 bsub -H true"), "Pending job threshold reached");
  ann.output("bkill 2 && LSB_NTRIES=0 bsub -H true");
}

TEST_F(JobChanges, AJobThatWaitsAtAPeerIsPlacedAgainWithItsNewJobClass) {
  east.write("lsb.resources", section("Limit", {"NAME = moon", "PROJECTS = moon", "FWD_JOBS = 5"}));
  const GatedJob filling = startWithBacklog();
  const GatedJob job = ann.submitGated("-q away");
  awaitAtWest("stat proj", "RUN default\nPEND default\n");
  expectRefused(ann.at(west).run("bmod -P moon 2@east"), "cluster that it was submitted to");
  ann.output("bmod -P moon 2");
  awaitAtWest("stat proj", "RUN default\nPEND moon\n");
  EXPECT_THAT(ann.output("blimits -fwd"), HasSubstr("1/5"));
  ann.output("bswitch normal 2");
  ann.await(job.id, "RUN -");
  EXPECT_THAT(ann.output("blimits -fwd"), Not(HasSubstr("1/5")));
  filling.release();
  job.release();
  ann.awaitOutput("bjobs -a -noheader -o stat", "DONE\nDONE\n");
  EXPECT_EQ(job.runs(), "east\n");
}

TEST_F(JobChanges, AJobThatStartedBeforeItCouldBeCalledBackIsNotChanged) {
  const GatedJob filling = startWithBacklog();
  const GatedJob job = ann.submitGated("-q away");
  awaitAtWest("stat", "RUN\nPEND\n");
  east.stop(SIGKILL);
  filling.release();
  job.awaitStart();
  // East comes back without the news, and west's answer comes only after the request.
  west.stop(SIGKILL);
  east.start();
  expectRefused(ann.run("bmod -P moon 2"), "Cluster <west>, which has the job, is disconnected");
  EXPECT_EQ(ann.fields(job.id, "stat proj"), "PEND default");
  const auto changing = ann.spawn("until bmod -P moon 2 2>&1 | grep -v disconnected; do :; done");
  west.start();
  EXPECT_THAT(demo::finish(*changing).out, HasSubstr("-P: Job has already started"));
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(ann.fields(job.id, "proj"), "default");
  EXPECT_EQ(job.runs(), "west\n");
}

TEST_F(JobChanges, AChangeWhoseJobIsOnItsWayBackOutlastsARestart) {
  startWithBacklog();
  const GatedJob job = ann.submitGated("-q away");
  awaitAtWest("stat", "RUN\nPEND\n");
  ann.awaitReason(job.id, "Not enough job slots");
  ::kill(west.pid(), SIGSTOP);
  const auto changing = ann.spawn("bswitch normal 2");
  ann.awaitOutput("ferry status", testing::ContainsRegex("west .* [1-9]\n"));
  east.stop(SIGKILL);
  ::kill(west.pid(), SIGCONT);
  east.start();
  EXPECT_EQ(demo::finish(*changing).out, "Job <2> is switched to queue <normal>\n");
  ann.await(job.id, "RUN -");
  job.letEnd();
  EXPECT_EQ(job.runs(), "east\n");
}

TEST_F(JobChanges, AJobThatIsBeingRequeuedIsChangedOnceItIsBack) {
  start();
  const GatedJob job = ann.startGated("west", "-q away");
  ann.output("brequeue -H 1 && bmod -q normal 1 && bresume 1");
  ann.await(job.id, "RUN -");
  job.letEnd();
  EXPECT_EQ(job.runs(), "west\neast\n");
}

TEST_F(JobChanges, ARepeatedRequestChangesNothingTwice) {
  start();
  for (int i = 0; i < 2; ++i) ann.submit(std::string("bsub -H -clusters east") + kSigns);
  const ModifyJob modify{randomToken(), {"", {1}}, {.project = "first"}, {"P"}};
  const MoveJob move{randomToken(), {"", {2}}, true};
  EXPECT_TRUE(std::holds_alternative<Modified>(ask(modify)));
  EXPECT_TRUE(std::holds_alternative<Moved>(ask(move)));
  ann.output("bmod -P second 1 && bbot 2");
  restartEast();
  EXPECT_TRUE(std::holds_alternative<Modified>(ask(modify)));
  EXPECT_TRUE(std::holds_alternative<Moved>(ask(move)));
  EXPECT_EQ(ann.fields("1", "proj"), "second");
  ann.output("bresume 1 2");
  ann.awaitOutput("cat order", "1.0\n2.0\n");
  EXPECT_TRUE(std::holds_alternative<Modified>(ask(modify)));
}

TEST_F(JobChanges, DependenciesBeginTimesAndNamesCanBeChanged) {
  start();
  ann.submit("bsub -H -J step1 true");
  ann.submit("bsub -w 'done(1)' -J step2 true");
  ann.submit("bsub -w 'done(1)' true");
  expectRefused(ann.run("bmod -w 'done(2)' 2"), "cannot depend on itself");
  expectRefused(ann.run("bmod -w 'done(nosuch)' 2"), "No matching job found");
  ann.output("bmod -b 2037:01:01:00:00 3");
  ann.awaitReason("3", "dependency condition not satisfied");
  ann.output("bmod -wn 3 && bmod -J step3 3");
  ann.awaitReason("3", "specified start time");
  ann.output("bmod -J other 1 && bmod -w 'done(\"step*\")' 2");
  restartEast();
  ann.awaitOutput("ferry why 2", HasSubstr("job 3 is PEND"));
  ann.output("bmod -bn 3");
  ann.await("2", "DONE -");
  EXPECT_EQ(ann.fields("1", "stat"), "PSUSP");
}

TEST_F(JobChanges, AnArrayChangesItsLimitAndItsWaitingElements) {
  start();
  const GatedJob array = ann.submitGated("-J 'a[1-5]%1' -W 7");
  const std::string rows = "bjobs -noheader -o 'stat proj queue' 1";
  array.awaitStart();
  ann.output("bswitch away '1[4]' && bmod -P own '1[4]'");
  expectRefused(ann.run("bmod -R 'select[mem>1]' '1[4]'"), "-R: Option can be changed only for");
  expectRefused(ann.run("bmod -o out 1"), "-o: Elements of the job array have already started");
  expectRefused(ann.run("bmod -J 'a[1-9]' 1"), "indexes of a job array cannot be changed");
  expectRefused(ann.run("btop '1[5]'"), "move the array");
  EXPECT_THAT(ann.run("bmod -W 9 1").err, HasSubstr("already started are not changed"));
  EXPECT_THAT(ann.output("bjobs -l '1[1]'"), HasSubstr("7.0 min"));
  EXPECT_THAT(ann.output("bjobs -l '1[4]'"), HasSubstr("9.0 min"));
  EXPECT_THAT(ann.output("bjobs -l '1[5]'"), HasSubstr("9.0 min"));
  ann.output("bmod -J %3 1");
  restartEast();
  ann.awaitOutput(rows,
                  "RUN default normal\nRUN default normal\nPEND default normal\nRUN own away\n"
                  "PEND default normal\n");
  array.release();
  ann.awaitOutput("bjobs -noheader -o stat 1", "DONE\nDONE\nDONE\nDONE\nDONE\n");
  EXPECT_EQ(occurrences(array.runs(), "\n"), 5U);
}

TEST_F(JobChanges, AnArraysElementsComeBackFromAPeerTogether) {
  const GatedJob filling = startWithBacklog();
  ann.submit("bsub -q away -J 'a[1-7]' -o old.%I 'echo $LSB_JOBINDEX >> ran'");
  awaitAtWest("stat", "RUN\nPEND\nPEND\nPEND\nPEND\nPEND\n");
  ann.output("bmod -o new.%I 2");
  filling.release();
  ann.awaitOutput("ls new.* | wc -l", "7\n");
  EXPECT_EQ(ann.line("echo $(sort ran) old.*"), "1 2 3 4 5 6 7 old.*");
}

TEST_F(JobChanges, BtopAndBbotDecideTheOrderAlsoAfterARestart) {
  start();
  const GatedJob filling = ann.startGated("-");
  for (const char* name : {"a", "b", "'c[1-3]'", "d"})
    ann.submit(fmt::format("bsub -clusters east -J {} {}", name, kSigns));
  EXPECT_EQ(ann.output("btop 5"), "Job <5> has been moved to position 1 from top.\n");
  EXPECT_EQ(ann.output("bbot 2"), "Job <2> has been moved to position 1 from bottom.\n");
  EXPECT_EQ(ann.output("btop '4[3]' 2"), "Job <4[3]> has been moved to position 2 from top.\n");
  EXPECT_EQ(ann.output("btop 3 99"), "Job <3> has been moved to position 5 from top.\n");
  restartEast();
  ann.output("bbot 5 1");
  ann.submit(std::string("bsub -clusters east") + kSigns);
  filling.release();
  ann.awaitOutput("echo $(cat order)", "4.3 4.1 4.2 2.0 3.0 5.0 6.0\n");
}

TEST_F(JobChanges, BtopAndBbotKeepTheOrderOfTheElementsThatTheyMove) {
  start();
  const GatedJob filling = ann.startGated("-");
  ann.submit(std::string("bsub -clusters east -J 'a[1-5]'") + kSigns);
  ann.output("bbot '2[1-2]'");
  ann.output("btop '2[4-5]'");
  filling.release();
  ann.awaitOutput("echo $(cat order)", "2.4 2.5 2.3 2.1 2.2\n");
}

TEST_F(JobChanges, BtopAndBbotReorderJobsThatWaitAtAPeer) {
  const GatedJob filling = startWithBacklog();
  for (int i = 0; i < 3; ++i) ann.submit(std::string("bsub -q away") + kSigns);
  const std::string parked = "RUN\nPEND\nPEND\nPEND\n";
  awaitAtWest("stat", parked);
  ann.output("bbot 2");
  awaitAtWest("stat", parked);
  ann.output("btop 4");
  ann.awaitOutput("bhist -l 2 3 4 | grep -c 'Forwarded job'", "5\n");
  awaitAtWest("stat", parked);
  filling.release();
  ann.awaitOutput("cat order | wc -l", "3\n");
  EXPECT_THAT(ann.read("order"), testing::StartsWith("4.0\n"));
}

using JobChangeRights = RootFederation;

TEST_F(JobChangeRights, OnlyTheOwnerOrAnAdministratorChangesAJob) {
  set(east, "Gateway", "ADMINS", "ops");
  east.append("lsb.queues", queueSection("bobs", {"USERS = bob"}));
  start();
  ann.submit("bsub -H true");
  for (const char* command : {"bmod -W 1 1", "bswitch away 1", "btop 1", "bbot 1"})
    expectRefused(bob.run(command), "User permission denied");
  for (const User* user : {&ann, &ops})
    expectRefused(user->run("bswitch bobs 1"), "User cannot use the queue");
  for (const char* command : {"bmod -Z id 1", "bmod -o .profile 1"})
    expectRefused(ops.run(command), "only the job's owner");
  EXPECT_EQ(ops.output("bswitch -u ann -q normal away 0"), "Job <1> is switched to queue <away>\n");
  EXPECT_EQ(ann.fields("1", "user queue"), "ann away");
}

TEST_F(JobChangeRights, AUserReordersOnlyTheirOwnJobsAndAnAdministratorAll) {
  set(east, "Gateway", "ADMINS", "ops");
  start();
  const GatedJob filling = ann.startGated("-");
  const std::string order = machine.dir() / "marks/order";
  ann.output(fmt::format("touch {0} && chmod 666 {0}", order));
  for (const User* user : {&bob, &ann, &bob, &ann, &ann, &cat})
    user->submit(fmt::format("bsub -clusters east 'echo $LSB_JOBID >> {}'", order));
  ann.output("btop 5 && btop 6");
  ops.output("btop 7");
  filling.release();
  ann.awaitOutput("echo $(cat " + order + ")", "7 2 6 4 5 3\n");
}

using JobChangesOnSlurm = SlurmFederation;

TEST_F(JobChangesOnSlurm, AJobInSlurmsQueueIsSubmittedAgainAndLeavesAnInactiveQueue) {
  set(west, "Gateway", "BACKEND_POLL", "1");
  start();
  const GatedJob filling = ann.startGated("west", "-q away -n 12");
  const GatedJob own = ann.at(west).submitGated();
  const GatedJob received = ann.submitGated("-q away");
  const auto awaitQueued = [&](const std::string& cpus) {
    awaitThat("Slurm's queue has " + cpus,
              [&] { return slurm->output("echo $(squeue -h -t PD -o %C | sort)") == cpus + "\n"; });
  };
  awaitQueued("1 1");
  ann.at(west).output("bmod -n 2 " + own.id);
  ann.output("bmod -n 3 " + received.id);
  awaitQueued("2 3");
  west.output("badmin qinact normal");
  awaitQueued("");
  filling.release();
  west.output("badmin qact normal");
  for (const GatedJob* job : {&own, &received}) {
    job->letEnd();
    EXPECT_EQ(job->runs(), "west\n");
  }
}

}  // namespace
}  // namespace ferry::test
