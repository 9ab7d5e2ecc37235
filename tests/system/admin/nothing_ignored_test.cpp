// Directives, keys and edits of the configuration that must not pass without a word.
#include <filesystem>
#include <fstream>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using NothingIgnored = Federation;

TEST_F(NothingIgnored, AScriptForSlurmIsRefusedHoweverItIsGiven) {
  start();
  ann.output(R"(printf '#!/bin/sh\r\n#SBATCH --array=1-5\r\ntrue\r\n' > job.sbatch &&
                chmod +x job.sbatch && echo ./job.sbatch > pack)");
  for (const char* command :
       {"bsub job.sbatch", "bsub < job.sbatch", "bsub ./job.sbatch 1", "bsub './job.sbatch 1'",
        "LSB_BSUB_PARSE_SCRIPT=N bsub ./job.sbatch", "bsub -pack pack"}) {
    SCOPED_TRACE(command);
    expectRefused(ann.run(command), "#SBATCH on line 2");
  }
  EXPECT_EQ(ann.submit("(echo '#BSUB -J both'; cat job.sbatch) | bsub"), "1");
}

TEST_F(NothingIgnored, JobsThatAnUnsupportedKeyWouldChangeAreRefused) {
  east.write("lsb.applications",
             section("Application", {"NAME = boxed", "CONTAINER = docker[image(debian)]"}) +
                 section("Application", {"NAME = plain", "NICE = 5"}));
  east.append("lsb.queues", queueSection("started", {"JOB_STARTER = /bin/env"}));
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "PRE_EXEC = /bin/true"}));
  east.start();
  west.start();
  expectRefused(ann.run("bsub -app boxed true"),
                "CONTAINER at " + east.envDir() + "/lsb.applications:3");
  expectRefused(ann.run("bsub -q started true"), "JOB_STARTER");
  const std::string held = ann.submit("bsub -H -app plain true");
  expectRefused(ann.run("bmod -app boxed " + held), "CONTAINER");
  expectRefused(ann.run("bswitch started " + held), "JOB_STARTER");
  ann.awaitOutput("ferry why " + ann.submit("bsub -q away true"), HasSubstr("PRE_EXEC"));

  east.write("lsb.params", section("Parameters", {"DEFAULT_APPLICATION = boxed"}));
  reconfigure(east);
  expectRefused(ann.run("bsub true"), "CONTAINER");
  EXPECT_EQ(ann.whereRuns("-app plain"), "-");
}

TEST_F(NothingIgnored, ATypingErrorInALimitLeavesTheOneInForce) {
  const auto limit = [&](const std::string& cluster) {
    east.write("lsb.resources",
               section("Limit", {"NAME = paid", "CLUSTERS = " + cluster, "FWD_JOBS = 0"}));
  };
  limit("west");
  start();
  limit("wets");
  for (const char* command : {"badmin reconfig", "ferry check", "ferry doctor"}) {
    const Outcome outcome = east.run(command);
    EXPECT_NE(outcome.exitCode, 0) << command;
    EXPECT_THAT(outcome.out + outcome.err,
                AllOf(HasSubstr("lsb.resources:3"), HasSubstr("did you mean west?")));
  }
  ann.awaitReason(ann.submit("bsub -q away true"), "paid");
}

TEST_F(NothingIgnored, ANearMissOfAGroupLeavesTheRuleInForce) {
  east.write("lsb.users",
             section("UserGroup", {"GROUP_NAME = clinical", "GROUP_MEMBER = " + ann.name()}));
  configureQueues({"FWD_USERS = all ~clinical"});
  start();
  configureQueues({"FWD_USERS = all ~clinicl"});
  for (const char* command : {"badmin reconfig", "ferry check"}) {
    const Outcome outcome = east.run(command);
    EXPECT_NE(outcome.exitCode, 0) << command;
    EXPECT_THAT(outcome.out + outcome.err,
                AllOf(HasSubstr("lsb.queues:3: error"), HasSubstr("did you mean clinical?")));
  }
  expectRefused(ann.run("bsub -q away true"), "FWD_USERS");
}

TEST_F(NothingIgnored, APeerIsRemovedThoughItsNameIsLikeAnothersAndItsQueueHasJobs) {
  const Cluster twin(machine.binDir(), machine.dir().path(), "west2", 1);
  const std::string before = readFile(east.envDir() + "/ferry.conf");
  east.trust(twin);
  configureQueues({}, "normal@west normal@west2");
  east.append("lsb.queues", queueSection("twin", {"HOSTS = none", "SNDJOBS_TO = normal@west2"}));
  east.write("lsb.resources", section("Limit", {"CLUSTERS = west2", "FWD_JOBS = 1"}));
  start();
  ann.submit("bsub -q twin true");

  east.write("ferry.conf", before);
  configureQueues({}, "normal@west normal@west2");
  EXPECT_THAT(east.output("badmin reconfig 2>&1"), HasSubstr("queue <twin> is removed, but 1 job"));
  EXPECT_THAT(east.output("lsclusters"), Not(HasSubstr("west2")));
  EXPECT_THAT(ann.output("ferry check"),
              HasSubstr("warning: CLUSTERS: cluster <west2> has no Peer"));
  EXPECT_EQ(east.stop(SIGTERM), 0);
  east.start();
}

