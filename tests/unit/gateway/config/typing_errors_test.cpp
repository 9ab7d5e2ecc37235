// Slips that would undo a rule, and keys that would change a job.
#include <filesystem>

#include "tests/unit/gateway/config/folder.h"

namespace ferry::test {
namespace {

class TypingErrors : public Folder {
 protected:
  // The file is removed again, so that each case stands alone.
  void expectAlone(const std::string& name, const std::string& bytes, const std::string& start) {
    expectProblem(name, bytes, start);
    std::filesystem::remove(dir / name);
  }
};

TEST_F(TypingErrors, ABadValueInALimitIsAnError) {
  for (const std::string line : {"MEM = 1OO", "MEM = x%", "RESOURCE = [ngpus_physical, 8x]",
                                 "RESOURCE = [ngpus_phisical, 8]", "RESOURCE = ngpus_physical"}) {
    expectAlone("lsb.resources", section("Limit", line), ":2: error: ");
  }
  expectAlone("lsb.resources", section("Limit", "SLOTS = 1\nMEN = 100"), ":3: error: <MEN>");
  expectAlone("lsb.resources", section("Limit", "MEM = 50%"), ":2: warning: MEM");
  for (const char* line :
       {"RUNLIMIT = 1O", "RUNLIMIT = 01:00:00", "MEMLIMIT = 1 2 3", "CPULIMIT = 2 1",
        "MEMLIMIT = lots", "RUNLIMT = 10", "RESRSV_LIMIT = [mem=1OO]", "INTERACTIVE = ONYL",
        "EXCLUSIVE = maybe", "HOSTS = nonee", "RUNLIMIT 10", "RUN_WINDOWS = 8:00-9:00"}) {
    expectAlone("lsb.queues", queue(line), ":3: error: ");
  }
  for (const char* line : {"MEMLIMIT = 1OO", "CONTAINR = docker[]", "CONTAINER docker[]"})
    expectAlone("lsb.applications", section("Application", std::string("NAME = a\n") + line),
                ":3: error: ");
  for (const char* line :
       {"MAX_JOB_ARRAY_SIZE = 1OO", "MAX_JOB_REQUEUE = x", "DEFAULT_APPLICATION = none"})
    expectAlone("lsb.params", section("Parameters", line), ":2: error: ");
  expectAlone("lsf.conf", "LSB_JOB_MEMLIMIT=yse\n", ":1: error: ");
}

TEST_F(TypingErrors, ANearMissOfAClusterOrAQueueIsAnError) {
  for (const char* line : {"SNDJOBS_TO = q@wets", "SNDJOBS_TO = West", "RCVJOBS_FROM = allcluster",
                           "RCVJOBS_FROM = allclusters ~nort"}) {
    expectAlone("lsb.queues", queue(line), ":3: error: ");
  }
  expectAlone("lsb.queues", queue("SNDJOBS_TO = south"), ":3: warning: ");
  expectAlone("lsb.resources", section("Limit", "PER_CLUSTER = nroth\nFWD_JOBS = 1"),
              ":2: error: PER_CLUSTER: cluster <nroth> has no Peer section in ferry.conf; did you "
              "mean north?");
  expectAlone("lsb.resources", section("Limit", "QUEUES = defalt\nJOBS = 1"), ":2: error: QUEUES");
  expectAlone("lsb.params", section("Parameters", "DEFAULT_QUEUE = defalt"), ":2: error: ");
  expectAlone("lsb.users", section("UserMap", "LOCAL REMOTE DIRECTION\na b@wes export"),
              ":3: error: ");
}

TEST_F(TypingErrors, ARepeatedKeyOfARuleIsAnError) {
  for (const char* lines : {"SNDJOBS_TO = west\nSNDJOBS_TO = north",
                            "RCVJOBS_FROM = west\nrcvjobs_from = north", "USERS = a\nUSERS = b",
                            "RUNLIMIT = 1\nRUNLIMIT = 2", "IMPT_SLOTBKLG = 1\nIMPT_TASKBKLG = 2"}) {
    expectAlone("lsb.queues", queue(lines), ":4: error: ");
  }
  expectAlone("lsb.queues", queue("DESCRIPTION = a\nDESCRIPTION = b"), ":4: warning: ");
  expectAlone("lsb.resources", section("Limit", "MEM = 1\nMEM = 2"),
              ":3: error: <MEM> is repeated");
  expectAlone("lsf.conf", "LSF_ROOT_USER=N\nLSF_ROOT_USER=Y\n", ":2: error: ");
  expectProblem("ferry.conf", gateway("") + peer("west", '1', "USERS = all ~a\nUSERS = all"),
                ":10: error: ");
  expectProblem("ferry.conf", gateway("ADMINS = a\nADMINS = b"), ":5: error: ");
}

TEST_F(TypingErrors, AKeyThatWouldChangeAJobRefusesItUnlessItIsOff) {
  for (const std::string key :
       {"CONTAINER", "JOB_STARTER", "PRE_EXEC", "POST_EXEC", "ENV_VARS", "JOB_CWD",
        "SUCCESS_EXIT_VALUES", "REQUEUE_EXIT_VALUES", "TASKLIMIT", "HOSTLIMIT_PER_JOB"}) {
    write("lsb.queues", queue(key + " = 1"));
    write("lsb.applications", section("Application", "NAME = a\n" + key + " = 1"));
    const Config config = load();
    EXPECT_THAT(config.queues[0].resources.unusable.forAll, testing::StartsWith(key));
    EXPECT_THAT(config.queues[0].resources.unusable.forReceived, testing::StartsWith(key));
    EXPECT_THAT(config.resources.applications.at("a").unusable.forAll, testing::StartsWith(key));
  }
  write("lsb.queues",
        queue("RESIZABLE_JOBS = N\nBIND_JOB = NONE\nNICE = 20\nPREEMPTION = PREEMPTIVE"));
  EXPECT_EQ(load().queues[0].resources.unusable.forAll, "");
}

using SafeDefaults = Folder;

TEST_F(SafeDefaults, NoJobBecomesUnknownAndLastMonthIsInTheHistory) {
  const Config config = load();
  EXPECT_FALSE(config.unknownAfter);
  // July and August are the longest two months in a row.
  EXPECT_GT(config.historyPeriod, std::chrono::days(62));
}

}  // namespace
}  // namespace ferry::test
