// Jobs on scripted LSF whose site has limits, settings and administrators of its own.
#include <fmt/core.h>
#include <unistd.h>

#include "tests/support/scripted_lsf.h"
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

// Its lsf.conf names no unit.
class AtLsfSite : public Federation, public testing::WithParamInterface<LsfFlavour> {
 protected:
  AtLsfSite() {
    set(west, "Gateway", "ADAPTER", "lsf");
    set(west, "Gateway", "SLOTS", "");
    set(west, "Gateway", "BACKEND_POLL", "1");
    set(west, "Gateway", "BACKEND_BINDIR", lsf.binDir());
    set(west, "Gateway", "BACKEND_ENVDIR", lsf.envDir());
  }

  void startAndAwaitHosts() {
    start();
    ann.awaitOutput("lshosts", HasSubstr("bigmem"));
  }

  void awaitPolls(std::size_t count) const {
    const std::size_t before = lsf.calls("lshosts").size();
    awaitThat("west polls", [&] { return lsf.calls("lshosts").size() > before + count; });
  }

  ScriptedLsf lsf{GetParam(), ""};
};

TEST_P(AtLsfSite, ItsOwnBstopStopsEveryProcessOfTheJob) {
  startAndAwaitHosts();
  const std::string id =
      ann.submit("bsub -q away 'setsid sleep 600 & echo $! $$ > pids; exec sleep 600'");
  const std::string states =
      "test -s pids && for pid in $(cat pids); do cut -d ' ' -f 3 /proc/$pid/stat; done";
  ann.awaitOutput(states, "S\nS\n");
  // It sends SIGTSTP to a parallel job.
  for (const int signal : {SIGSTOP, SIGTSTP}) {
    lsf.suspend("101", signal);
    ann.awaitOutput(states, "T\nT\n");
    ann.await(id, "SSUSP west");
    lsf.resume("101");
    ann.awaitOutput(states, "S\nS\n");
    ann.await(id, "RUN west");
  }

  ann.output("bstop " + id);
  ann.await(id, "USUSP west");
  lsf.suspend("101");
  awaitPolls(1);
  lsf.resume("101");
  awaitPolls(1);
  ann.awaitOutput(states, "T\nT\n");
  ann.output("bkill " + id);
  ann.await(id, "EXIT west");
}

TEST_P(AtLsfSite, AJobThatIsRenamedIsNeitherLostNorSubmittedAgain) {
  startAndAwaitHosts();
  const GatedJob job = ann.startGated("west", "-q away -r");
  lsf.rename("101", "mine");
  west.stop(SIGKILL);
  west.start();
  lsf.suspend("101");
  ann.await(job.id, "SSUSP west");
  lsf.resume("101");
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(job.runs(), "west\n");
  EXPECT_EQ(lsf.calls("bsub").size(), 1U);
}

TEST_P(AtLsfSite, AJobWaitsWhileTheQueueIsFullAndCanBeRecalled) {
  startAndAwaitHosts();
  lsf.begin(LsfFault::Full);
  const GatedJob home = ann.startGated("-");
  const GatedJob recalled = ann.submitGated();
  const std::string waits = ann.submit("bsub -q away true");
  for (const std::string& id : {recalled.id, waits})
    ann.awaitReason(id, "not accepted for now: Pending job threshold reached");
  home.release();
  ann.await(recalled.id, "RUN -");
  recalled.release();
  lsf.end(LsfFault::Full);
  ann.await(waits, "DONE west");
  EXPECT_EQ(recalled.runs(), "east\n");
  EXPECT_EQ(lsf.stateOf("102"), "");
}

TEST_P(AtLsfSite, EachHostIsListedWithItsResourcesAndAMemoryLimitHasLsfsUnit) {
  startAndAwaitHosts();
  EXPECT_EQ(ann.output("bhosts -w | awk '/@west/ { print $1, $4 }' | sort"),
            "big@west 8\nn1@west 4\nn2@west 4\n");
  EXPECT_THAT(ann.output("lshosts"), Not(HasSubstr("!")));
  EXPECT_EQ(ann.whereRuns("-q away -M 2GB -R 'bigmem rusage[mem=1GB]'"), "west");
  EXPECT_THAT(lsf.calls("bsub").at(0),
              testing::IsSupersetOf({"select[bigmem && type == any] rusage[mem=1024.00]", "-M",
                                     GetParam() == LsfFlavour::Ibm ? "2097152" : "2048"}));
}

class AtLsfThatRefusesRoot : public RootFederation {
 protected:
  AtLsfThatRefusesRoot() {
    set(west, "Gateway", "ADAPTER", "lsf");
    set(west, "Gateway", "SLOTS", "");
    set(west, "Gateway", "BACKEND_POLL", "1");
    set(west, "Gateway", "BACKEND_BINDIR", lsf.binDir());
    set(west, "Gateway", "BACKEND_ENVDIR", lsf.envDir());
    lsf.begin(LsfFault::NoRoot);
  }

  ScriptedLsf lsf{LsfFlavour::Ibm};
};

TEST_F(AtLsfThatRefusesRoot, TheOwnerOfLsfConfAsksInItsPlace) {
  const std::string uid = ops.line("id -u");
  ASSERT_EQ(::chown((lsf.envDir() + "/lsf.conf").c_str(), static_cast<uid_t>(std::stoul(uid)), 0),
            0);
  start();
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
  EXPECT_THAT(lsf.callers(),
              AllOf(HasSubstr("bjobs " + uid + '\n'), HasSubstr("bhosts " + uid + '\n'),
                    HasSubstr("bsub " + ann.output("id -u"))));
}

TEST_F(AtLsfThatRefusesRoot, JobsWaitAndSayWhatToSetUntilBackendUserNamesAnAccount) {
  start();
  const std::string id = ann.submit("bsub -q away true");
  ann.awaitOutput("ferry why " + id, HasSubstr("permission denied; set BACKEND_USER"));
  set(west, "Gateway", "BACKEND_USER", "nosuch");
  reconfigure(west);
  ann.awaitOutput("ferry why " + id, HasSubstr("the account nosuch was not found"));
  set(west, "Gateway", "BACKEND_USER", "ops");
  reconfigure(west);
  ann.await(id, "DONE west");
  EXPECT_THAT(lsf.callers(), HasSubstr("bjobs " + ops.output("id -u")));
}

INSTANTIATE_TEST_SUITE_P(Scripted, AtLsfSite,
                         testing::Values(LsfFlavour::Ibm, LsfFlavour::Relative),
                         [](const auto& flavour) {
                           return flavour.param == LsfFlavour::Ibm ? "Ibm" : "Relative";
                         });

}  // namespace
}  // namespace ferry::test
