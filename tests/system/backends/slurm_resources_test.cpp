// A site's own resources and host groups, on real Slurm.
#include <fmt/core.h>

#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

class SlurmResources : public SlurmFederation {
 protected:
  // What Slurm says of a job with these options.
  std::string granted(const std::string& options, const std::string& fields) {
    ann.output(fmt::format(
        "rm -f granted; bsub -K -q away {} {}", options,
        shellWord(fmt::format("squeue -h -j $SLURM_JOB_ID -o '{}' | sed 's,gres[:/],,g' > granted",
                              fields))));
    return ann.line("cat granted");
  }
};

TEST_F(SlurmResources, TheyBecomeFeaturesGresAndLicences) {
  slurmOptions.extraConf = "Licenses=solver-pro:3,viewer:1\nGresTypes=gpu,lscratch";
  slurmOptions.nodeConf = "TmpDisk=1000 Gres=lscratch:10\nGres=gpu:v100:2,lscratch:4";
  west.append(
      "ferry.conf",
      section("BackendResources", {"NAME KIND BACKEND_NAME FACTOR GMEM", "bigmem feature Mem24 - -",
                                   "XeonGold model Mem24 - -", "scratch gres lscratch 1/1024 -",
                                   "local tmp - - -", "solver license solver-pro - -",
                                   "TeslaV100 gmodel v100 - 32G", "mps feature Mem24 - -"}));
  start();
  EXPECT_EQ(granted("-R 'select[model == XeonGold]'", "%N"), "s2");
  EXPECT_EQ(granted("-R 'bigmem rusage[scratch=2000]' -gpu gmodel=TeslaV100:gmem=20G", "%N %f %b"),
            "s2 Mem24 gpu:v100:1,lscratch:2");
  EXPECT_EQ(granted("-gpu mps=yes -R 'rusage[viewer=1]'", "%f %W"), "Mem24 viewer:1");
  EXPECT_EQ(granted("-n 6 -R 'rusage[lscratch=1/task]'", "%N %b"), "s[1-2] lscratch:4");
  EXPECT_EQ(granted("-R 'select[scratch > 5000] rusage[local=600]'", "%N %d"), "s1 600M");
  expectRefused(ann.run("bsub -q away -R 'select[model == Epyc]' true"), "select[]");
  expectRefused(ann.run("bsub -q away -gpu gmem=40G true"), "Not enough hosts have the GPUs");
  expectRefused(ann.run("bsub -q away -R 'rusage[scratch=20000]' true"), "there is at most 10240");
  expectRefused(ann.run("bsub -q away -R 'rusage[other=1]' true"), "it has no rusage[other]");

  const GatedJob holder = ann.startGated("west", "-q away -n 2 -R 'rusage[solver=1/task]'");
  EXPECT_THAT(slurm->output("scontrol show licenses solver-pro"), HasSubstr("Used=2"));
  const std::string waiter = ann.submit("bsub -q away -R 'rusage[solver=2]' true");
  ann.awaitReason(waiter, "Licenses");
  holder.release();
  ann.await(waiter, "DONE west");
}

TEST_F(SlurmResources, AHostGroupOfTheOriginChoosesThePeersNodes) {
  east.write("lsb.hosts",
             section("HostGroup", {"GROUP_NAME GROUP_MEMBER GROUP_ADMIN", "nodes (s*) (ops)",
                                   "low (s[1-2]) -", "last (nodes ~low) -", "empty (t*) -"}));
  start();
  EXPECT_EQ(ann.output("bmgroup last nodes | tr -s ' '"),
            "GROUP_NAME HOSTS GROUP_ADMIN\nlast nodes/ ~low/ ( - )\nnodes s* ( ops )\n");
  EXPECT_THAT(ann.output("bmgroup -r low"), HasSubstr(" s1@west s2@west "));
  EXPECT_EQ(ann.output("bhosts low | cut -d ' ' -f 1"), "HOST_NAME\ns1@west\ns2@west\n");
  EXPECT_EQ(granted("-J far -m last", "%N"), "s3");
  EXPECT_EQ(granted("-J near -m 'low+1 s2+2 others'", "%N"), "s2");
  EXPECT_EQ(ann.output("bjobs -a -m last -noheader -o name"), "far\n");
  EXPECT_THAT(ann.output("bacct -l -m low"), AllOf(HasSubstr("<near>"), Not(HasSubstr("<far>"))));
  expectRefused(ann.run("bsub -m empty true"), "empty: The host group has no hosts");
  expectRefused(ann.run("bmgroup none"), "none: No such user/host group");
}

}  // namespace
}  // namespace ferry::test