TEST_F(NothingIgnored, AQueueWithWaitingJobsIsNotRemovedUnnoticed) {
  east.append("lsb.queues", queueSection("old"));
  start();
  east.output("badmin qinact old");
  const std::string id = ann.submit("bsub -q old true");
  configureQueues({});
  const Outcome refusal = east.run("badmin reconfig");
  EXPECT_NE(refusal.exitCode, 0);
  EXPECT_THAT(refusal.out + refusal.err, HasSubstr("error: queue <old> is removed, but 1 job"));
  EXPECT_THAT(east.output("bqueues"), HasSubstr("old"));

  // A start cannot refuse.
  EXPECT_EQ(east.stop(SIGTERM), 0);
  east.start();
  EXPECT_THAT(readFile(east.logFile()), HasSubstr("warning: queue <old> is removed"));
  EXPECT_THAT(east.run("ferry doctor").out, HasSubstr("FAULT  1 job(s) wait in queue old"));
  east.output("bswitch -q old -u all normal 0");
  ann.await(id, "DONE -");
  EXPECT_THAT(east.output("badmin reconfig 2>&1"), Not(HasSubstr("old")));
}

class PeersAccounts : public RootFederation {
 protected:
  static std::string mapRow(const std::string& row) {
    return section("UserMap", {"LOCAL REMOTE DIRECTION", row});
  }
};

TEST_F(PeersAccounts, RootAndNobodyAreHandedOverOnlyByName) {
  std::ofstream(machine.dir() / "passwd", std::ios::app)
      << "nobody:x:65534:65534::/:/bin/sh\ntoor:x:0:0::/:/bin/sh\n";
  for (const Cluster* cluster : {&east, &west}) cluster->append("lsf.conf", "LSF_ROOT_USER=Y\n");
  EXPECT_THAT(east.output("ferry card"), HasSubstr("USERS     = all\n"));
  set(west, "Peer", "USERS", "all everyone root/");
  east.write("lsb.users", mapRow("bob nobody@west export") + mapRow("cat toor@west export"));
  west.write("lsb.users", section("UserGroup", {"GROUP_NAME = everyone", "GROUP_MEMBER = all"}) +
                              mapRow("nobody bob@east import") + mapRow("toor cat@east import"));
  start();
  const std::string submit = "cd / && bsub -q away -o /dev/null true";
  const User root(machine, east, "root");
  std::filesystem::create_directory(machine.home("root"));
  root.awaitReason(root.submit(submit), "does not name account <root>");
  bob.awaitReason(bob.submit(submit), "does not name account <nobody>");
  cat.awaitReason(cat.submit(submit), "does not name account <toor>");
  EXPECT_EQ(ann.whereRuns("-q away"), "west");

  set(west, "Peer", "USERS", "all root");
  reconfigure(west);
  root.await("1", "DONE west");
  cat.awaitReason("3", "does not name account <toor>");
}

TEST_F(PeersAccounts, AUserMapRowThatMapsNobodyIsReported) {
  start();
  const auto expectReport = [&](const std::string& row, const std::string& kind, const char* why) {
    west.write("lsb.users",
               mapRow(row) + section("UserGroup", {"GROUP_NAME = team", "GROUP_MEMBER = ann"}));
    for (const char* command : {"ferry check", "badmin reconfig"}) {
      const Outcome outcome = west.run(command);
      EXPECT_EQ(outcome.exitCode != 0, kind == "error") << command << ": " << row;
      EXPECT_THAT(outcome.out + outcome.err,
                  AllOf(HasSubstr("lsb.users:3: " + kind), HasSubstr(why)));
    }
  };
  expectReport("team bob@east import", "error", "It is a group");
  expectReport("lab bob@east export", "error", "It is a group");
  expectReport("root bob@east import", "error", "LSF_ROOT_USER");
  expectReport("low bob@east import", "error", "MIN_UID");
  expectReport("gone bob@east import", "warning", "no such account");
  expectReport("cat bob@west import", "warning", "in this cluster");
  set(west, "Peer", "USERS", "all ~cat");
  expectReport("cat bob@east import", "warning", "not in USERS");
  west.write("lsb.users", mapRow("ann bob@east import"));
  EXPECT_THAT(west.output("ferry check"), HasSubstr("is usable.\n"));
}

}  // namespace
}  // namespace ferry::test
