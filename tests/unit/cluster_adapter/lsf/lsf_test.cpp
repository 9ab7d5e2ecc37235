// The LSF adapter against scripted commands: how it finds them, their faults, and the tests
// that every back end must pass.
#include <gmock/gmock.h>

#include "cluster_adapter/lsf/installation.h"
#include "schema/bounds.h"
#include "tests/support/scripted_lsf.h"
#include "tests/unit/cluster_adapter/backend_fixture.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;

struct TestLsf : TestScheduler {
  explicit TestLsf(LsfFlavour flavour) : isIbms(flavour == LsfFlavour::Ibm), commands(flavour) {}

  void configure(DriverSettings& settings) const override {
    settings.binDir = commands.binDir();
    settings.envDir = commands.envDir();
    if (isIbms) settings.abilities = {"lsf10", "gpu"};
  }

  [[nodiscard]] bool hasEnded(const std::string& id) const override {
    return commands.stateOf(id) == "DONE";
  }
  [[nodiscard]] bool isQueued(const std::string& id) const override {
    return commands.stateOf(id) == "PEND";
  }

  [[nodiscard]] bool hasReservations() const override { return isIbms; }

  void holdJobs() const override { commands.begin(LsfFault::Hold); }
  void releaseJobs() const override { commands.end(LsfFault::Hold); }
  void cancel(const std::string& id) const override { commands.kill(id); }
  void takeDown() const override { commands.begin(LsfFault::Down); }
  void bringUp() const override { commands.end(LsfFault::Down); }

  void forget(const std::string& id) const override {
    commands.purge(id);
    commands.setNextId(std::stoi(id));
  }

  bool isIbms;
  ScriptedLsf commands;
};

BackendSetup scriptedLsf(LsfFlavour flavour) {
  return {.adapter = "lsf",
          .name = flavour == LsfFlavour::Ibm ? "IbmLsf" : "RelativeOfLsf",
          .start = [flavour] { return std::make_unique<TestLsf>(flavour); }};
}

BackendSetup relativeWithoutJson() {
  return {.adapter = "lsf", .name = "RelativeWithoutJson", .start = [] {
            auto site = std::make_unique<TestLsf>(LsfFlavour::Relative);
            site->commands.begin(LsfFault::JsonCrash);
            return site;
          }};
}

FERRY_TEST_BACKEND(lsf, scriptedLsf(LsfFlavour::Ibm), scriptedLsf(LsfFlavour::Relative),
                   relativeWithoutJson());

class LsfFaults : public BackendTest {
 protected:
  [[nodiscard]] const TestLsf& site() const { return dynamic_cast<const TestLsf&>(*backend); }
  [[nodiscard]] const ScriptedLsf& scripted() const { return site().commands; }

  // Returns when a poll that began after this call has ended.
  void awaitPoll() { order(makeJob("true"), OrderKind::Inspect); }
};

TEST_P(LsfFaults, ReadsHostsWithOtherPeoplesLoad) {
  scripted().addJob("7", "eve", "RUN", "direct");
  restartDriver();
  const std::vector<HostClass> hosts = awaitHosts().hosts;
  ASSERT_EQ(hosts.size(), 3U);
  EXPECT_EQ(hosts[0].names, "big");
  EXPECT_EQ(hosts[0].memoryBytes, 64 * bounds::kMiB * bounds::kKiB);
  EXPECT_THAT(hosts[0].features, ElementsAre("Mem24", "bigmem"));
  EXPECT_EQ(hosts[0].gpus, site().isIbms ? 2U : 0U);
  EXPECT_EQ(hosts[0].freeGpus, site().isIbms ? 1U : 0U);
  EXPECT_EQ(hosts[1].freeSlots, 3U);
  EXPECT_EQ(hosts[2].freeSlots, 4U);
}

TEST_P(LsfFaults, TakesNoEmptyOrBrokenListForAShortOne) {
  scripted().begin(LsfFault::Hold);
  const TestJob job = makeJob("true");
  start(job);
  awaitPoll();
  for (const LsfFault fault : {LsfFault::Silent, LsfFault::CutShort}) {
    awaitHosts();
    scripted().begin(fault);
    EXPECT_THAT(awaitProblem(), StartsWith("bjobs: "));
    EXPECT_EQ(order(job, OrderKind::Inspect).backend, BackendState::Unknown);
    scripted().end(fault);
    awaitBackend(job, BackendState::Pending);
  }
}

