#include "tests/system/support/federation.h"

#include <fmt/core.h>
#include <unistd.h>

#include "platform/host.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kGatedScript = R"(#!/bin/sh
echo begins
echo "$LSB_EXEC_CLUSTER" >> "$1.runs"
until [ -e "$1.go" ]; do sleep 0.05; done
echo ends
: > "$1.ended"
exit "$2"
)";

}  // namespace

void GatedJob::awaitStart() const {
  awaitThat("job " + id + " starts", [&] { return !runs().empty(); });
}

void GatedJob::letEnd() const {
  release();
  awaitThat("job " + id + " ends", [&] { return fs::exists(marks + ".ended"); });
}

User::User(const Machine& machine, const Cluster& cluster, std::string account)
    : machine_(machine), cluster_(cluster), account_(std::move(account)) {}

std::string User::path(const std::string& file) const {
  return machine_.home(account_) + "/" + file;
}

std::string User::wrap(const std::string& command) const {
  const std::string become =
      machine_.hasAccounts()
          ? fmt::format("setpriv --reuid {0} --regid $(id -g {0}) --init-groups", account_)
          : "";
  return fmt::format("cd {} && exec {} sh -c {}", shellWord(machine_.home(account_)), become,
                     shellWord(command));
}

std::unique_ptr<ChildProcess> User::spawn(const std::string& command) const {
  return cluster_.spawn(wrap(command));
}

Outcome User::run(const std::string& command) const { return cluster_.run(wrap(command)); }

std::string User::output(const std::string& command) const {
  return cluster_.output(wrap(command));
}

std::string User::line(const std::string& command) const {
  std::string text = output(command);
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

void User::awaitOutput(const std::string& command, const Text& wanted) const {
  Outcome last;
  try {
    awaitThat(command, [&] {
      last = run(command);
      return wanted.Matches(last.out);
    });
  } catch (const std::runtime_error&) {
    EXPECT_THAT(last.out, wanted) << last.err;
    throw;
  }
}

std::string User::submit(const std::string& command) const {
  const std::string reply = output(command);
  if (!reply.starts_with("Job <")) throw std::runtime_error("bsub said: " + reply);
  return reply.substr(5, reply.find('>') - 5);
}

GatedJob User::submitGated(const std::string& options, int exitCode) const {
  const std::string marks = machine_.dir() / fmt::format("marks/{}", randomNumber());
  const std::string command =
      fmt::format("{} {} {}", shellWord(machine_.dir() / "gated"), shellWord(marks), exitCode);
  return {submit(fmt::format("bsub {} {}", options, shellWord(command))), marks};
}

GatedJob User::startGated(const std::string& executor, const std::string& options) const {
  GatedJob job = submitGated(options);
  await(job.id, "RUN " + executor);
  job.awaitStart();
  return job;
}

std::string User::whereRuns(const std::string& options) const {
  const std::string id = submit("bsub " + options + " true");
  awaitOutput("bjobs -noheader -o stat " + id, "DONE\n");
  return fields(id, "forward_cluster");
}

std::string User::fields(const std::string& id, const std::string& names) const {
  return line(fmt::format("bjobs -noheader -o '{}' {}", names, id));
}

void User::await(const std::string& id, const std::string& stateAndCluster) const {
  awaitOutput("bjobs -noheader -o 'stat forward_cluster' " + id, stateAndCluster + "\n");
}

void User::awaitReason(const std::string& id, const std::string& words) const {
  awaitOutput("bjobs -p " + id, AllOf(HasSubstr("PEND"), HasSubstr(words)));
}

Federation::Federation() {
  writeFile(machine.dir() / "gated", kGatedScript);
  fs::permissions(machine.dir() / "gated", fs::perms{0755});
  fs::create_directory(machine.dir() / "marks");
  fs::permissions(machine.dir() / "marks", fs::perms::all);
  prepare(east);
  configureQueues({});
  joinAsExecutor(west);
}

void Federation::TearDown() {
  for (Cluster* cluster : clusters()) {
    if (cluster->isStarted()) {
      EXPECT_EQ(cluster->stop(SIGTERM), 0) << cluster->name();
    }
  }
  if (!HasFailure()) return;
  for (const Cluster* cluster : clusters()) {
    std::cout << "The log of " << cluster->name() << ":\n" << readFile(cluster->logFile());
  }
}

std::vector<Cluster*> Federation::clusters() {
  if (north) return {&west, &*north, &east};
  return {&west, &east};
}

void Federation::prepare(const Cluster& cluster) const {
  if (::geteuid() == 0 && !machine.hasAccounts()) cluster.append("lsf.conf", "LSF_ROOT_USER=Y\n");
}

void Federation::joinAsExecutor(const Cluster& cluster) const {
  prepare(cluster);
  cluster.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east"}));
  cluster.trust(east);
  east.trust(cluster);
}

Cluster& Federation::addNorth() {
  joinAsExecutor(north.emplace(machine.binDir(), machine.dir().path(), "north", 4));
  return *north;
}

void Federation::start() {
  for (Cluster* cluster : clusters()) {
    if (!cluster->isStarted()) cluster->start();
  }
  for (const Cluster* cluster : clusters()) {
    if (cluster != &east) east.awaitLink(*cluster);
  }
}

void Federation::reconfigure(const Cluster& cluster) const {
  EXPECT_THAT(cluster.output("badmin reconfig"), HasSubstr("Reconfiguration initiated"));
}

void Federation::set(const Cluster& cluster, const std::string& section, const std::string& key,
                     const std::string& value) {
  std::string script = fmt::format("/^Begin {0}/,/^End {0}/{{/^{1} *=/d}}\n", section, key);
  if (!value.empty()) script += fmt::format("/^End {}/i {} = {}", section, key, value);
  cluster.output(fmt::format("sed -i {} {}/ferry.conf", shellWord(script), cluster.name()));
}

void Federation::configureQueues(std::vector<std::string> lines, const std::string& targets) const {
  lines.push_back("SNDJOBS_TO = " + targets);
  east.write("lsb.queues", queueSection("normal", lines));
  lines.emplace_back("HOSTS = none");
  east.append("lsb.queues", queueSection("away", lines));
}

void Federation::startWithMounts(Cluster& cluster, const std::string& mounts) {
  cluster.start("exec unshare -m sh -c " + shellWord(mounts + " && exec ferryd"));
}

void Federation::startWestWithoutSharedFiles() {
  startWithMounts(west, "mount -t tmpfs -o mode=755 none home && mount -t tmpfs none east");
}

void Federation::awaitEmptySpools() const {
  awaitThat("the spools are empty", [&] {
    return east.run("find east/spool west/spool -name '*east.*' -o -name '*west.*'").out.empty();
  });
}

void RootFederation::SetUp() {
  if (!machine.hasAccounts()) {
    GTEST_SKIP() << "This test needs root and a mount namespace, to make UNIX accounts of its own.";
  }
}

std::string section(const std::string& name, const std::vector<std::string>& lines) {
  std::string text = "Begin " + name + "\n";
  for (const std::string& line : lines) text += line + "\n";
  return text + "End " + name + "\n";
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

void expectRefused(const Outcome& outcome, const std::string& words, int exitCode) {
  EXPECT_EQ(outcome.exitCode, exitCode) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr(words));
  EXPECT_EQ(outcome.out, "");
}

}  // namespace ferry::test
