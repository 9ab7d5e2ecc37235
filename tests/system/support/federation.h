// The fixture of the system tests: real gateways on loopback, and users who type commands at them.
#pragma once

#include <gmock/gmock.h>

#include <csignal>
#include <optional>

#include "gateway/commands/demo/demo_cluster.h"
#include "tests/support/machine.h"

namespace ferry::test {

using demo::awaitThat;
using demo::Cluster;
using demo::Outcome;
using demo::queueSection;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Text = testing::Matcher<const std::string&>;

// A job that prints `begins`, waits to be released, prints `ends` and exits with a given code.
struct GatedJob {
  std::string id;
  std::string marks;  // The start of its files' paths.

  // A line with the cluster's name for each time that it was started.
  [[nodiscard]] std::string runs() const { return readFile(marks + ".runs"); }
  void awaitStart() const;
  void release() const { writeFile(marks + ".go", ""); }
  // Releases it and waits for its last line, which needs no gateway.
  void letEnd() const;
};

// Someone with a shell at one cluster, in their home folder. Waits and failures throw.
class User {
 public:
  // Without the machine's accounts, every name stands for whoever runs the test.
  User(const Machine& machine, const Cluster& cluster, std::string account);

  [[nodiscard]] User at(const Cluster& cluster) const { return {machine_, cluster, account_}; }
  [[nodiscard]] std::string name() const { return line("id -un"); }
  [[nodiscard]] std::string path(const std::string& file) const;
  [[nodiscard]] std::string read(const std::string& file) const { return readFile(path(file)); }

  [[nodiscard]] std::unique_ptr<ChildProcess> spawn(const std::string& command) const;
  [[nodiscard]] Outcome run(const std::string& command) const;
  // These two are for commands that must succeed; line() drops the last newline.
  std::string output(const std::string& command) const;
  [[nodiscard]] std::string line(const std::string& command) const;
  void awaitOutput(const std::string& command, const Text& wanted) const;

  // Runs a command that calls `bsub` once, and returns the job's id.
  std::string submit(const std::string& command) const;
  GatedJob submitGated(const std::string& options = "", int exitCode = 0) const;
  // The same, and waits until `bjobs` shows that it runs at `executor`, or here for "-".
  GatedJob startGated(const std::string& executor, const std::string& options = "") const;
  // Submits a job, waits until it is DONE, and returns its forward_cluster.
  [[nodiscard]] std::string whereRuns(const std::string& options = "") const;

  [[nodiscard]] std::string fields(const std::string& id, const std::string& names) const;
  // Waits for a value of the fields `stat forward_cluster`, such as "RUN west".
  void await(const std::string& id, const std::string& stateAndCluster) const;
  // Waits until the job is pending with these words among its reasons.
  void awaitReason(const std::string& id, const std::string& words) const;

 private:
  [[nodiscard]] std::string wrap(const std::string& command) const;

  const Machine& machine_;
  const Cluster& cluster_;
  std::string account_;
};

// East has one slot and two queues that send to west: `normal`, and `away` with HOSTS=none. West
// has two slots and a queue `normal` that receives. A test changes what it needs, then calls
// start().
class Federation : public testing::Test {
 protected:
  Federation();
  void TearDown() override;

  // A third cluster like west, but with four slots. No queue sends to it yet.
  Cluster& addNorth();
  // Starts the gateways that are not started, and waits for east's links.
  void start();
  void reconfigure(const Cluster& cluster) const;

  // Sets a key in each such section of ferry.conf; an empty value takes it out.
  static void set(const Cluster& cluster, const std::string& section, const std::string& key,
                  const std::string& value);
  // Gives both of east's queues these further lines.
  void configureQueues(std::vector<std::string> lines,
                       const std::string& targets = "normal@west") const;
  // Starts the gateway in a mount namespace of its own, after running `mounts` there.
  static void startWithMounts(Cluster& cluster, const std::string& mounts);
  // Starts west where it sees neither the home folders nor east's.
  void startWestWithoutSharedFiles();

  // Waits until no attempt has a folder in either spool.
  void awaitEmptySpools() const;

  Machine machine;
  Cluster east{machine.binDir(), machine.dir().path(), "east", 1};
  Cluster west{machine.binDir(), machine.dir().path(), "west", 2};
  std::optional<Cluster> north;
  User ann{machine, east, "ann"};

 private:
  void prepare(const Cluster& cluster) const;
  void joinAsExecutor(const Cluster& cluster) const;
  std::vector<Cluster*> clusters();
};

// For tests that need several accounts or a mount namespace.
class RootFederation : public Federation {
 protected:
  void SetUp() override;

  User bob{machine, east, "bob"};
  User cat{machine, east, "cat"};
  User ops{machine, east, "ops"};
};

// A horizontal section of an LSF file.
std::string section(const std::string& name, const std::vector<std::string>& lines);

// How often `part` occurs in `text`.
std::size_t occurrences(std::string_view text, std::string_view part);

// A failure with this exit code and these words on standard error, and nothing on standard output.
void expectRefused(const Outcome& outcome, const std::string& words, int exitCode = 255);

}  // namespace ferry::test