TEST_P(LsfFaults, TimesOutCommandsThatHangAndSubmitsNothingMeanwhile) {
  scripted().begin(LsfFault::Hang);
  const Millis usual = std::exchange(settings.commandTimeout, Millis(300));
  restartDriver();
  EXPECT_EQ(awaitProblem(), "bjobs: no answer in 0.3 s");
  const TestJob job = makeJob("exit 3");
  start(job);
  EXPECT_TRUE(scripted().calls("bsub").empty());

  settings.commandTimeout = usual;
  driver->reconfigure(settings);
  order(job, OrderKind::Inspect);
  scripted().end(LsfFault::Hang);
  EXPECT_EQ(finish(job).result->exitCode, 3);
}

TEST_P(LsfFaults, KnowsItsJobsWhenOnlyTheHostsAreUnknown) {
  scripted().begin(LsfFault::NoLim);
  scripted().begin(LsfFault::Hold);
  const TestJob job = makeJob("true");
  start(job);
  restartDriver();
  EXPECT_EQ(order(job, OrderKind::Inspect).backend, BackendState::Pending);
  EXPECT_THAT(awaitProblem(), AllOf(StartsWith("lshosts: "), HasSubstr("LIM is down")));
}

TEST_P(LsfFaults, FindsAJobWhoseReplyWasLostAndMissesOneThatWasNeverMade) {
  scripted().begin(LsfFault::Hold);
  scripted().begin(LsfFault::LoseReply);
  const TestJob made = makeJob("true");
  order(made, OrderKind::Prepare);
  EXPECT_EQ(order(made, OrderKind::Launch).backend, BackendState::Unknown);
  EXPECT_EQ(awaitBackend(made, BackendState::Pending).backendId, "101");

  scripted().begin(LsfFault::Forget);
  const TestJob unmade = makeJob("true");
  start(unmade);
  EXPECT_EQ(awaitBackend(unmade, BackendState::Absent).spool, SpoolState::Unclaimed);
}

TEST_P(LsfFaults, PassesARefusalOn) {
  scripted().begin(LsfFault::Esub);
  const TestJob job = makeJob("true");
  order(job, OrderKind::Prepare);
  const Observation launched = order(job, OrderKind::Launch);
  EXPECT_EQ(launched.backend, BackendState::Absent);
  EXPECT_EQ(launched.backendReason, "bsub: Request aborted by esub. Job not submitted.");
}

TEST_P(LsfFaults, DoesNotBelieveABriefExit) {
  scripted().begin(LsfFault::Hold);
  const TestJob job = makeJob("true");
  start(job);
  awaitPoll();
  const std::size_t polls = scripted().calls("lshosts").size();
  scripted().begin(LsfFault::Requeue);
  await([&] {
    EXPECT_NE(latest[job.key()].backend, BackendState::Cancelled);
    return scripted().calls("lshosts").size() > polls + 3;
  });
  EXPECT_FALSE(scripted().has(LsfFault::Requeue));
  awaitBackend(job, BackendState::Pending);
}

TEST_P(LsfFaults, IsNotMisledByOtherUsersJobNames) {
  const TestJob job = makeJob("true");
  const std::string tag = attemptName(job.key());
  scripted().addJob("1", "eve", "PEND", tag);
  scripted().addJob("2", "eve", "PEND", "x\n3 " + account.name + " PEND normal login - " + tag);
  scripted().addJob(
      "4", "eve", "PEND",
      R"("},{"JOBID":"5","STAT":"PEND","USER":")" + account.name + R"(","JOB_NAME":")" + tag);
  scripted().addJob("6", "eve", "RUN", "\xff\xfe\t\x01 No job found \\");
  EXPECT_EQ(order(job, OrderKind::Prepare).problem, "");
  EXPECT_EQ(order(job, OrderKind::Inspect).backend, BackendState::Absent);
  order(job, OrderKind::Revoke);
  awaitPoll();
  awaitPoll();
  EXPECT_TRUE(scripted().calls("bkill").empty());
}

TEST_P(LsfFaults, BelievesNoImitationOfItsOwnJobsRow) {
  scripted().begin(LsfFault::Hold);
  const TestJob job = makeJob("true");
  start(job);
  scripted().addJob("1", "eve", "PEND",
                    "x\n101 " + account.name + " RUN normal login n1 " + attemptName(job.key()));
  awaitPoll();
  awaitPoll();
  EXPECT_EQ(order(job, OrderKind::Inspect).backend, BackendState::Pending);
}

