// What `select`, `order` and `same` see in one host.
#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "schema/resources.h"

namespace ferry {

enum class Moment : std::uint8_t {
  Now,   // With what is free.
  Ever,  // With the host idle and up.
};

struct HostView {
  const HostClass& kind;
  std::string_view name;
  Moment moment = Moment::Now;
  // The back end applies requirements itself, so a size of zero is one that it has not told.
  bool partlyKnown = false;
};

// Nothing if the host's description has no such figure. Sizes are in MiB.
using ResourceValue = std::variant<std::monostate, double, std::string_view>;
ResourceValue valueOf(std::string_view resource, const HostView& host);

// What turns on a figure that is not known passes. `select` is well formed.
bool passesSelect(std::span<const SelectStep> select, const HostView& host);

inline bool passesSelect(std::span<const SelectStep> select, const HostClass& kind,
                         std::string_view hostName) {
  return passesSelect(select, {kind, hostName});
}

// The lower, the better the host. A load index stands for the share of its slots that are in use.
double rankOf(const OrderKey& key, const HostView& host);

}  // namespace ferry
