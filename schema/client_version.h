// Which version of the client protocol a request is sent under.
#pragma once

#include "schema/client.h"

namespace ferry {

// Adds a submission's resource options and file copies.
inline constexpr std::uint32_t kResourcesProtocolVersion = 2;

// The lowest that will do. An older gateway then serves all that it understands, and refuses a job
// whose requirement it would overlook.
inline std::uint32_t versionNeededBy(const RequestBody& body) {
  const auto* submit = std::get_if<Submit>(&body);
  const bool hasResources = submit != nullptr && (submit->resources != ResourceOptions() ||
                                                  !submit->details.copies.empty());
  return hasResources ? kResourcesProtocolVersion : kClientProtocolVersion;
}

}  // namespace ferry
