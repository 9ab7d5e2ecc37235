// What a site's configuration says of its own hosts and resources.
#pragma once

#include <string>
#include <vector>

#include "schema/types.h"

namespace ferry {

// One word of a host group's members.
struct HostGroupMember {
  // A host, a pattern with `*`, or an earlier group. Empty: every host of the cluster.
  std::string name;
  std::string cluster;  // Empty: any cluster.
  bool isGroup = false;
  bool excluded = false;
};

// A row of HostGroup in lsb.hosts.
struct HostGroup {
  std::string name;
  std::vector<HostGroupMember> members;
  std::string text;  // The members as written. Subgroups end in '/'.
  std::string admins;
};

// One GPU of the gateway's own machine.
struct GpuDevice {
  std::uint32_t index = 0;  // In the order of the PCI bus, as nvidia-smi counts.
  std::string model;
  std::uint64_t memoryBytes = 0;  // 0: not known.
  std::string driver;
  std::string computeCapability;

  bool operator==(const GpuDevice&) const = default;
};

enum class MappedKind : std::uint8_t {
  Feature,   // A boolean resource, which is one of the back end's features.
  Model,     // The CPU model of the hosts that have a feature.
  OnHost,    // An amount that each host has for itself.
  Shared,    // An amount that the whole cluster shares, such as a licence.
  TmpSpace,  // Another name for `tmp`.
  GpuModel,
  Mps,  // `-gpu mps=yes`.
};

// Says what a name that jobs use is called in the back end.
struct ResourceMapping {
  MappedKind kind = MappedKind::Feature;
  std::string name;
  std::string backendName;
  double factor = 1;                 // How many of the back end's units make one of a job's.
  std::uint64_t gpuMemoryBytes = 0;  // With GpuModel. 0: not known.
  bool isCounted = false;            // With Mps: `backendName` is an amount, and not a feature.
};

}  // namespace ferry
