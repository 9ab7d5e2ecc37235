// The GPUs of the local adapter, with a stand-in for nvidia-smi.
#include <fmt/core.h>

#include <filesystem>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

class LocalGpus : public Federation {
 protected:
  // Like a driver before 510, the stand-in may refuse compute_cap.
  void startWithGpus(Cluster& cluster, bool oldDriver = false) {
    const std::string folder = machine.dir() / "nvidia";
    writeFile(folder + "/nvidia-smi", fmt::format(R"(#!/bin/sh
[ "$2" = --format=csv,noheader,nounits ] || exit 2
case {}$1 in
  *--query-gpu=index,uuid,memory.total,driver_version,name) small= large= ;;
  --query-gpu=index,uuid,memory.total,driver_version,name,compute_cap) small=', 7.5' large=', 8.0' ;;
  *) echo 'Field "compute_cap" is not a valid field to query.'; exit 2 ;;
esac
echo "0, GPU-aaaa, 15360, 535.104.05, Tesla T4$small"
echo "1, GPU-bbbb, 40960, 535.104.05, NVIDIA A100-SXM4-40GB$large"
echo "2, GPU-cccc, 40960, 535.104.05, NVIDIA A100-SXM4-40GB$large"
)",
                                                  oldDriver ? "old" : ""));
    for (const std::string& path : {folder, folder + "/nvidia-smi"})
      std::filesystem::permissions(path, static_cast<std::filesystem::perms>(0755));
    cluster.start("unset CUDA_VISIBLE_DEVICES; PATH=" + folder + ":$PATH exec ferryd");
    start();
  }

  std::string gpusSeen(const std::string& options, const std::string& launcher = "") {
    ann.output(fmt::format(
        "rm -f seen; CUDA_VISIBLE_DEVICES=7 bsub -K {} -o seen.out -f 'seen <' '{} printenv "
        "CUDA_VISIBLE_DEVICES > seen'",
        options, launcher));
    return ann.read("seen");
  }

  std::string columns(const std::string& command) {
    return ann.output(command + " | tail -n +2 | sed 's/^[^ ]*//' | tr -s ' '");
  }
};

TEST_F(LocalGpus, EachJobHasItsOwnAlsoAfterARestart) {
  set(east, "Gateway", "SLOTS", "4");
  startWithGpus(east);
  EXPECT_EQ(columns("lshosts -gpu -w"),
            " 0 TeslaT4 535.104.05 7.5 -\n 1 NVIDIAA100_SXM4_40GB 535.104.05 8.0 -\n"
            " 2 NVIDIAA100_SXM4_40GB 535.104.05 8.0 -\n");
  EXPECT_EQ(gpusSeen(""), "\n");
  EXPECT_EQ(gpusSeen("-n 2 -gpu num=1/task", "blaunch"), "0,1\n0,1\n");
  const GatedJob first = ann.startGated("-", "-gpu gmem=20G");
  east.stop(SIGKILL);
  startWithGpus(east);
  EXPECT_EQ(columns("bhosts -gpu"),
            " 0 TeslaT4 - 0M 0 0 0 0\n 1 NVIDIAA100_SXM4 - 20G 1 1 0 0\n"
            " 2 NVIDIAA100_SXM4 - 0M 0 0 0 0\n");
  EXPECT_EQ(gpusSeen("-gpu num=2"), "0,2\n");
  const std::string second = ann.submit(
      "bsub -gpu num=2:gmodel=NVIDIAA100_SXM4_40GB 'echo $CUDA_DEVICE_ORDER $CUDA_VISIBLE_DEVICES "
      "> second'");
  ann.awaitReason(second, "Not enough hosts have the GPUs free");
  first.release();
  ann.await(second, "DONE -");
  EXPECT_EQ(ann.read("second"), "PCI_BUS_ID 1,2\n");
  expectRefused(ann.run("bsub -gpu num=3:gmem=20G true"), "no host has more than 2");
  expectRefused(ann.run("bsub -gpu mps=yes true"), "it has no -gpu mps");
}

TEST_F(LocalGpus, TheKeyChoosesThemAndPeersUseThem) {
  set(west, "Gateway", "GPUS", "2 5:spare:8G");
  set(east, "Gateway", "GPUS", "none");
  startWithGpus(west, true);
  EXPECT_EQ(gpusSeen("-clusters east"), "7\n");
  EXPECT_EQ(gpusSeen("-gpu gmem=20G"), "2\n");
  EXPECT_EQ(gpusSeen("-gpu gmodel=spare"), "5\n");
  const GatedJob job = ann.startGated("west", "-q away -gpu gmodel=spare");
  ann.awaitOutput("bhosts -gpu -w | tr -s ' '",
                  HasSubstr("@west 0 NVIDIAA100_SXM4_40GB - 0M 0 0 0 0\n 1 spare - 0M 1 1 0 0\n"));
  job.release();
}

}  // namespace
}  // namespace ferry::test
