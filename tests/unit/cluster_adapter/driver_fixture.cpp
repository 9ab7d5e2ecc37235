#include "tests/unit/cluster_adapter/driver_fixture.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "cluster_adapter/process.h"
#include "platform/host.h"

namespace ferry::test {

std::string waitingFor(std::string_view name) {
  return fmt::format("until [ -e {} ]; do sleep 0.02; done", name);
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

bool isAlive(pid_t pid) {
  const std::optional<ProcessFacts> facts = processFacts(pid);
  return facts && !facts->zombie;
}

DriverTest::DriverTest()
    : account{.name = "alice", .uid = {::geteuid()}, .gid = {::getegid()}, .home = dir / "home"},
      settings{.spoolDir = dir / "spool", .helperProgram = FERRY_RUNNER, .slots = 4} {
  if (::geteuid() == 0) {
    account.uid = {61001};
    account.gid = {61100};
  }
  account.groups = {account.gid};
  std::filesystem::create_directory(work);
  checked(::chown(work.c_str(), account.uid.value, account.gid.value), work);
  restartDriver();
}

void DriverTest::TearDown() {
  driver.reset();
  for (const std::string& name : runners_) {
    if (const std::optional<pid_t> pid = livingProcess(name)) ::kill(*pid, SIGKILL);
  }
}

void DriverTest::restartDriver() {
  driver.reset();
  latest.clear();
  reported.reset();
  driver = std::make_unique<ClusterDriver>(
      loop, settings,
      ClusterDriver::Listener{.observed =
                                  [this](const Observation& seen) {
                                    runners_.insert(seen.backendId);
                                    latest[seen.key] = seen;
                                    if (seen.answers != OrderKind::Unset) answers_[seen.key] = seen;
                                  },
                              .capacity =
                                  [this](const BackendCapacity& found) {
                                    capacity = found.hosts;
                                    reported = found;
                                  }});
}

TestJob DriverTest::makeJob(std::string command) {
  lastId_ = lastId_.next();
  const JobClass jobClass{.user = "ali", .queue = "send", .project = "genome", .tasks = 1};
  return {
      .manifest = {
          .key = {.origin = "east", .epoch = {7}, .id = lastId_, .attempt = {1}},
          .spec = {.jobClass = std::make_shared<JobClass>(jobClass),
                   .name = "demo",
                   .fromHost = "login",
                   .submitted = wallNow()},
          .details = {.command = std::move(command), .submitDir = work, .home = work, .umask = 022},
          .account = account,
          .cluster = "west",
          .queue = "receive",
          .terminateInterval = Seconds(600),
          .adapter = settings.adapter.id,
          .tasks = 1}};
}

void DriverTest::await(const std::function<bool()>& condition) {
  const SteadyTime deadline = steadyNow() + Seconds(60);
  while (!condition()) {
    if (steadyNow() > deadline) throw std::runtime_error("waited in vain");
    loop.runOnce(steadyNow() + Millis(5));
  }
}

Observation DriverTest::order(const TestJob& job, OrderKind kind, Intent intent, int signal) {
  driver->execute(
      {{.order = {.kind = kind,
                  .key = job.key(),
                  .account = job.manifest.account,
                  .demand = std::make_shared<Demand>(Demand{*job.manifest.spec.jobClass}),
                  .manifest = std::make_shared<JobManifest>(job.manifest),
                  .intent = intent,
                  .killedBy = EndReason::Admin,
                  .signal = signal,
                  .runLimit = job.manifest.limits.runTime},
        .script = job.script,
        .environment = job.environment}});
  await([&] { return answers_.contains(job.key()); });
  Observation answer = answers_.extract(job.key()).mapped();
  EXPECT_EQ(answer.answers, kind);
  return answer;
}

Observation DriverTest::awaitState(const TestJob& job, SpoolState state) {
  await([&] { return latest[job.key()].spool == state; });
  return latest[job.key()];
}

void DriverTest::start(const TestJob& job) {
  for (const OrderKind kind : {OrderKind::Prepare, OrderKind::Launch}) {
    const std::string problem = order(job, kind).problem;
    if (!problem.empty()) throw std::runtime_error(problem);
  }
}

RunResult DriverTest::run(const TestJob& job) {
  start(job);
  return finish(job).result.value();
}

FileOutcome DriverTest::outcomeOf(const std::function<void(ClusterDriver::Done)>& call) {
  const auto outcome = std::make_shared<std::optional<FileOutcome>>();
  call([outcome](FileOutcome done) { *outcome = std::move(done); });
  await([&] { return outcome->has_value(); });
  return outcome->value();
}

std::string DriverTest::output(const TestJob& job, Part part, OutputPlace place) {
  std::string bytes;
  while (true) {
    const FileOutcome chunk = outcomeOf([&](const ClusterDriver::Done& done) {
      driver->readOutput(job.manifest.account, job.key(), place, part, bytes.size(), done);
    });
    EXPECT_EQ(chunk.problem, "");
    if (chunk.bytes.empty()) return bytes;
    bytes += chunk.bytes;
  }
}

FileOutcome DriverTest::remove(const TestJob& job, CleanupKind kind) {
  return outcomeOf([&](const ClusterDriver::Done& done) {
    driver->remove({.kind = kind, .key = job.key(), .account = job.manifest.account}, done);
  });
}

pid_t DriverTest::awaitPid(const std::string& name) {
  await([&] { return readFile(inWork(name)).ends_with('\n'); });
  return std::stoi(readFile(inWork(name)));
}

std::vector<pid_t> DriverTest::helpers() {
  std::vector<pid_t> pids;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream children(thread.path() / "children");
    for (pid_t pid = 0; children >> pid;) {
      if (isAlive(pid)) pids.push_back(pid);
    }
  }
  return pids;
}

void DriverTest::giveFile(std::string_view name, std::string_view bytes) const {
  writeFile(inWork(name), bytes);
  checked(::chown(inWork(name).c_str(), account.uid.value, account.gid.value), name);
}

}  // namespace ferry::test
