// A job's own group in cgroup v2, through which the kernel counts and limits its memory.
#pragma once

#include <memory>
#include <string>

#include "schema/orders.h"

namespace ferry {

class ControlGroup {
 public:
  // Null unless this process may make a group that has the memory controller. That is below its
  // own group; or, with no scheduler, beside it if systemd has delegated their parent.
  static std::unique_ptr<ControlGroup> make(const JobManifest& manifest);

  // Takes over the new group in `folder`, and has the kernel keep a hard limit.
  ControlGroup(std::string folder, const RunLimits& limits);
  ControlGroup(const ControlGroup&) = delete;
  ControlGroup& operator=(const ControlGroup&) = delete;
  ~ControlGroup();

  // Moves the calling process in, if the kernel lets it.
  void join() const;

  // The group's memory without the file cache, which the kernel can reclaim. It is zero while the
  // group is empty.
  [[nodiscard]] std::uint64_t memoryBytes() const;
  // Whether the kernel has killed for this group's limit.
  [[nodiscard]] bool ranOut() const;

 private:
  void set(std::string_view name, std::string_view value) const;

  std::string folder_;
};

}  // namespace ferry
