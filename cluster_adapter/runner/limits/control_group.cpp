#include "cluster_adapter/runner/limits/control_group.h"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <fstream>

#include "cluster_adapter/process.h"
#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/limits/figures.h"
#include "cluster_adapter/spool/files.h"
#include "cluster_adapter/spool_layout.h"

namespace ferry {
namespace {

constexpr std::string_view kHierarchy = "/sys/fs/cgroup";

std::string ownGroup() {
  constexpr std::string_view kUnified = "0::";
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with(kUnified)) return line.replace(0, kUnified.size(), kHierarchy);
  }
  return "";
}

bool isDelegated(const std::string& group) {
  char mark = 0;
  return ::getxattr(group.c_str(), "user.delegate", &mark, 1) == 1 && mark == '1';
}

bool controlsMemoryBelow(const std::string& group) {
  std::ifstream controllers(pathIn(group, "cgroup.subtree_control"));
  for (std::string name; controllers >> name;) {
    if (name == "memory") return true;
  }
  return false;
}

}  // namespace

std::unique_ptr<ControlGroup> ControlGroup::make(const JobManifest& manifest) {
  std::string parent = ownGroup();
  if (parent.empty()) return nullptr;
  if (!isUnderScheduler(manifest) && isDelegated(parentOf(parent))) {
    parent = parentOf(parent);
  }
  if (!controlsMemoryBelow(parent)) return nullptr;
  const std::string folder = pathIn(parent, "ferry-job." + processName(::getpid()));
  if (::mkdir(folder.c_str(), S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH) != 0) return nullptr;
  return std::make_unique<ControlGroup>(folder, manifest.limits);
}

ControlGroup::ControlGroup(std::string folder, const RunLimits& limits)
    : folder_(std::move(folder)) {
  if (limits.memoryRule != MemoryRule::Hard) return;
  set("memory.max", std::to_string(limits.memoryBytes));
  set("memory.swap.max", "0");
  set("memory.oom.group", "1");
}

ControlGroup::~ControlGroup() { ::rmdir(folder_.c_str()); }

void ControlGroup::join() const { set("cgroup.procs", "0"); }

std::uint64_t ControlGroup::memoryBytes() const {
  const Figures memory(pathIn(folder_, "memory.stat"));
  return memory["anon"] + memory["shmem"];
}

bool ControlGroup::ranOut() const {
  const Figures events(pathIn(folder_, "memory.events"));
  return events["oom"] > 0 && events["oom_kill"] > 0;
}

// A failure does no harm, since the process tree is measured too.
void ControlGroup::set(std::string_view name, std::string_view value) const {
  const Fd file(::open(pathIn(folder_, name).c_str(), O_WRONLY | O_CLOEXEC));
  if (file) std::ignore = ::write(file.get(), value.data(), value.size());
}

}  // namespace ferry
