// Jobs of several tasks: their hosts, blaunch and MPI, under the local adapter and real Slurm.
#include <fmt/core.h>

#include "platform/host.h"
#include "tests/support/private_network.h"
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;

constexpr const char* kStriped = "-n 4 -R 'span[stripe]'";

void give(const User& user, const std::string& file, const std::string& text) {
  user.output(fmt::format("printf %s {} > {}", shellWord(text), file));
}

std::string submitScript(const User& user, const std::string& options, const std::string& script) {
  give(user, "job.sh", script);
  return user.submit("bsub -q away -oo out -eo err " + options + " < job.sh");
}

// Runs a script at west, and returns its standard output.
std::string outputOf(const User& user, const std::string& options, const std::string& script) {
  const std::string id = submitScript(user, options, script);
  user.awaitOutput("bjobs -noheader -o stat " + id, ContainsRegex("DONE|EXIT"));
  EXPECT_EQ(user.fields(id, "stat"), "DONE") << user.read("err");
  const std::string report = user.read("out");
  const std::string heading = "The output (if any) follows:\n\n";
  const std::size_t from = report.find(heading) + heading.size();
  return report.substr(from, report.rfind("\n\nPS:") - from);
}

using Parallel = Federation;

TEST_F(Parallel, TheCommandRunsOnceAndBlaunchOnceForEachSlot) {
  start();
  const std::string host = shortHostName();
  EXPECT_EQ(outputOf(ann, "-n 2", R"(echo $LSB_HOSTS
blaunch 'echo task $LSF_PM_TASKID' | sort
echo fed | blaunch -u $LSB_DJOB_HOSTFILE cat
echo unread | blaunch -n cat
blaunch -no-shell -z "${LSB_HOSTS% *}" printf '%s|' 'a  b' '$HOME' -n; echo
blaunch 'exit $((2 - LSF_PM_TASKID))'; echo $?
blaunch elsewhere true 2>&1; echo $?
)"),
            fmt::format("{0} {0}\ntask 1\ntask 2\nfed\na  b|$HOME|-n|\n1\n"
                        "blaunch: <elsewhere> is not one of this job's hosts\n255\n",
                        host));
  expectRefused(ann.run("blaunch true"), "only inside a job");
}

TEST_F(Parallel, ATaskSignalsOnlyItsOwnGroupWhichDiesWithBlaunch) {
  start();
  EXPECT_EQ(outputOf(ann, "-n 2", R"(blaunch 'trap "kill 0" EXIT; echo task'; echo $?
blaunch localhost 'sleep 600 & kill -KILL $PPID; wait' | cat; echo ended
)"),
            "task\ntask\n143\nended\n");
}

using ParallelOnSlurm = SlurmFederation;

TEST_F(ParallelOnSlurm, BlaunchFollowsAStripedLayout) {
  start();
  EXPECT_EQ(outputOf(ann, kStriped, R"(echo $LSB_MCPU_HOSTS / $LSB_HOSTS / $(cat $LSB_DJOB_HOSTFILE)
export SRUN_CPUS_PER_TASK=9 SLURM_LABELIO=1
blaunch 'echo $LSF_PM_TASKID $SLURMD_NODENAME' | sort
{ blaunch -z 's3 s3 s1' printenv SLURMD_NODENAME & blaunch s2 blaunch s2 echo nested; wait; } | sort
echo fed | blaunch -z 's3 s1' cat
blaunch s2 exit 3; echo $?
)"),
            "s1 2 s2 1 s3 1 / s1 s1 s2 s3 / s1 s1 s2 s3\n1 s1\n2 s1\n3 s2\n4 s3\n"
            "nested\ns1\ns3\ns3\nfed\n3\n");
  EXPECT_THAT(ann.read("out"), ContainsRegex("host.s. <2.s1>, [^\n]*\n +<1.s2>\n +<1.s3>\n"));
}

TEST_F(ParallelOnSlurm, TasksHaveTheirOwnGroupsAndLeaveNothingBehind) {
  start();
  EXPECT_EQ(outputOf(ann, kStriped, R"job(blaunch 'echo $(($(cut -d " " -f 5 /proc/$$/stat) - $$))'
blaunch s2 'setsid nohup sleep 600 >/dev/null 2>&1 & echo $! > pid'; echo $?
test -e /proc/$(cat pid) || echo gone
blaunch -zs3 'blaunch localhost blaunch $(hostname) printenv SLURMD_NODENAME'
)job"),
            "0\n0\n0\n0\n0\ngone\ns3\n");
}

TEST_F(ParallelOnSlurm, SrunAndBlaunchHaveEverySlotAndGpu) {
  slurmOptions.nodes = 4;
  start();
  EXPECT_EQ(outputOf(ann, "-n 6 -R 'span[block=2]'", "srun echo x | wc -l; blaunch echo x | wc -l"),
            "6\n6\n");
  EXPECT_EQ(outputOf(ann, "-n 4 -gpu num=1/task", "blaunch printenv CUDA_VISIBLE_DEVICES"),
            "0,1\n0,1\n0,1\n0,1\n");
}

TEST_F(ParallelOnSlurm, TasksOnOtherHostsCountTowardsTheLimit) {
  start();
  const std::string id =
      submitScript(ann, std::string(kStriped) + " -M 100!",
                   "blaunch -z 's2 s3' 'dd if=/dev/zero bs=60M count=1 | sleep 600'");
  ann.await(id, "EXIT west");
  EXPECT_THAT(ann.read("out"),
              AllOf(HasSubstr("TERM_MEMLIMIT"), ContainsRegex("Max Memory : +1[0-9][0-9] MB")));
}

