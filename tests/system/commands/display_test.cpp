// What users see of hosts, settings and jobs' resources, from real gateways.
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::MatchesRegex;

using Display = Federation;
using SlurmDisplay = SlurmFederation;

// A row's name, status, slots and slots in use.
constexpr const char* kLoad = " | awk 'NR > 1 { print $1, $2, $4, $5 }'";

TEST_F(Display, HostsShowTheirUseHereAndAtAPeerUntilItsLinkIsDown) {
  set(west, "Gateway", "FEATURES", "bigmem");
  start();
  const std::string host = ann.line("hostname -s");
  const GatedJob job = ann.startGated("west", "-q away -n 2");
  ann.awaitOutput(std::string("bhosts -w") + kLoad,
                  host + " ok 1 0\n" + host + "@west closed_Full 2 2\n");
  EXPECT_THAT(ann.output("lshosts west"), EndsWith(" Yes (bigmem)\n"));
  EXPECT_EQ(ann.output(std::string("bhosts -R bigmem") + kLoad), host + "@west closed 2 2\n");
  EXPECT_EQ(ann.output("bjobs -noheader -o jobid -m west"), job.id + "\n");
  expectRefused(ann.run("bhosts nowhere"), "nowhere: Bad host name");
  job.release();
  ann.await(job.id, "DONE west");

  west.stop(SIGTERM);
  ann.awaitOutput(std::string("bhosts west") + kLoad, host + "@west unavail 2 -\n");
  EXPECT_THAT(ann.run("bhosts").err, HasSubstr("Cluster <west> is unavailable: "));
}

TEST_F(Display, RequirementsAreShownInTheUnitInForce) {
  configureQueues({"RES_REQ = span[hosts=1]"});
  start();
  const std::string id = ann.submit("bsub -H -R 'rusage[mem=512]' -M 2G -c 2 true");
  EXPECT_THAT(ann.output("bjobs -UF " + id),
              AllOf(HasSubstr("Requested Resources <rusage[mem=512]>"),
                    HasSubstr(" CPULIMIT\n 2.0 min\n"), HasSubstr(" MEMLIMIT\n 2 G\n"),
                    HasSubstr(" Combined: rusage[mem=512.00/job] span[hosts=1]\n")));
  EXPECT_THAT(ann.output("bqueues -l normal"), HasSubstr("\nRES_REQ:  span[hosts=1]\n"));
  EXPECT_THAT(ann.output("badmin showconf mbd"), HasSubstr(" LSF_UNIT_FOR_LIMITS = MB\n"));

  east.output("sed -i '/^LSF_UNIT_FOR_LIMITS/s/MB/GB/' east/lsf.conf");
  reconfigure(east);
  EXPECT_EQ(ann.fields(id, "combined_resreq"), "rusage[mem=0.50/job] span[hosts=1]");
  EXPECT_THAT(ann.output("badmin showconf mbd"),
              AllOf(MatchesRegex("MBD configuration at [^\n]*\n( +[A-Z_]+ = [^\n]+\n)+"),
                    HasSubstr(" LSF_UNIT_FOR_LIMITS = GB\n"),
                    HasSubstr(" LSF_CONFDIR = " + east.envDir() + "\n")));
}

TEST_F(SlurmDisplay, HostsShowSlurmsOwnUsersAndItsDrainedNodes) {
  slurm.emplace(slurmOptions);
  slurm->output("sbatch -o /dev/null -w s1 -n 3 --wrap 'sleep 600'");
  slurm->output("scontrol update NodeName=s3 State=DRAIN Reason=repair");
  start();
  ann.awaitOutput(std::string("bhosts -w west") + kLoad,
                  "s1@west ok 4 3\ns2@west ok 4 0\ns3@west closed_Adm 4 -\n");
  EXPECT_THAT(ann.output("lshosts -R 'select[maxmem > 20000]' west | tail -n +2"),
              MatchesRegex("s2@west [^\n]* 4 +24G [^\n]*\\(Mem24\\)\n"));
  EXPECT_THAT(ann.output("bhosts -l s2"), ContainsRegex("Total[^\n]* 24G +4 +2\n"));
  ann.at(west).awaitOutput("lsload -noheader -I r1m:mem s2 | xargs",
                           MatchesRegex("s2 ok [0-9.]+ [0-9.]+[MGT]\n"));
}

TEST_F(SlurmDisplay, TheDemoRunsJobsOnSlurmAndStopsItAtTheEnd) {
  east.output("mkdir -m 1777 tmp");
  const std::string folder = machine.dir() / "tmp";
  const std::unique_ptr<ChildProcess> running =
      ann.spawn("TMPDIR=" + folder + " exec ferry demo --slurm --dir 'my demo'");
  awaitThat("the demo's tour", [&] {
    return running->wait(0) || running->output().find("Ctrl-C") != std::string::npos;
  });
  ASSERT_THAT(running->output(), HasSubstr("Ctrl-C")) << running->errors();
  EXPECT_THAT(ann.read("my demo/gpu.out"), HasSubstr("Node s2 has GPU 0\n"));
  const std::string daemons = "find /proc/[0-9]*/cwd -lname '" + folder + "/*' || true";
  EXPECT_NE(east.output(daemons), "");

  running->signal(SIGINT);
  EXPECT_EQ(demo::finish(*running).exitCode, 0);
  EXPECT_EQ(running->errors(), "");
  EXPECT_EQ(east.output(daemons), "");
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

}  // namespace
}  // namespace ferry::test
