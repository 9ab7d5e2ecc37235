// A ClusterDriver in front of a running back end, and the things that tests can do to that back
// end.
//
// Each back end implements TestBackend in its own folder here, and names it to FERRY_TEST_BACKEND.
// The tests of conformance_test.cpp then run against it.
#pragma once

#include "tests/support/machine.h"
#include "tests/unit/cluster_adapter/driver_fixture.h"

namespace ferry::test {

// A private instance of a back end, for one test. It has a host with at least 4 slots.
class TestBackend {
 public:
  TestBackend() = default;
  TestBackend(const TestBackend&) = delete;
  TestBackend& operator=(const TestBackend&) = delete;
  virtual ~TestBackend() = default;

  // Adds what the adapter needs in order to reach this instance.
  virtual void configure(DriverSettings& /*settings*/) const {}
  // Whether the back end, asked directly, has seen the job's runner end.
  [[nodiscard]] virtual bool hasEnded(const std::string& id) const = 0;

  // False for an instance that lacks the reservations that its kind of back end usually has.
  [[nodiscard]] virtual bool hasReservations() const { return true; }

  // What the adapter must be able to express for a job of four tasks. The default has a boolean
  // resource, memory, `span[ptile]` and -x.
  [[nodiscard]] virtual Requirement everydayRequirement() const;
  // Lines that would make the submit command fail, if it found them in the job's script.
  [[nodiscard]] virtual std::string badDirectives() const { return "#BSUB -q no\n#SBATCH -p no"; }
};

// The same for a back end that queues jobs.
class TestScheduler : public TestBackend {
 public:
  // No job starts between these two.
  virtual void holdJobs() const = 0;
  virtual void releaseJobs() const = 0;
  // As an administrator would.
  virtual void cancel(const std::string& id) const = 0;
  // Loses every record of a job that is held, and gives its id to the next job.
  virtual void forget(const std::string& id) const = 0;
  // Its commands get no answer between these two, and jobs run on.
  virtual void takeDown() const = 0;
  virtual void bringUp() const = 0;
  [[nodiscard]] virtual bool isQueued(const std::string& id) const = 0;
};

struct BackendSetup {
  std::string adapter;  // Its name in the registry.
  std::string name;     // For the names of tests. Only letters and digits.
  std::function<std::unique_ptr<TestBackend>()> start;
  // Says why this machine cannot run the back end, if it cannot. The tests are then skipped.
  std::function<std::optional<std::string>()> whyUnavailable;
};

void PrintTo(const BackendSetup& setup, std::ostream* out);

class BackendTest : public DriverTest, public testing::WithParamInterface<BackendSetup> {
 protected:
  void SetUp() override;

  // Throws std::bad_cast if the back end is not a TestScheduler.
  [[nodiscard]] const TestScheduler& scheduler() const;

  // Returns the latest observation, once it shows the state.
  Observation awaitBackend(const TestJob& job, BackendState state);
  // Returns the first report of the capacity that has hosts and no problem.
  BackendCapacity awaitHosts();
  // Returns the first that has a problem.
  std::string awaitProblem();

  Machine machine;
  std::unique_ptr<TestBackend> backend;
};

// The tests for every back end.
class Conformance : public BackendTest {
 protected:
  // A job that adds to runs() each time that it starts.
  TestJob countedJob(const std::string& rest) { return makeJob("echo ran >> runs; " + rest); }
  [[nodiscard]] std::size_t runs() const { return occurrences(readFile(inWork("runs")), "ran"); }
  // The runner that holds the job's claim.
  [[nodiscard]] pid_t claimant(const TestJob& job) const;
  [[nodiscard]] std::uint32_t freeSlots() const;
};

// The tests for those whose traits say that they queue jobs.
class QueueConformance : public Conformance {};

std::vector<BackendSetup> onlySchedulers(std::vector<BackendSetup> setups);

// Runs both suites against each BackendSetup given. `folder` is the back end's name in the
// registry.
#define FERRY_TEST_BACKEND(folder, ...)                                       \
  INSTANTIATE_TEST_SUITE_P(folder, Conformance, testing::Values(__VA_ARGS__), \
                           testing::PrintToStringParamName());                \
  INSTANTIATE_TEST_SUITE_P(folder, QueueConformance,                          \
                           testing::ValuesIn(onlySchedulers({__VA_ARGS__})),  \
                           testing::PrintToStringParamName())

}  // namespace ferry::test
