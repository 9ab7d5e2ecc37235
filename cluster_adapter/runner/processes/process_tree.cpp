#include "cluster_adapter/runner/processes/process_tree.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sys/prctl.h>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>

namespace ferry {
namespace {

// The tree is searched again for new processes at most this often, which is enough unless they are
// forked as fast as they are stopped.
constexpr int kMostRounds = 16;

// This is far cheaper than reading /proc.
bool hasChildren() {
  siginfo_t ignored{};
  return ::waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 || errno != ECHILD;
}

std::vector<pid_t> childrenOf(pid_t parent) {
  std::vector<pid_t> children;
  std::error_code gone;
  std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", parent), gone);
  for (; !gone && thread != end(thread); thread.increment(gone)) {
    std::ifstream list(thread->path() / "children");
    for (pid_t child = 0; list >> child;) children.push_back(child);
  }
  return children;
}

// Parents come first. A process that catches one of `sparedSignals` is left out with its children.
std::vector<ProcessFacts> descendants(std::uint64_t sparedSignals = 0, pid_t root = ::getpid()) {
  std::vector<ProcessFacts> found;
  if (root == ::getpid() && !hasChildren()) return found;
  std::set<pid_t> seen;
  std::vector<pid_t> parents = {root};
  for (std::size_t next = 0; next < parents.size(); ++next) {
    for (const pid_t child : childrenOf(parents[next])) {
      const std::optional<ProcessFacts> facts = processFacts(child);
      if (!facts || (facts->caughtSignals & sparedSignals) != 0) continue;
      if (!seen.insert(child).second) continue;
      parents.push_back(child);
      found.push_back(*facts);
    }
  }
  return found;
}

constexpr const char* kBoundaryName = "ferry-boundary";

std::vector<pid_t> boundariesBelow(pid_t root) {
  std::vector<pid_t> found;
  for (const ProcessFacts& process : descendants(0, root)) {
    if (readProcFile(process.pid, "comm").starts_with(kBoundaryName)) found.push_back(process.pid);
  }
  return found;
}

// Returns false, and does nothing, if there is no boundary.
bool signalBehindBoundaries(int number, pid_t root, std::uint64_t sparedSignals = 0) {
  if (number == SIGKILL || number == SIGSTOP || number == SIGCONT) return false;
  const std::vector<pid_t> boundaries = boundariesBelow(root);
  std::set<pid_t> reached;
  for (const pid_t boundary : boundaries) {
    for (const ProcessFacts& process : descendants(sparedSignals, boundary)) {
      if (reached.insert(process.pid).second) ::kill(process.pid, number);
    }
  }
  return !boundaries.empty();
}

void signalDescendants(int number, std::optional<pid_t> group, pid_t root = ::getpid()) {
  if (signalBehindBoundaries(number, root)) return;
  const int rounds = number == SIGSTOP || number == SIGKILL ? kMostRounds : 1;
  std::set<pid_t> reached;
  for (int round = 0; round < rounds; ++round) {
    const std::vector<ProcessFacts> processes = descendants(0, root);
    // A group is signalled at one instant, so a shell cannot move on to its next command. The
    // number of a group that is empty may be someone else's by now.
    if (group && std::ranges::find(processes, *group, &ProcessFacts::group) != processes.end()) {
      ::kill(-*group, number);
    }
    const std::size_t before = reached.size();
    for (const ProcessFacts& process : processes) {
      if (reached.insert(process.pid).second && process.group != group) ::kill(process.pid, number);
    }
    if (reached.size() == before) return;
  }
}

}  // namespace

void ProcessTree::signal(int number) const { signalDescendants(number, group_); }

// In a container, the first process is the first child of the first boundary.
void ProcessTree::signalFirst(int number) const {
  const std::vector<pid_t> boundaries = boundariesBelow(::getpid());
  const std::vector<pid_t> first =
      boundaries.empty() ? std::vector{group_} : childrenOf(boundaries.front());
  if (!first.empty()) ::kill(first.front(), number);
}

void ProcessTree::signalMembers(int number) { signalDescendants(number, std::nullopt); }

void ProcessTree::signalBelow(pid_t root, int number) {
  signalDescendants(number, std::nullopt, root);
}

void ProcessTree::signalUnlessHandling(int number, int handled) {
  const std::uint64_t bit = std::uint64_t{1} << static_cast<unsigned>(handled - 1);
  if (signalBehindBoundaries(number, ::getpid(), bit)) return;
  for (const ProcessFacts& process : descendants(bit)) ::kill(process.pid, number);
}

void ProcessTree::becomeBoundary() { ::prctl(PR_SET_NAME, kBoundaryName); }

std::vector<ProcessFacts> ProcessTree::membersBelow(pid_t root) { return descendants(0, root); }

std::vector<ProcessFacts> ProcessTree::members() { return descendants(); }

}  // namespace ferry
