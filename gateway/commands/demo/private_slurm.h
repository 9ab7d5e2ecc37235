// A real Slurm cluster on loopback, for the demo and the tests. deploy/slurm-sandbox does the work.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/reserved_port.h"

namespace ferry {

// The nodes are s1, s2, ... in the partition `batch`. Odd ones have 16 GiB and the feature Mem16,
// even ones 24 GiB, Mem24 and two GPUs. Failures throw std::runtime_error, with what Slurm said.
class PrivateSlurm {
 public:
  struct Options {
    std::uint32_t nodes = 3;
    std::uint32_t cpus = 4;  // Of each node.
    std::string extraConf;   // Further lines of slurm.conf. The last value of a key wins.
    std::string nodePrefix;  // Shell words that each slurmd is started under.
    std::string nodeConf;    // A line of further keys for each node.
  };

  // Returns the reason if Slurm cannot run on this machine.
  static std::optional<std::string> whyUnavailable(const std::string& script);

  // Returns when every node takes jobs. `folder` is absolute, and new or empty.
  PrivateSlurm(std::string script, std::string folder, const Options& options);
  PrivateSlurm(const PrivateSlurm&) = delete;
  PrivateSlurm& operator=(const PrivateSlurm&) = delete;
  // Kills the daemons and their jobs. The end of this process has the same effect.
  ~PrivateSlurm();

  // The value for SLURM_CONF.
  [[nodiscard]] std::string confFile() const { return folder_ + "/slurm.conf"; }

 protected:
  // Runs the script, which is the first of `words`, and returns its output.
  static std::string runScript(std::vector<std::string> words,
                               std::vector<std::string> environment = {});

 private:
  std::string script_;
  std::string folder_;
  std::vector<ReservedPort> ports_;
};

}  // namespace ferry
