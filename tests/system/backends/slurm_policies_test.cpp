// Reservations, growing run limits and elastic workers on real Slurm.
#include <fmt/core.h>

#include <filesystem>

#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;

class SlurmPolicies : public RootSlurmFederation {
 protected:
  std::string atWest(const std::string& line) const {
    return west.output("export SLURM_CONF=" + shellWord(slurm->confFile()) + "; " + line);
  }

  void awaitSlurm(const std::string& line, const Text& wanted) {
    awaitThat(line, [&] { return wanted.Matches(slurm->output(line)); });
  }

  const std::string now = " -b $(date +%Y:%m:%d:%H:%M) -e $(date -d '+2 hours' +%H:%M)";
};

TEST_F(SlurmPolicies, AReservationWithSamePicksAlikeNodesAndAForwardedJobRunsInIt) {
  start();
  // s1 and s3 are alike, and s2 lies between them.
  atWest("brsvadd -N alike -u ann -unit host -n 2 -R 'select[maxmem > 1000] same[maxmem]'" + now);
  EXPECT_THAT(
      slurm->output("scontrol -o show reservation"),
      AllOf(HasSubstr(" Nodes=s[1,3] "), HasSubstr(" Users=ann "), HasSubstr("State=ACTIVE")));
  expectRefused(west.run("brsvadd -u ann -n 5 -R 'same[maxmem]'" + now),
                "other reservations have them");

  const std::string where = " 'echo $SLURM_JOB_NODELIST ${SLURM_JOB_RESERVATION%%_*} > where'";
  ann.output("bsub -K -q away -U alike@west -n 8" + where);
  EXPECT_EQ(ann.read("where"), "s[1,3] ferry\n");
  ann.output("bsub -K -q away -U alike@west -R 'select[hname != s1] rusage[mem=100]'" + where);
  EXPECT_EQ(ann.read("where"), "s3 ferry\n");
  ann.output("bsub -K -q away" + where);
  EXPECT_EQ(ann.read("where"), "s2\n");

  atWest("brsvmod -u 'ann bob' -e +60 alike");
  EXPECT_THAT(slurm->output("scontrol -o show reservation"),
              AllOf(HasSubstr(" Users=ann,bob "), ContainsRegex("Duration=0[23]:")));
  expectRefused(west.run("brsvmod -u nobody-at-all alike"), "scheduler refuses");
  const GatedJob job = ann.startGated("west", "-q away -U alike@west");
  atWest("brsvdel alike");
  ann.await(job.id, "EXIT west");
  awaitSlurm("scontrol show reservation", HasSubstr("No reservations"));
}

TEST_F(SlurmPolicies, PartsOfNodesCanBeReservedEveryDay) {
  start();
  atWest("brsvadd -o -u ann -n 6 -t $(date -d '+2 hours' +%H:00)-$(date -d '+4 hours' +%H:00)");
  EXPECT_THAT(slurm->output("scontrol -o show reservation"),
              AllOf(HasSubstr(" CoreCnt=6 "), HasSubstr("DAILY"), HasSubstr("FLEX")));
  atWest("brsvmod -on -t $(date -d '+3 hours' +%H:00)-$(date -d '+6 hours' +%H:00) 'ann#0'");
  EXPECT_THAT(slurm->output("scontrol -o show reservation"),
              AllOf(HasSubstr("Duration=03:00:00"), Not(HasSubstr("FLEX"))));
  ann.awaitReason(ann.submit("bsub -q away -U 'ann#0@west' true"), "reservation is not active yet");
  expectRefused(west.run("brsvadd -u nobody-at-all -n 1" + now), "scheduler refuses");
  awaitThat("it is taken back", [&] { return occurrences(west.output("brsvs"), "nobody") == 0; });
}

TEST_F(SlurmPolicies, ANodeOffersNoneOfItsOwnShareAndIsReservedByCpusNotCores) {
  const ReservedPort port;
  slurmOptions = {.nodes = 1,
                  .extraConf = fmt::format(
                      "NodeName=t1 NodeAddr=127.0.0.1 Port={} Sockets=1 CoresPerSocket=4 "
                      "ThreadsPerCore=2 CoreSpecCount=1 RealMemory=4096 MemSpecLimit=1024\n"
                      "PartitionName=threads Nodes=t1 Default=YES",
                      port.number())};
  start();
  slurm->output(SlurmSandbox::script() + " start-nodes \"$(dirname \"$SLURM_CONF\")\" t1");
  ann.awaitOutput("bhosts -w | awk '$1 == \"t1@west\" { print $2, $4 }'", "ok 6\n");
  expectRefused(ann.run("bsub -q away -R 'rusage[mem=3073]' true"), "no host has more than 3 GB");
  ann.output("bsub -K -q away -n 6 -R 'rusage[mem=3072/host]' true");
  atWest("brsvadd -u ann -n 2 -m t1" + now);
  EXPECT_THAT(slurm->output("scontrol -o show reservation"), HasSubstr(" CoreCnt=1 "));
  ann.output("bsub -K -q away -n 2 -U 'ann#0@west' true");
}

