#include "gateway/syntax/resources/requirement.h"
#include "schema/logic/requirement_text.h"
#include "tests/unit/gateway/config/folder.h"

namespace ferry::test {
namespace {

using std::chrono::minutes;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::uint64_t kGiB = 1024 * bounds::kMiB;

Strings linesOf(const std::vector<Setting>& settings) {
  Strings lines;
  for (const auto& [name, value] : settings) lines.push_back(name + "=" + value);
  return lines;
}

class ResourceKeys : public Folder {
 protected:
  // The rules of a queue with one line, which must give one warning.
  [[nodiscard]] ResourceRules afterWarning(const std::string& line) const {
    expectProblem("lsb.queues", queue(line),
                  ":3: warning: " + line.substr(0, line.find(' ')) + ": ");
    return load().queues.at(0).resources;
  }
};

TEST_F(ResourceKeys, AFeatureThatNoJobCanSelectIsAWarning) {
  expectProblem("ferry.conf", gateway("FEATURES = ssd big-mem"),
                ":4: warning: FEATURES: <big-mem> is not a name that `bsub -R` can select by");
}

TEST_F(ResourceKeys, OfAQueueAreReadInTheSitesUnit) {
  write("lsf.conf", "LSF_UNIT_FOR_LIMITS=g\nLSB_JOB_MEMLIMIT=y\n");
  write("lsb.queues",
        queue("RES_REQ = \"select[mem>2] rusage[mem=2/task]\"\r\nGPU_REQ = 'mps=yes'\n"
              "RESRSV_LIMIT = [mem=1, 8] [lic=2]\nRUNLIMIT = 10\t1:00/hostA\n"
              "CPULIMIT = 5\nmemlimit = 512 MB 4\nEXCLUSIVE = yes"));
  EXPECT_THAT(problems(), IsEmpty());
  const QueueConfig read = load().queues.at(0);
  const ResourceRules& rules = read.resources;
  const syntax::Dialect dialect = load().resources.dialect;
  EXPECT_EQ(selectText(syntax::resolveSelect(rules.requirement.select, dialect)), "mem > 2048");
  EXPECT_THAT(syntax::resolveUsage(rules.requirement.usage, dialect),
              ElementsAre(Usage{"mem", 2'048'000, Per::Task}));
  EXPECT_EQ(rules.gpu.mps, true);
  EXPECT_FALSE(rules.gpu.asked);
  EXPECT_EQ(rules.ranges.at(0).min, 1'024'000);
  EXPECT_EQ(rules.ranges.at(1).max, 2000);
  EXPECT_EQ(rules.defaults, (RunLimits{minutes(10), minutes(5), kGiB, MemoryRule::PerJob}));
  EXPECT_EQ(rules.ceilings, (RunLimits{minutes(60), minutes(5), 4 * kGiB, MemoryRule::PerJob}));
  EXPECT_TRUE(read.allowsExclusive);
  EXPECT_THAT(linesOf(rules.settings), testing::Contains("CPULIMIT=5"));
}

TEST_F(ResourceKeys, ThatFerryCannotUseAreWarningsAndNameTheJobsToRefuse) {
  for (const std::string line :
       {"RES_REQ = affinity[numa(1)]", "RES_REQ = select[", "GPU_REQ = num=1/job"}) {
    EXPECT_THAT(afterWarning(line).unusable.forAll, HasSubstr("lsb.queues:3 cannot be used: "))
        << line;
  }
  EXPECT_THAT(afterWarning("GPU_REQ = glink=yes").unusable,
              testing::FieldsAre("", HasSubstr("glink"), "", ""));
  EXPECT_EQ(afterWarning("RES_REQ = rusage[mem=1:duration=5]").requirement.usage.size(), 1U);
  EXPECT_EQ(afterWarning("EXCLUSIVE = CU[rack]").unusable.forAll, "");
  EXPECT_TRUE(load().queues.at(0).allowsExclusive);
}

TEST_F(ResourceKeys, OfTheClusterKeepTheirOrderIfTheMemoryRuleIsUnset) {
  write("lsf.conf", "LSB_GPU_REQ=num=2\nLSF_UNIT_FOR_LIMITS=m\n");
  EXPECT_THAT(linesOf(load().resources.settings),
              ElementsAre("LSF_UNIT_FOR_LIMITS=MB", "LSB_JOB_MEMLIMIT=N", "LSB_GPU_REQ=num=2",
                          "RESOURCE_RESERVE_PER_TASK=N"));
}

TEST_F(ResourceKeys, OfTheClusterAreShownAsTheyAreInForce) {
  EXPECT_THAT(linesOf(load().resources.settings),
              ElementsAre("LSB_JOB_MEMLIMIT=N", "RESOURCE_RESERVE_PER_TASK=N"));
  write("lsf.conf",
        "LSF_UNIT_FOR_LIMITS=m\nLSB_MEMLIMIT_ENFORCE=y\nLSB_MEMLIMIT_ENF_CONTROL=90:0:15:all\nLSB_"
        "GPU_REQ=\"num=2\"\n");
  write("lsb.params", section("Parameters", "RESOURCE_RESERVE_PER_SLOT = Y"));
  EXPECT_THAT(problems(), IsEmpty());
  const Config config = load();
  EXPECT_THAT(linesOf(config.resources.settings),
              ElementsAre("LSF_UNIT_FOR_LIMITS=MB", "LSB_JOB_MEMLIMIT=Y",
                          "LSB_MEMLIMIT_ENF_CONTROL=90:0:15:all", "LSB_GPU_REQ=num=2",
                          "RESOURCE_RESERVE_PER_TASK=Y"));
  EXPECT_THAT(config.memoryControl, testing::FieldsAre(90, 0, Seconds(15), true));
  EXPECT_EQ(config.resources.defaultMethod, Per::Task);
  EXPECT_EQ(config.resources.gpu.count, 2U);
  EXPECT_FALSE(config.resources.gpu.asked);
}

TEST_F(ResourceKeys, AMalformedMemoryControlIsAnError) {
  for (const std::string value : {"90", "0:0:5", "90:101:5", "90:0:0", "90:0:5:some"}) {
    expectProblem("lsf.conf", "LSB_MEMLIMIT_ENF_CONTROL=" + value, ":1: error: LSB_MEMLIMIT_ENF");
  }
  write("lsf.conf", "LSB_MEMLIMIT_ENF_CONTROL=80:10:5:");
  EXPECT_THAT(load().memoryControl, testing::FieldsAre(80, 10, Seconds(5), false));
}

TEST_F(ResourceKeys, ReservationUsageGivesMethods) {
  write("lsb.resources",
        section("ReservationUsage", "RESOURCE METHOD\nMEM per_task\nswap PER_HOST\nlic PER_JOB"));
  EXPECT_THAT(problems(), IsEmpty());
  EXPECT_THAT(load().resources.methods,
              ElementsAre(std::pair("lic", Per::Job), std::pair("mem", Per::Task),
                          std::pair("swp", Per::Host)));
  expectProblem("lsb.resources", section("ReservationUsage", "RESOURCE METHOD\nmem PER_CORE"),
                ":3: warning: METHOD: <PER_CORE>");
  EXPECT_THAT(load().resources.unusable.forUsage, HasSubstr("PER_CORE"));
  expectProblem("lsb.resources", section("ReservationUsage", "RESOURCE METHOD\nncpus PER_TASK"),
                ":3: warning: METHOD: <ncpus> is not consumable");
  expectProblem("lsb.resources", section("ReservationUsage", "RESOURCE METHOD\nmem"),
                ":3: warning: the row");
}

TEST_F(ResourceKeys, ApplicationsAreReadAndChecked) {
  write("lsb.applications",
        section("Application", "NAME = p\nDESCRIPTION = A solver\nGPU_REQ = num=2\nRUNLIMIT = 30"));
  EXPECT_THAT(problems(), IsEmpty());
  const ResourceRules rules = load().resources.applications.at("p");
  EXPECT_TRUE(rules.gpu.asked);
  EXPECT_EQ(rules.defaults.runTime, minutes(30));
  for (const std::string line : {"JOBS = 3", "USERS ann"}) {
    expectProblem("lsb.applications", section("Application", "NAME = p\n" + line), ":3: error: ");
  }
  expectProblem("lsb.applications", section("Application", "NAME = p\nUSERS = ann"),
                ":3: warning: ");
  EXPECT_THAT(load().resources.applications.at("p").unusable.forAll, HasSubstr("USERS at "));
  expectProblem("lsb.applications", section("Application", "RUNLIMIT = 1"),
                ":1: warning: this Application has no");
  expectProblem("lsb.applications",
                section("Application", "NAME = p") + section("Application", "NAME = p"),
                ":4: error: application <p> is already");
}

TEST_F(ResourceKeys, BackendOptionsAreWordsInWhichAUsersTextIsNeverAnOption) {
  write("ferry.conf", gateway("ADAPTER = slurm"));
  write("lsb.queues", queue("BACKEND_OPTIONS = --account=%P -G %G --comment=\"a b\" 'c d' it's"));
  EXPECT_THAT(load().queues.at(0).backendOptions,
              ElementsAre("--account=%P", "-G", "%G", "--comment=a b", "c d", "it's"));
  for (const std::string words : {"%P", "--exclusive %G", "--%P=1", "-A%P", "-A -A %P"}) {
    expectProblem("lsb.queues", queue("BACKEND_OPTIONS = " + words),
                  ":3: error: BACKEND_OPTIONS: ");
  }
  write("ferry.conf", gateway(""));
  expectProblem("lsb.queues", queue("BACKEND_OPTIONS = %P"), ":3: warning: BACKEND_OPTIONS: ");
  write("lsb.queues", queue("BACKEND_OPTIONS = -P %P"));
  EXPECT_THAT(load().queues.at(0).backendOptions, ElementsAre("-P", "%P"));
  write("ferry.conf", gateway("ADAPTER = slurm"));
  expectProblem("lsb.queues", queue("BACKEND_OPTIONS = -P %P"), ":3: error: BACKEND_OPTIONS: ");
}

TEST_F(ResourceKeys, OfTheBackEndAreInFerryConf) {
  write("ferry.conf",
        gateway("ADAPTER = lsf\nBACKEND_BINDIR = /opt/lsf/bin\nBACKEND_ENVDIR = conf\n"
                "BACKEND_ABILITIES = block  stripe\nBACKEND_TIMEOUT = "
                "9\nBACKEND_POLL = 2"));
  EXPECT_THAT(problems(), IsEmpty());
  EXPECT_THAT(load().backend,
              testing::FieldsAre("/opt/lsf/bin", dir / "conf", "", ElementsAre("block", "stripe"),
                                 Seconds(9), Seconds(2)));
  expectProblem("ferry.conf", gateway("SLOTS = 4\nADAPTER = slurm"),
                ":4: warning: SLOTS is for the local");
}

}  // namespace
}  // namespace ferry::test
