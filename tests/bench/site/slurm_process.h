#pragma once

#include "platform/child_process.h"

namespace ferry::bench {

// The scripted Slurm's controller, and its commands in a folder that every account can reach.
class SlurmProcess {
 public:
  struct Counts {
    std::size_t submissions = 0;
    std::size_t unfinished = 0;  // Of those.
    std::size_t queries = 0;
  };

  SlurmProcess(std::string folder, std::size_t nodes, std::uint64_t seed);

  [[nodiscard]] const std::string& folder() const { return folder_; }
  // Throws std::runtime_error, with the controller's last words, if it has ended.
  Counts counts();

 private:
  std::string folder_;
  ChildProcess controller_;
};

}  // namespace ferry::bench
