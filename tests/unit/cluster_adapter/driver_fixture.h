// A ClusterDriver on a real spool with real runners, and the steps that the gateway takes with it.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "cluster_adapter/cluster_driver.h"
#include "cluster_adapter/spool_layout.h"
#include "tests/support/temp_dir.h"

namespace ferry::test {

struct TestJob {
  JobManifest manifest;
  std::string script;
  std::string environment;

  [[nodiscard]] const AttemptKey& key() const { return manifest.key; }
};

// For a script: waits until the file `name` is in its working folder.
std::string waitingFor(std::string_view name);

std::size_t occurrences(std::string_view text, std::string_view part);

// Zombies count as gone.
bool isAlive(pid_t pid);

class DriverTest : public testing::Test {
 protected:
  DriverTest();
  void TearDown() override;

  // As after a restart of the gateway, with the present `settings`.
  void restartDriver();

  // Submitted at `east` from `work`, and run at `west` as `account`.
  TestJob makeJob(std::string command);

  // Runs the loop until the condition holds. Throws if it takes a minute.
  void await(const std::function<bool()>& condition);

  // Returns the order's answer. Extend raises the run limit to that of the job's manifest.
  Observation order(const TestJob& job, OrderKind kind, Intent intent = Intent::Run,
                    int signal = 0);
  // Returns the latest observation, once it shows the state.
  Observation awaitState(const TestJob& job, SpoolState state);
  // Prepares and launches.
  void start(const TestJob& job);
  Observation finish(const TestJob& job) { return awaitState(job, SpoolState::Finished); }
  RunResult run(const TestJob& job);

  FileOutcome outcomeOf(const std::function<void(ClusterDriver::Done)>& call);
  std::string output(const TestJob& job, Part part = Part::Output,
                     OutputPlace place = OutputPlace::AttemptFolder);
  FileOutcome remove(const TestJob& job, CleanupKind kind);

  // The number that a job has written to `name` in `work`, once it has.
  pid_t awaitPid(const std::string& name);
  // The runner's pid, from an observation's backendId.
  static pid_t runnerOf(const Observation& seen) { return std::stoi(seen.backendId); }
  // The pids of the ClusterDriver's helpers.
  static std::vector<pid_t> helpers();

  [[nodiscard]] UserSpool spool() const { return UserSpool::of(settings.spoolDir, account.uid); }
  [[nodiscard]] std::string inWork(std::string_view name) const { return pathIn(work, name); }
  // A file in `work` that the account owns.
  void giveFile(std::string_view name, std::string_view bytes) const;

  TempDir dir;
  std::string work = dir / "work";
  Account account;  // Under root, one that has no passwd entry; otherwise this process's own.
  DriverSettings settings;
  EventLoop loop;
  std::unique_ptr<ClusterDriver> driver;
  std::vector<HostClass> capacity;
  std::optional<BackendCapacity> reported;  // All of the present ClusterDriver's latest report.
  std::map<AttemptKey, Observation> latest;

 private:
  std::map<AttemptKey, Observation> answers_;
  std::set<std::string> runners_;
  JobId lastId_;
};

}  // namespace ferry::test
