// The part of the configuration that ClusterDriver and the adapters need.
#pragma once

#include <string>
#include <vector>

#include "schema/orders.h"

namespace ferry {

struct DriverSettings {
  std::string spoolDir;
  std::string helperProgram;  // The runner program on this machine, which also serves as helper.
  std::string runner;         // The runner as compute nodes see it; empty: the helper's own file.
  Millis patience = Seconds(30);  // How long work on a file may stand still before it is given up.
  BackendTraits adapter = defaultBackend();  // It never changes.
  std::string stateDir;
  std::uint64_t minFreeBytes = 0;  // What the disk of `stateDir` must keep free.

  // What the nodes can do. Where nothing is stated, they are taken to be like the gateway's host.
  std::optional<bool> workspaces;
  std::optional<std::vector<ContainerRuntime>> runtimes;

  // For the local adapter.
  std::uint32_t slots = 0;
  std::vector<std::string> features;
  std::optional<std::vector<GpuDevice>> gpus;  // Unset: those that nvidia-smi lists.

  // For a scheduler.
  std::vector<std::string> environment;  // The gateway's own, as `NAME=value`.
  std::string binDir;                    // Empty: the commands are on that environment's PATH.
  std::string envDir;                    // BACKEND_ENVDIR: the scheduler's own configuration.
  std::string user;                      // BACKEND_USER: who asks the scheduler in place of root.
  std::vector<std::string> abilities;    // BACKEND_ABILITIES: words that each adapter defines.
  Millis commandTimeout = Seconds(30);
  Millis pollInterval = Seconds(5);  // The longest wait between polls.
  std::vector<HostClass> profiles;   // Each kind of elastic worker, and how many there may be.
  std::vector<ResourceMapping> resourceMappings;
};

}  // namespace ferry
