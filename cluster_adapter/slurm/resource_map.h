// Translates between the resources that jobs name, and Slurm's features, GRES and licences. A GRES
// or licence that the configuration does not map keeps its name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/orders.h"

namespace ferry::slurm {

class ResourceMap {
 public:
  // Takes the configured rows, and adds one for each further GRES and licence. `capacity` must
  // still have Slurm's names.
  ResourceMap(std::vector<ResourceMapping> configured, const BackendCapacity& capacity,
              std::vector<CountedResource> licences);
  ResourceMap() = default;

  // Gives the hosts the names and units that jobs use, and adds the abilities for them.
  void describe(BackendCapacity& capacity) const;

  // Returns sbatchOptions() for a demand in those names, with its GRES and licences.
  [[nodiscard]] std::vector<std::string> options(Demand demand, const std::string& tag) const;

 private:
  void addUnmapped(MappedKind kind, const std::string& backendName);
  [[nodiscard]] const ResourceMapping* find(MappedKind kind, std::string_view name) const;
  [[nodiscard]] const ResourceMapping* findAmount(std::string_view name) const;
  void describe(HostClass& host) const;
  void translateSelect(Requirement& requirement) const;
  void translateTmpSpace(std::vector<Usage>& usage) const;

  std::vector<ResourceMapping> rows_;
  std::vector<CountedResource> licences_;
};

}  // namespace ferry::slurm