TEST_P(LsfFaults, ReadsATableWhereThereIsNoJson) {
  scripted().begin(LsfFault::NoJson);
  scripted().begin(LsfFault::Hold);
  const TestJob job = makeJob("true");
  start(job);
  restartDriver();
  EXPECT_EQ(order(job, OrderKind::Inspect).backend, BackendState::Pending);
  scripted().kill("101");
  EXPECT_THAT(awaitBackend(job, BackendState::Cancelled).backendReason,
              HasSubstr("before it started"));
}

TEST_P(LsfFaults, DoesNotRepeatACallThatCrashes) {
  scripted().addJob("7", "eve", "RUN", "direct");
  scripted().begin(LsfFault::JsonCrash);
  restartDriver();
  awaitHosts();
  const auto jsonCalls = [&] {
    return std::ranges::count_if(scripted().calls("bjobs"),
                                 [](const auto& call) { return call.back() == "-json"; });
  };
  const auto before = jsonCalls();
  awaitPoll();
  awaitPoll();
  EXPECT_EQ(jsonCalls(), before);
}

TEST_P(LsfFaults, KnowsTheUnitOfTmpBeforeItHasReadAnyHost) {
  writeFile(scripted().envDir() + "/lsf.conf", "LSF_UNIT_FOR_LIMITS=GB\n");
  scripted().begin(LsfFault::NoLim);
  restartDriver();
  TestJob job = makeJob("true");
  JobClass spacious = *job.manifest.spec.jobClass;
  spacious.requirement.usage = {{"tmp", 1000 * kThousand, Per::Host}};
  job.manifest.spec.jobClass = std::make_shared<const JobClass>(spacious);
  start(job);
  EXPECT_EQ(finish(job).result->exitCode, 0);
  EXPECT_THAT(scripted().calls("bsub").at(0),
              Contains(HasSubstr(site().isIbms ? "[tmp=1000.00/host]" : "[tmp=1.00]")));
}

TEST_P(LsfFaults, DividesMemoryAmongTasksOnlyOnceItKnowsTheHosts) {
  scripted().begin(LsfFault::NoLim);
  restartDriver();
  awaitProblem();
  TestJob job = makeJob("true");
  JobClass wide = *job.manifest.spec.jobClass;
  wide.tasks = job.manifest.tasks = 2;
  wide.requirement.usage = {{"mem", 1000 * kThousand, Per::Task}};
  job.manifest.spec.jobClass = std::make_shared<const JobClass>(wide);
  order(job, OrderKind::Prepare);
  const Observation launched = order(job, OrderKind::Launch);
  // IBM's LSF is told that the amount is for each task, whatever its hosts are.
  EXPECT_EQ(launched.backendReason.ends_with("its hosts are not known yet"), !site().isIbms);
  EXPECT_EQ(scripted().calls("bsub").empty(), !site().isIbms);
  scripted().end(LsfFault::NoLim);
  EXPECT_EQ(finish(job).result->exitCode, 0);
}

TEST_P(LsfFaults, NamesTheBoundOnHosts) {
  scripted().begin(LsfFault::Huge);
  restartDriver();
  EXPECT_THAT(awaitProblem(), HasSubstr("hosts, and Ferry takes at most 100000"));
  EXPECT_TRUE(reported->tooLarge);
}

TEST_P(LsfFaults, NamesAnAbilityThatItDoesNotKnow) {
  settings.abilities = {"BLOCK", "strip"};
  restartDriver();
  EXPECT_THAT(awaitProblem(), AllOf(HasSubstr("'strip'"), HasSubstr("stripe")));
  EXPECT_THAT(reported->abilities, AllOf(Contains("span[block]"), Not(Contains("span[stripe]"))));
}

INSTANTIATE_TEST_SUITE_P(Scripted, LsfFaults,
                         testing::Values(scriptedLsf(LsfFlavour::Ibm),
                                         scriptedLsf(LsfFlavour::Relative), relativeWithoutJson()),
                         testing::PrintToStringParamName());

class LsfInstallation : public testing::Test {
 protected:
  LsfInstallation() {
    writeFile(ferrys / "conf/ferry.conf", "");
    writeFile(ferrys / "conf/lsf.conf", "LSF_UNIT_FOR_LIMITS=KB\n");
    fs::copy(driver.binDir(), ferrys / "beside");
    writeFile(ferrys / "beside/ferryd", "");
    fs::create_directory(ferrys / "links");
    fs::copy(driver.binDir() + "/bsub", ferrys / "ferry");
    for (const char* name : {"bsub", "bjobs", "bkill", "bhosts", "lshosts"})
      fs::create_symlink("../ferry", ferrys / "links/" + name);
  }

