#include "tests/chaos/testbed.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

namespace ferry::chaos {
namespace {

using demo::Cluster;
using demo::queueSection;

constexpr Millis kRestartDelay{100};

void introduce(const Cluster& reader, const Cluster& peer, const test::Relay* relay,
               bool sharedFiles) {
  reader.append(
      "ferry.conf",
      fmt::format(
          "Begin Peer\nCLUSTER = {}\nKEY = {}\nSHARED_FS = {}\nUSERS = all root\n{}\nEnd Peer\n",
          peer.name(), test::readFile(peer.envDir() + "/ferry.pub"), sharedFiles ? "Y" : "N",
          relay == nullptr ? "" : "ADDRESS = " + relay->address()));
}

// `normal` overflows to both peers, `away` only forwards, and `in` receives.
void writeQueues(const Cluster& cluster, const std::string& backlog) {
  const std::string targets = "SNDJOBS_TO = in@allclusters";
  cluster.write("lsb.queues", queueSection("normal", {targets}) +
                                  queueSection("away", {targets, "HOSTS = none"}) +
                                  queueSection("in", {"RCVJOBS_FROM = allclusters", backlog}));
}

}  // namespace

Gateway::Gateway(const test::Machine& machine, const std::string& program, std::string name,
                 std::uint32_t slots)
    : cluster_(machine.binDir(), machine.dir().path(), std::move(name), slots) {
  cluster_.append("lsf.conf", "LSF_ROOT_USER=Y\n");
  cluster_.output(fmt::format("sed -i '/^End Gateway/i MIN_FREE_MB = {}' {}/ferry.conf",
                              kMinFreeMiB, cluster_.name()));
  cluster_.output("mkdir -p projects/east projects/west projects/north");
  line_ = "exec " + shellWord(program);
  if (!machine.hasAccounts()) return;
  disk_.emplace(cluster_.envDir() + "/state");
  // West and north share their users' projects, and east has its own.
  const char* unseen = cluster_.name() == "east" ? "west north" : "east";
  line_ = "exec unshare -m sh -c " +
          shellWord(fmt::format(
              "for name in {}; do mount -t tmpfs -o mode=755 none projects/$name || exit; done; {}",
              unseen, line_));
}

void Gateway::supervise() {
  if (!process_) {
    if (steadyNow() >= startAt_) process_ = cluster_.spawn(line_);
  } else if (const std::optional<int> exitCode = process_->wait(0)) {
    if (exitCode != expectedExit_) {
      throw std::runtime_error(fmt::format("{} exited with {}", cluster_.name(), *exitCode));
    }
    noteEnd(kRestartDelay);
  } else if (!ready_) {
    ready_ = process_->errors().find(" is ready") != std::string::npos;
  }
}

void Gateway::signal(int number) const { checked(::kill(process_->pid(), number), "kill"); }

void Gateway::kill(Millis downtime) {
  signal(SIGKILL);
  demo::finish(*process_);
  noteEnd(downtime);
}

void Gateway::noteEnd(Millis downtime) {
  log_ += process_->errors() + "The process has ended.\n";
  process_.reset();
  ready_ = false;
  expectedExit_.reset();
  startAt_ = steadyNow() + downtime;
}

Link::Link(const Cluster& first, const Cluster& second, bool bothDial, bool sharedFiles)
    : toSecond_(second.port()), toFirst_(first.port()) {
  introduce(first, second, &toSecond_, sharedFiles);
  introduce(second, first, bothDial ? &toFirst_ : nullptr, sharedFiles);
}

void Link::hold(bool toSecond, bool toFirst) {
  toSecond_.hold(/*toTarget=*/toSecond, /*fromTarget=*/toFirst);
  toFirst_.hold(/*toTarget=*/toFirst, /*fromTarget=*/toSecond);
}

void Link::cut() {
  toSecond_.cut();
  toFirst_.cut();
}

void Link::mend() {
  toSecond_.mend();
  toFirst_.mend();
}

Testbed::Testbed(const std::string& program)
    : gateways{Gateway(machine, program, "east", 6), Gateway(machine, program, "west", 8),
               Gateway(machine, program, "north", 4)},
      links{Link(gateways[0].cluster(), gateways[1].cluster(), false, false),
            Link(gateways[1].cluster(), gateways[2].cluster(), false, true),
            Link(gateways[2].cluster(), gateways[0].cluster(), true, false)} {
  const auto& [east, west, north] = gateways;
  writeQueues(east.cluster(), "");
  writeQueues(west.cluster(), "IMPT_JOBBKLG = 5");
  writeQueues(north.cluster(), "IMPT_JOBBKLG = 20");
  east.cluster().write("lsb.resources",
                       "Begin Limit\nPER_CLUSTER = all\nFWD_JOBS = 8\nEnd Limit\n");
  north.cluster().write("lsb.resources", "Begin Limit\nPER_USER = all\nFWD_TASKS = 8\nEnd Limit\n");
  demo::awaitThat("the gateways are ready", [this] {
    supervise();
    return std::ranges::all_of(gateways, &Gateway::isReady);
  });
}

void Testbed::supervise() {
  for (Gateway& gateway : gateways) gateway.supervise();
  // The machine makes every runner a child of the main thread, and unreaped they use up the pids.
  std::istringstream children(test::readFile("/proc/thread-self/children"));
  for (pid_t child = 0; children >> child;) {
    if (std::ranges::count(gateways, child, &Gateway::pid) == 0) ::waitpid(child, nullptr, WNOHANG);
  }
}

}  // namespace ferry::chaos
