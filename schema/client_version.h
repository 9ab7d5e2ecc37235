// Which version of the client protocol a request is sent under.
#pragma once

#include "schema/client.h"

namespace ferry {

// Adds a submission's resource options and file copies.
inline constexpr std::uint32_t kResourcesProtocolVersion = 2;
// Adds arrays, dependencies, start times, job groups, -E, -Ep, -L, -Q and mail.
inline constexpr std::uint32_t kWorkflowProtocolVersion = 3;
// Adds -U.
inline constexpr std::uint32_t kReservationProtocolVersion = 4;
inline constexpr std::uint32_t kNewestClientProtocolVersion = kReservationProtocolVersion;

// The lowest that will do. An older gateway then serves all that it understands, and refuses a
// request of which it would overlook a part.
std::uint32_t versionNeededBy(const RequestBody& body);

}  // namespace ferry
