// From what a user types, and an administrator writes, to the job class that a job runs under.
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

class StatedResources : public Federation {
 protected:
  // East's lsf.conf, with this unit or none.
  void setUnit(const std::string& unit) const {
    east.write("lsf.conf",
               "LSF_ROOT_USER=Y\n" + (unit.empty() ? "" : "LSF_UNIT_FOR_LIMITS=" + unit));
  }

  [[nodiscard]] static std::string story(const User& user, const std::string& id) {
    return user.output("bjobs -UF " + id);
  }
};

TEST_F(StatedResources, SizesMeanTheSameAtAClusterWithAnotherUnit) {
  setUnit("GB");
  start();
  const GatedJob job = ann.startGated("west", "-q away -R 'select[mem>0.125] rusage[mem=0.125]'");
  EXPECT_THAT(story(ann.at(west), job.id + "@east"),
              HasSubstr("select[mem > 128] rusage[mem=128.00"));
  job.release();
  ann.await(job.id, "DONE west");
  expectRefused(ann.run("bsub -R 'rusage[mem=214800]' true"), "Job not submitted");
}

TEST_F(StatedResources, WithNoUnitALimitIsInKilobytesAndAReservationInMegabytes) {
  setUnit("");
  start();
  const std::string id = ann.submit(
      "printf '#BSUB -M 81920\\r\\n#BSUB -R \"rusage[mem=80]\"\\r\\ntrue\\r\\n' | bsub -H");
  EXPECT_THAT(story(ann, id), AllOf(HasSubstr("rusage[mem=80.00"), HasSubstr(" 80 M")));
  EXPECT_THAT(ann.output("badmin showconf mbd"), Not(HasSubstr("LSF_UNIT_FOR_LIMITS")));
}

TEST_F(StatedResources, LimitsAreReadAsLsfWritesThem) {
  start();
  EXPECT_THAT(story(ann, ann.submit("bsub -H -W 1:30 -M 4g true")),
              AllOf(HasSubstr(" 90.0 min"), HasSubstr(" 4 G")));
  expectRefused(ann.run("bsub -W 01:00:00 true"), "Bad RUNLIMIT");
  expectRefused(ann.run("bsub -R 'select[mem>]' true"),
                "Bad resource requirement syntax. Job not submitted.");
}

TEST_F(StatedResources, TheFirstQueueWhoseRulesFitTakesTheJob) {
  east.write("lsb.queues",
             queueSection("pinned", {"RES_REQ = affinity[numa(1)]"}) +
                 queueSection("short", {"RUNLIMIT = 5 10", "RES_REQ = rusage[mem=20/task]"}) +
                 queueSection("normal", {"SNDJOBS_TO = normal@west"}));
  east.write("lsb.applications",
             section("Application", {"NAME = solver", "RES_REQ = rusage[mem=10]"}));
  start();
  expectRefused(ann.run("bsub -q pinned true"), "lsb.queues:3 cannot be used: affinity[numa]");
  expectRefused(ann.run("bsub -q short -W 11 true"),
                "RUNLIMIT: Cannot exceed queue's hard limit(s). Job not submitted.");
  EXPECT_THAT(story(ann, ann.submit("bsub -H -q 'pinned short normal' -app solver true")),
              AllOf(HasSubstr("Queue <short>"), HasSubstr("rusage[mem=10.00/task]"),
                    HasSubstr(" 5.0 min")));
  EXPECT_THAT(story(ann, ann.submit("bsub -H -q 'short normal' -W 11 true")),
              AllOf(HasSubstr("Queue <normal>"), Not(HasSubstr("rusage"))));
}

}  // namespace
}  // namespace ferry::test
