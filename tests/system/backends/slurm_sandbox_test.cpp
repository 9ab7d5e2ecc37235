// The sandbox that every test of Slurm stands on.
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

using Sandbox = SlurmFederation;
using RootSandbox = RootSlurmFederation;

TEST_F(Sandbox, AJobOutlivesTheControllerButNotTheSandbox) {
  slurm.emplace(SlurmSandbox::Options{.nodes = 2, .cpus = 3, .extraConf = "KillWait=7"});
  EXPECT_EQ(slurm->output("sinfo -h -N -o '%N %c %f %G %t'"),
            "s1 3 Mem16 (null) idle\ns2 3 Mem24 gpu:2 idle\n");
  EXPECT_THAT(slurm->output("scontrol show config | grep KillWait"), HasSubstr("7 sec"));

  const std::string pidFile = machine.dir() / "pid";
  slurm->output("sbatch -o /dev/null --wrap 'echo $$ > " + pidFile + "; exec sleep 600'");
  awaitThat("the job starts", [&] { return readFile(pidFile).ends_with('\n'); });
  const std::string commandLine =
      "/proc/" + std::to_string(std::stoi(readFile(pidFile))) + "/cmdline";

  slurm->killController();
  EXPECT_THAT(slurm->output("scontrol ping || true"), HasSubstr("DOWN"));
  EXPECT_THAT(readFile(commandLine), HasSubstr("sleep"));
  slurm->revive();
  EXPECT_THAT(slurm->output("scontrol ping"), HasSubstr("UP"));

  slurm.reset();
  awaitThat("the job is gone", [&] { return readFile(commandLine).empty(); });
}

TEST_F(RootSandbox, NodesKnowTheAccountsAndMayLackAFolder) {
  writeFile(machine.dir() / "hidden/file", "");
  slurmOptions.nodePrefix =
      SlurmSandbox::withMounts("mount -t tmpfs x " + machine.dir() / "hidden");
  slurm.emplace(slurmOptions);
  EXPECT_EQ(slurm->output("setpriv --reuid ann --regid users --init-groups srun sh -c "
                          "'id -un; ls " +
                          machine.dir() / "hidden" + "'"),
            "ann\n");
}

TEST_F(RootSandbox, HasANamespaceOfItsOwnWhereTheHostNameIsNotOnLoopback) {
  const Fd before = openFile("/proc/self/ns/uts", O_RDONLY);
  if (::unshare(CLONE_NEWUTS) != 0) GTEST_SKIP() << "This test needs a UTS namespace.";
  const std::string hosts = machine.dir() / "hosts";
  writeFile(hosts, "127.0.0.1 localhost\n203.0.113.7 container\n");
  east.output("hostname container && mount --bind " + hosts + " /etc/hosts");

  EXPECT_EQ(SlurmSandbox({.nodes = 2}).output("srun -N2 hostname"), "localhost\nlocalhost\n");

  east.output("umount /etc/hosts");
  checked(::setns(before.get(), CLONE_NEWUTS), "setns");
}

}  // namespace
}  // namespace ferry::test
