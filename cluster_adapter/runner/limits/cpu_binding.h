// Binds a job with `affinity[]` to CPUs that other such jobs on the host do not have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "platform/fd.h"

namespace ferry {

class CpuBinding {
 public:
  // Chooses among the CPUs that this process may use, which a scheduler may have narrowed already,
  // and keeps them until it is destroyed. If too few are free, it takes those that the fewest jobs
  // share. Throws std::system_error.
  explicit CpuBinding(std::uint32_t count);

  // Called in the process that is to become the job's command. Throws std::system_error.
  void enter() const;

 private:
  std::vector<std::size_t> cpus_;
  std::vector<Fd> claims_;
};

// The CPUs that this process may use, such as `0,1,4`.
std::string ownCpuList();

}  // namespace ferry
