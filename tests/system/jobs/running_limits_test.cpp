// Limits on a running job, from `bsub` to what the origin shows.
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;
using RunningLimits = Federation;

constexpr const char* kUses200 = "dd if=/dev/zero of=/dev/null bs=200M count=2";
constexpr const char* kHolds80 = "'dd if=/dev/zero bs=80M count=1 | sleep 600'";

TEST_F(RunningLimits, AHardLimitKillsWhereASoftOneDoesNot) {
  start();
  const std::string soft = ann.submit("bsub -q away -M 50 -o soft " + std::string(kUses200));
  const std::string hard = ann.submit("bsub -q away -M 50! -o hard " + std::string(kHolds80));
  ann.await(soft, "DONE west");
  ann.await(hard, "EXIT west");
  EXPECT_THAT(ann.read("soft"), ContainsRegex("Max Memory : +2[0-9][0-9] MB"));
  EXPECT_THAT(ann.fields(soft, "max_mem"), ContainsRegex("^2[0-9][0-9][. ]"));
  EXPECT_THAT(ann.read("hard"), HasSubstr("TERM_MEMLIMIT: job killed after reaching LSF memory "
                                          "usage limit.\nExited with exit code 137."));
  EXPECT_THAT(ann.output("bjobs -UF " + hard), HasSubstr("TERM_MEMLIMIT"));
}

TEST_F(RunningLimits, APerProcessLimitIsNoCapOnTheJob) {
  start();
  const std::string id = ann.submit(
      "bsub -q away -n 2 -M 100 -R 'rusage[mem=250/task]' -o out blaunch " + std::string(kUses200));
  ann.await(id, "DONE west");
  EXPECT_THAT(ann.read("out"), AllOf(ContainsRegex("Total Requested Memory : +500.00 MB"),
                                     ContainsRegex("Delta Memory : +[0-9]+.00 MB"),
                                     Not(ContainsRegex("CPU time : +0.00 sec"))));
}

TEST_F(RunningLimits, TheOriginsJobMemlimitTravelsWithTheJob) {
  east.append("lsf.conf", "LSB_JOB_MEMLIMIT=Y\n");
  start();
  const std::string id = ann.submit("bsub -q away -M 50 -o out " + std::string(kHolds80));
  ann.await(id, "EXIT west");
  EXPECT_THAT(ann.read("out"), HasSubstr("TERM_MEMLIMIT"));
}

TEST_F(RunningLimits, TheExecutorsEnforcementControlKillsOnAFullHost) {
  west.append("lsf.conf", "LSB_MEMLIMIT_ENF_CONTROL=1:0:1:all\n");
  start();
  const std::string id =
      ann.submit("bsub -q away -M 10 -o out 'dd if=/dev/zero bs=12M count=1 | sleep 600'");
  ann.await(id, "EXIT west");
  EXPECT_THAT(ann.read("out"), HasSubstr("TERM_MEMLIMIT"));
}

}  // namespace
}  // namespace ferry::test
