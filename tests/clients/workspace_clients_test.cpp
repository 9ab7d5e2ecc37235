// Unmodified workflow tools in a workspace, across three clusters that share no disk. West has
// Slurm.
#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "tests/support/relay.h"
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

class AcrossThreeDisks : public RootSlurmFederation {
 protected:
  void SetUp() override {
    RootSlurmFederation::SetUp();
    if (IsSkipped()) return;
    Cluster& third = addNorth();
    configureQueues({}, "normal@west normal@north");
    east.append("lsb.queues", queueSection("home"));
    east.write("lsb.resources", section("Limit", {"PER_CLUSTER = all", "FWD_JOBS = 3"}));
    // Only east dials west, and through the relay.
    east.output(
        fmt::format("sed -i s/:{}$/:{}/ east/ferry.conf; sed -i /^ADDRESS/d west/ferry.conf; cp -a "
                    "home west-home; cp -a home north-home",
                    west.port(), relay_.address().substr(relay_.address().find(':') + 1)));
    slurmOptions.nodePrefix = SlurmSandbox::withMounts(mountsOf(west));
    startWest(mountsOf(west));
    startWithMounts(third, mountsOf(third));
    start();
    std::filesystem::copy(FERRY_WORKFLOWS, machine.dir() / "workflows",
                          std::filesystem::copy_options::recursive);
    east.output("chmod -R a+rX workflows");
  }

  // Runs the pipeline at home, and then in a new project with overflow and faults.
  void expectTheFilesOfARunAtHome(const std::string& tool, const std::string& command) {
    const std::string files = "cd project; cksum parts/* results/*";
    finishPipeline(*startPipeline(tool, command, "home"));
    const std::string atHome = ann.output(files);
    EXPECT_EQ(ann.read("project/results/total"), "20000100000\n");

    const auto pipeline = startPipeline(tool, command, "normal");
    awaitRunningAt("west");
    relay_.cut();
    awaitRunningAt("north");
    north->stop(SIGKILL);
    startWithMounts(*north, mountsOf(*north));
    ann.awaitOutput("ls project/results", HasSubstr(".sum"));
    east.stop(SIGKILL);
    east.start();
    relay_.mend();
    east.awaitLink(west);
    west.stop(SIGKILL);
    startWest(mountsOf(west));
    finishPipeline(*pipeline);
    EXPECT_EQ(ann.output(files), atHome);
    ann.awaitOutput("bjobs 2>&1", "No unfinished job found\n");
    EXPECT_EQ(ann.output("bjobs -a -q normal -noheader -o 'stat forward_cluster' | sort -u"),
              "DONE -\nDONE north\nDONE west\n")
        << ann.output("bjobs -a -UF -q normal | grep -i 'TERM_'; true");
    EXPECT_EQ(east.output("find west-home north-home -name project"), "");
  }

  static std::string asUser(const std::string& command, const std::string& queue) {
    return fmt::format(
        "unset LSB_NTRIES; export HOME=$PWD USER=$(id -un) LANG=C.UTF-8 LSB_DEFAULTQUEUE={}; cd "
        "project; exec {} 2>&1",
        queue, command);
  }

 private:
  [[nodiscard]] std::string mountsOf(const Cluster& cluster) const {
    return fmt::format("mount --bind {} {}", machine.dir() / (cluster.name() + "-home"),
                       machine.dir() / "home");
  }

  std::unique_ptr<ChildProcess> startPipeline(const std::string& tool, const std::string& command,
                                              const std::string& queue) const {
    ann.output(
        fmt::format("rm -rf project; mkdir project; cd project; cp {0}/add {0}/{1}-workspace/* .; "
                    "seq 200000 > numbers; ferry workspace init",
                    machine.dir() / "workflows", tool));
    return ann.spawn(asUser(command, queue));
  }

  void finishPipeline(ChildProcess& pipeline) const {
    EXPECT_EQ(pipeline.wait(900'000), 0) << pipeline.output() << ann.output("bjobs -a -l");
  }

  void awaitRunningAt(const std::string& cluster) const {
    ann.awaitOutput("bjobs -r -noheader -o forward_cluster", HasSubstr(cluster));
  }

  Relay relay_{west.port()};
};

TEST_F(AcrossThreeDisks, SnakemakeGivesTheFilesOfARunAtHomeAndThenHasNothingToDo) {
  const std::string snakemake =
      "snakemake --cluster 'bsub -J {rule}' --jobs 8 --latency-wait 60 --scheduler greedy";
  expectTheFilesOfARunAtHome("snakemake", snakemake);
  EXPECT_THAT(ann.output(asUser(snakemake, "normal")), HasSubstr("Nothing to be done"));
}

TEST_F(AcrossThreeDisks, BatchtoolsGivesTheFilesOfARunAtHome) {
  expectTheFilesOfARunAtHome("batchtools", "Rscript workflow.R");
}

}  // namespace
}  // namespace ferry::test
