// The rival: two Slurm clusters, a and b, federated through slurmdbd and MariaDB.
#pragma once

#include <array>
#include <vector>

#include "platform/reserved_port.h"

namespace ferry::bench {

// Failures throw std::runtime_error. The script slurm-federation does the work.
class SlurmFederation {
 public:
  static bool isInstalled();

  // Each cluster has two nodes of `cpus`. `folder` is absolute and new.
  SlurmFederation(std::string folder, std::uint32_t cpus, const std::string& extraConf);
  SlurmFederation(const SlurmFederation&) = delete;
  SlurmFederation& operator=(const SlurmFederation&) = delete;
  ~SlurmFederation();

  [[nodiscard]] std::string confFile(const std::string& cluster) const {
    return folder_ + "/" + cluster + "/slurm.conf";
  }

 private:
  std::string folder_;
  std::array<ReservedPort, 8> ports_;
};

}  // namespace ferry::bench