TEST_F(ParallelOnSlurm, TasksOnOtherHostsStopResumeAndEndWithTheJob) {
  start();
  const std::string id = submitScript(ann, kStriped, R"(blaunch s3 'echo $$ > pid; exec sleep 600'
touch went-on
)");
  const std::string state = "test -s pid && cut -d ' ' -f 2,3 /proc/$(cat pid)/stat";
  ann.awaitOutput(state, "(sleep) S\n");
  ann.output("bstop " + id);
  ann.awaitOutput(state, "(sleep) T\n");
  ann.output("bresume " + id);
  ann.awaitOutput(state, "(sleep) S\n");
  ann.output("bkill " + id);
  ann.await(id, "EXIT west");
  ann.awaitOutput(state, "");
  EXPECT_THAT(ann.read("out"), HasSubstr("TERM_OWNER"));
  EXPECT_THAT(ann.output("ls"), Not(HasSubstr("went-on")));
}

constexpr const char* kAllReduce = R"(#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int own = rank + 1;
  MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  const char* node = getenv("SLURMD_NODENAME");
  printf("%d %d %s\n", rank, sum, node ? node : "here");
  return MPI_Finalize();
}
)";

// The traffic stays on this machine, and no name server is asked for the nodes' names. All nodes
// here have one host name, with which Open MPI 5's hierarchical collectives (han) hang.
constexpr const char* kOnLoopback =
    "export OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 "
    "OMPI_MCA_btl=self,vader,tcp OMPI_MCA_mpi_yield_when_idle=1 HYDRA_IFACE=lo UCX_NET_DEVICES=lo "
    "OMPI_MCA_coll=^han "
    "RES_OPTIONS=attempts:0 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1\n";

// The parameter ends the names of Debian's programs for one MPI.
template <class Fixture>
class WithMpi : private PrivateNetwork,
                public Fixture,
                public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!hasPrivateNetwork()) {
      GTEST_SKIP()
          << "This test needs root and a network namespace: mpirun listens on every interface.";
    }
    Fixture::SetUp();
    if (Fixture::IsSkipped()) return;
    const std::string compiler = "mpicc." + GetParam();
    if (this->ann.run("command -v " + compiler + " && command -v mpirun." + GetParam()).exitCode !=
        0) {
      GTEST_SKIP() << "This test needs " << compiler
                   << " and its mpirun. On Debian, install mpich, "
                   << "libmpich-dev, openmpi-bin and libopenmpi-dev.";
    }
    // Open MPI 5 crashes on a host that has only loopback. This link leads nowhere.
    this->west.output(
        "PATH=/usr/sbin:/usr/bin; ip link add near type veth peer name far && "
        "ip addr add 192.0.2.1/32 dev near && ip link set near up");
    give(this->ann, "reduce.c", kAllReduce);
    this->ann.output("HOME=$PWD " + compiler + " -o reduce reduce.c");
  }

  std::string allReduce(const std::string& options) {
    return outputOf(
        this->ann, options,
        fmt::format("{}mpirun.{} ./reduce > ranks && sort ranks", kOnLoopback, GetParam()));
  }

  std::string fromSbatch(const std::string& options, const std::string& line) {
    const std::string script = fmt::format("{}({}) | sort", kOnLoopback, line);
    return this->ann.output(fmt::format("ferry sbatch -QW -p away -o out {} --wrap {}; cat out",
                                        options, shellWord(script)));
  }
};

using Mpi = WithMpi<Federation>;
using MpiOnSlurm = WithMpi<SlurmFederation>;

TEST_P(Mpi, HasOneRankForEachSlot) {
  set(west, "Gateway", "SLOTS", "3");
  start();
  EXPECT_EQ(allReduce("-n 3"), "0 6 here\n1 6 here\n2 6 here\n");
  EXPECT_EQ(fromSbatch("-n 3", "srun ./reduce | cut -d ' ' -f 1,2"), "0 6\n1 6\n2 6\n");
  // Behind a shell the program is not seen to use MPI. It must not run as three jobs of one task.
  EXPECT_EQ(fromSbatch("-n 3", "srun sh -c ./reduce 2> /dev/null || echo failed"), "failed\n");
}

TEST_P(MpiOnSlurm, ReducesAcrossNodes) {
  start();
  EXPECT_EQ(allReduce("-n 4 -R 'span[ptile=2]' -m 's1@west s3@west'"),
            "0 10 s1\n1 10 s1\n2 10 s3\n3 10 s3\n");
  const std::string launcher = GetParam() == "mpich" ? "srun --mpi=pmi2" : "mpirun.openmpi";
  EXPECT_EQ(fromSbatch("-w s1,s3 --ntasks-per-node=2", launcher + " ./reduce"),
            "0 10 s1\n1 10 s1\n2 10 s3\n3 10 s3\n");
}

auto mpis() { return testing::Values("mpich", "openmpi"); }
std::string nameOf(const testing::TestParamInfo<std::string>& mpi) { return mpi.param; }
INSTANTIATE_TEST_SUITE_P(Each, Mpi, mpis(), nameOf);
INSTANTIATE_TEST_SUITE_P(Each, MpiOnSlurm, mpis(), nameOf);

}  // namespace
}  // namespace ferry::test