TEST_F(SlurmPolicies, SlurmsTimeLimitFollowsAnExtensionAndItsEstimateIsThePlan) {
  west.write("lsb.params", section("Parameters", {"ALLOCATION_PLANNER = Y"}));
  west.write("lsb.queues",
             queueSection("normal", {"RCVJOBS_FROM = east",
                                     "EXTENDABLE_RUNLIMIT = BASE[6s] INCREMENT[10] GRACE[30s]"}));
  start();
  const GatedJob job = ann.startGated("west", "-q away -n 12");
  awaitSlurm("squeue -h -o %l", "11:00\n");
  ann.awaitOutput("bjobs -UF " + job.id, HasSubstr("Its run limit is 10.1 min"));
  const std::string next = ann.submit("bsub -q away -n 12 true");
  ann.awaitOutput("bjobs -plan -noheader", ContainsRegex("^" + next + " .* west "));
  job.release();
  ann.await(next, "DONE west");
}

// Slurm wakes a real slurmd for each worker.
class Elastic : public SlurmPolicies {
 protected:
  void startPool(const std::string& startLine = "") {
    for (const std::string verb : {"start", "stop"}) {
      west.write(verb, fmt::format("#!/bin/sh\nexport PATH=/usr/bin:/bin\n{}\nexec {} {}-nodes "
                                   "\"$(dirname \"$SLURM_CONF\")\" \"$1\"\n",
                                   verb == "start" ? startLine : "", SlurmSandbox::script(), verb));
      std::filesystem::permissions(west.envDir() + "/" + verb, std::filesystem::perms{0755});
    }
    west.append("ferry.conf", section("Elastic", {"START_PROGRAM = start", "STOP_PROGRAM = stop",
                                                  "IDLE_TIME = 10", "STOP_TIME = 2s",
                                                  "BOOT_TIMEOUT = " + bootTimeout}) +
                                  profile("small", 1, 2, 0) + profile("big", 0, 4, 3));
    west.write("lsb.queues",
               queueSection("normal", {"RCVJOBS_FROM = east", "BACKEND_QUEUE = elastic"}));
    EXPECT_THAT(west.output(apply), HasSubstr("restart slurmctld"));
    slurmOptions = {
        .nodes = 1,
        .extraConf = "PrivateData=cloud\nSlurmctldParameters=power_save_interval=1\nInclude " +
                     west.envDir() + "/elastic.conf"};
    start();
  }

  std::string profile(const std::string& name, int least, int slots, std::size_t firstPort) const {
    return section(
        "Profile",
        {"NAME = " + name, fmt::format("MIN = {}", least), "MAX = 2", "CEILING = 3",
         fmt::format("SLOTS = {}", slots), "MEMORY = 1G", "BOOT_TIME = 5s",
         fmt::format("NODE_OPTIONS = NodeAddr=127.0.0.1,127.0.0.1,127.0.0.1 Port={},{},{}",
                     ports[firstPort].number(), ports[firstPort + 1].number(),
                     ports[firstPort + 2].number())});
  }

  // Awake, booting and sleeping, as east sees them.
  void awaitWorkers(const std::string& big, const std::string& small) const {
    ann.awaitOutput("ferry status | awk '$2 == \"big\" || $2 == \"small\" { print $3, $4, $5 }'",
                    big + "\n" + small + "\n");
  }

  std::array<ReservedPort, 6> ports;
  std::string bootTimeout = "1";
  const std::string apply = "ferry elastic --apply west/elastic.conf";
};

TEST_F(Elastic, ABurstGrowsTwoProfilesFromTheirMinimumToTheirMaximumAndTheyShrinkBack) {
  startPool();
  EXPECT_THAT(atWest(apply), HasSubstr("wakes 1 worker(s)"));
  awaitWorkers("0 0 2", "1 0 1");

  // The worker that is awake has room for two, and a third job wakes one more and no others.
  std::vector<GatedJob> jobs{ann.startGated("west", "-q away"), ann.startGated("west", "-q away")};
  awaitWorkers("0 0 2", "1 0 1");
  jobs.push_back(ann.startGated("west", "-q away -R small"));
  awaitWorkers("0 0 2", "2 0 0");
  while (jobs.size() < 14) jobs.push_back(ann.submitGated("-q away"));
  awaitWorkers("2 0 0", "2 0 0");
  ann.awaitOutput("bjobs -r -noheader | wc -l", "12\n");

  set(west, "Profile", "MAX", "3");
  set(west, "Elastic", "IDLE_TIME", "3s");
  atWest(apply);
  ann.awaitOutput("bjobs -r -noheader | wc -l", "14\n");
  for (const GatedJob& job : jobs) job.release();
  awaitWorkers("0 0 3", "1 0 2");
  EXPECT_EQ(ann.line("bjobs -a -noheader -o stat | sort | uniq -c | xargs"), "14 DONE");
}

TEST_F(Elastic, AJobWhoseWorkerFailsToBootGoesElsewhere) {
  bootTimeout = "8s";
  startPool("case $1 in big1) exit 1;; esac");
  const std::string id = ann.submit("bsub -q away -R big 'echo $SLURMD_NODENAME >> ran'");
  awaitWorkers("0 1 1", "0 0 2");
  ann.await(id, "DONE west");
  EXPECT_EQ(ann.read("ran"), "big2\n");
  EXPECT_THAT(readFile(east.logFile()), ContainsRegex("came back from west: .*(NODE|BOOT)_FAIL"));
}

}  // namespace
}  // namespace ferry::test
