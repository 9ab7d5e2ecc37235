// Runs the tests that every back end must pass against real Grid Engine.
#include <fmt/core.h>

#include "tests/support/gridengine_sandbox.h"
#include "tests/unit/cluster_adapter/backend_fixture.h"

namespace ferry::test {
namespace {

class TestGridEngine : public TestScheduler {
 public:
  void configure(DriverSettings& settings) const override {
    settings.binDir = cell_.binDir();
    for (const std::string& entry : cell_.environment()) settings.environment.push_back(entry);
  }

  [[nodiscard]] Requirement everydayRequirement() const override {
    return {.usage = {{"mem", kThousand, Per::Task}}, .hosts = {{.host = "g1"}, {.host = "g2"}}};
  }
  [[nodiscard]] std::string badDirectives() const override { return "#$ -no-such-option"; }

  [[nodiscard]] bool hasEnded(const std::string& id) const override { return lists("z", id); }
  [[nodiscard]] bool isQueued(const std::string& id) const override { return lists("p", id); }

  void holdJobs() const override { cell_.output("qmod -d all.q"); }
  void releaseJobs() const override { cell_.output("qmod -e all.q"); }
  void cancel(const std::string& id) const override { cell_.output("qdel " + id); }
  void takeDown() const override { cell_.killMaster(); }
  void bringUp() const override {
    cell_.killHosts();
    cell_.revive();
  }

  // The master keeps finished jobs only in memory, and the last id in a file.
  void forget(const std::string& id) const override {
    cancel(id);
    takeDown();
    cell_.output(fmt::format("echo $(({} - 1)) > $SGE_ROOT/qmaster/jobseqnum", id));
    bringUp();
  }

  // A job that the master sends from now on does not arrive, unless its host runs again.
  void freezeHosts() const { cell_.output("kill -STOP $(cat $SGE_ROOT/run/g?.pid)"); }
  [[nodiscard]] std::string states() const {
    return cell_.output("qstat -u '*' | awk 'NR > 2 { print $5 }'");
  }

 private:
  [[nodiscard]] bool lists(std::string_view states, const std::string& id) const {
    return !cell_.output(fmt::format("qstat -u '*' -s {} | awk '$1 == {}'", states, id)).empty();
  }

  GridEngineSandbox cell_;
};

BackendSetup realGridEngine() {
  return {.adapter = "gridengine",
          .name = "GridEngine",
          .start = [] { return std::make_unique<TestGridEngine>(); },
          .whyUnavailable = GridEngineSandbox::whyUnavailable};
}

FERRY_TEST_BACKEND(gridengine, realGridEngine());

class GridEngineFaults : public BackendTest {};

INSTANTIATE_TEST_SUITE_P(gridengine, GridEngineFaults, testing::Values(realGridEngine()),
                         testing::PrintToStringParamName());

TEST_P(GridEngineFaults, AJobThatWasLostOnItsWayToAHostIsDeletedOnceItIsRevoked) {
  const auto& cell = dynamic_cast<const TestGridEngine&>(*backend);
  const TestJob job = makeJob("true");
  awaitHosts();
  cell.freezeHosts();
  start(job);
  awaitBackend(job, BackendState::Active);
  cell.takeDown();
  cell.bringUp();
  ASSERT_EQ(cell.states(), "t\n");
  ASSERT_EQ(order(job, OrderKind::Revoke).spool, SpoolState::Revoked);
  await([&] { return cell.states().empty(); });
}

}  // namespace
}  // namespace ferry::test
