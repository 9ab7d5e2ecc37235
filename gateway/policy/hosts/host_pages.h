// Turns a large cluster's hosts into the pages of its host list, and back.
#pragma once

#include <span>
#include <vector>

#include "schema/orders.h"
#include "schema/peer.h"

namespace ferry {

// There is at least one page. Each is small enough not to delay other messages on a slow link.
std::vector<HostPage> hostPagesOf(const BackendCapacity& capacity, std::uint64_t sizes);

std::vector<HostClass> classesInSet(std::span<const HostKind> kinds, std::uint32_t set);

// About how many bytes the class takes in a message.
std::size_t encodedBytesOf(const HostClass& alike);

}  // namespace ferry