  TempDir ferrys;
  ScriptedLsf driver{LsfFlavour::Ibm,
                     "#LSF_UNIT_FOR_LIMITS=TB\r\n\tLSF_UNIT_FOR_LIMITS = \"gb\"\r\n"};
};

TEST_F(LsfInstallation, SkipsFerrysCommandsAndTheGatewaysOwnSettings) {
  const lsf::Installation found = lsf::findInstallation(
      {.environment = {"PATH=" + ferrys / "links:" + ferrys / "beside::.:" + driver.binDir(),
                       "LSF_ENVDIR=" + driver.envDir(), "LSF_SERVERDIR=/site/etc",
                       "LSB_BJOBS_FORMAT=id", "LSB_DEFAULTQUEUE=q"}});
  EXPECT_EQ(found.binDir, driver.binDir());
  EXPECT_EQ(found.unit.value().bytes, bounds::kMiB * bounds::kKiB);
  EXPECT_THAT(found.environment,
              IsSupersetOf<std::string>({"LSF_ENVDIR=" + driver.envDir(), "LSF_SERVERDIR=/site/etc",
                                         "LSF_BINDIR=" + driver.binDir(), "LSB_NTRIES=1"}));
  EXPECT_THAT(found.environment, AllOf(Not(Contains(StartsWith("LSB_BJOBS"))),
                                       Not(Contains(StartsWith("LSB_DEFAULT")))));
}

TEST_F(LsfInstallation, PassesNoneOfFerrysFoldersOn) {
  const lsf::Installation found = lsf::findInstallation(
      {.environment = {"LSF_BINDIR=" + driver.binDir(), "LSF_ENVDIR=" + ferrys / "conf",
                       "LSF_SERVERDIR=" + ferrys / "esubs"}});
  EXPECT_EQ(found.binDir, driver.binDir());
  EXPECT_NE(found.unit.value_or(lsf::UnitSettings{}).bytes, bounds::kKiB);
  EXPECT_THAT(found.environment, Not(Contains(HasSubstr(ferrys.path()))));
}

TEST_F(LsfInstallation, FollowsIncludesToTheUnits) {
  const auto find = [&] {
    return lsf::findInstallation({.binDir = driver.binDir(), .envDir = driver.envDir()});
  };
  writeFile(driver.envDir() + "/lsf.conf", "#INCLUDE \"shared.conf\"\r\n");
  writeFile(driver.envDir() + "/shared.conf", "LSF_UNIT_FOR_LIMITS=KB\n");
  EXPECT_EQ(find().unit.value().units(true).size, bounds::kKiB);
  EXPECT_EQ(find().unit.value().units(true).tmp, bounds::kMiB);
  EXPECT_EQ(find().unit.value().units(false).tmp, bounds::kMiB);
  writeFile(driver.envDir() + "/shared.conf", "LSF_UNIT_FOR_LIMITS=KB\nLSF_ENABLE_TMP_UNIT=y\n");
  EXPECT_EQ(find().unit.value().units(true).tmp, bounds::kKiB);
  writeFile(driver.envDir() + "/shared.conf", "#INCLUDE \"lsf.conf\"\n");
  EXPECT_THAT(find().problem, HasSubstr("nested too deeply"));
}

TEST_F(LsfInstallation, SaysWhatToSet) {
  const auto problemOf = [](const DriverSettings& settings) {
    return lsf::findInstallation(settings).problem;
  };
  for (const std::string& folder : {ferrys / "links", ferrys / "beside"}) {
    EXPECT_THAT(problemOf({.environment = {"PATH=" + folder}}), HasSubstr("BACKEND_BINDIR"));
    EXPECT_THAT(problemOf({.environment = {"PATH=" + driver.binDir()}, .binDir = folder}),
                AllOf(HasSubstr("Ferry's own"), HasSubstr("BACKEND_BINDIR")));
  }
  EXPECT_THAT(problemOf({.binDir = driver.binDir(), .envDir = ferrys / "none"}),
              AllOf(HasSubstr("none/lsf.conf"), HasSubstr("BACKEND_ENVDIR")));
  writeFile(driver.envDir() + "/lsf.conf", "LSF_UNIT_FOR_LIMITS=many\n");
  EXPECT_THAT(problemOf({.binDir = driver.binDir(), .envDir = driver.envDir()}),
              HasSubstr("LSF_UNIT_FOR_LIMITS=many"));
}

}  // namespace
}  // namespace ferry::test
