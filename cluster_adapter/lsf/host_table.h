// What the site's `bhosts` and `lshosts` print, and what it means.
#pragma once

#include <map>
#include <optional>

#include "schema/resources.h"

namespace ferry::lsf {

// If a text is not the expected command's table, the method changes nothing and returns false or
// nullopt.
class HostTable {
 public:
  // From `lshosts -w`. LSF forgets the size of a host that is down, so it stays as last seen.
  bool readFacts(std::string_view text);
  // From `bhosts -gpu -w`. The GPUs of a host that is no longer listed stay too, with none free.
  void readGpus(std::string_view text);

  // From `bhosts -w`, which says which hosts take jobs, joined with what has been read.
  [[nodiscard]] std::optional<std::vector<HostClass>> classes(std::string_view text) const;

 private:
  // By host name. Here `slots` holds the number of processors.
  std::map<std::string, HostClass, std::less<>> facts_;
};

}  // namespace ferry::lsf
