#include "tests/unit/cluster_adapter/backend_fixture.h"

#include <pwd.h>
#include <unistd.h>

#include "cluster_adapter/process.h"
#include "cluster_adapter/registry/backends.h"

namespace ferry::test {
namespace {

// A back end names its users, so they need an entry in /etc/passwd.
Account accountOf(uid_t uid) {
  const passwd* entry = ::getpwuid(uid);
  const Gid gid{entry != nullptr ? entry->pw_gid : ::getegid()};
  return {entry != nullptr ? entry->pw_name : std::to_string(uid), {uid}, gid, {gid}, "/"};
}

}  // namespace

Requirement TestBackend::everydayRequirement() const {
  return {.select = {{.operation = Operation::Name, .text = "Mem24"}},
          .usage = {{"mem", kThousand, Per::Host}},
          .span = {SpanKind::Tile, 2},
          .exclusive = true};
}

void PrintTo(const BackendSetup& setup, std::ostream* out) { *out << setup.name; }

std::vector<BackendSetup> onlySchedulers(std::vector<BackendSetup> setups) {
  std::erase_if(setups, [](const BackendSetup& setup) {
    const BackendTraits* traits = findBackend(setup.adapter);
    return traits == nullptr || !traits->queuesJobs;
  });
  return setups;
}

void BackendTest::SetUp() {
  const BackendSetup& setup = GetParam();
  const BackendTraits* traits = findBackend(setup.adapter);
  ASSERT_NE(traits, nullptr) << "the registry has no " << setup.adapter;
  if (setup.whyUnavailable) {
    if (const std::optional<std::string> why = setup.whyUnavailable()) GTEST_SKIP() << *why;
  }
  account = accountOf(machine.hasAccounts() ? Machine::kAnnsUid : ::geteuid());
  settings.runner = machine.binDir() + "/ferry-runner";
  settings.adapter = *traits;
  settings.environment = {"PATH=/usr/bin:/bin"};
  settings.pollInterval = Millis(300);
  backend = setup.start();
  backend->configure(settings);
  restartDriver();
}

const TestScheduler& BackendTest::scheduler() const {
  return dynamic_cast<const TestScheduler&>(*backend);
}

Observation BackendTest::awaitBackend(const TestJob& job, BackendState state) {
  await([&] { return latest[job.key()].backend == state; });
  return latest[job.key()];
}

BackendCapacity BackendTest::awaitHosts() {
  await([&] { return reported && !reported->hosts.empty() && reported->problem.empty(); });
  return *reported;
}

std::string BackendTest::awaitProblem() {
  await([&] {
    return reported && !reported->problem.empty() && !reported->problem.ends_with("answered yet");
  });
  return reported->problem;
}

pid_t Conformance::claimant(const TestJob& job) const {
  const std::string claim = std::filesystem::read_symlink(spool().attempt(job.key()) + "/claim");
  return livingProcess(claim.substr(claim.rfind(' ') + 1)).value();
}

std::uint32_t Conformance::freeSlots() const {
  std::uint32_t slots = 0;
  for (const HostClass& alike : capacity) slots += alike.hosts * alike.freeSlots;
  return slots;
}

}  // namespace ferry::test
