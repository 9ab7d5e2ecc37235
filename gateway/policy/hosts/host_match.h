// Evaluates `select`, `order` and `same` for one host.
#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "schema/resources.h"

namespace ferry {

enum class HostCondition : std::uint8_t {
  Now,   // With what is free.
  Ever,  // With the host idle and up.
};

struct HostView {
  const HostClass& kind;
  std::string_view name;
  HostCondition condition = HostCondition::Now;
  // The back end applies requirements itself and may not report every figure, so a size of zero
  // means "not known".
  bool partlyKnown = false;
};

// Nothing if the host's description has no such figure. Sizes are in MiB.
using ResourceValue = std::variant<std::monostate, double, std::string_view>;
ResourceValue valueOf(std::string_view resource, const HostView& host);

// A host passes if the answer depends on a figure that is not known. `select` must be well formed.
bool passesSelect(std::span<const SelectStep> select, const HostView& host);

inline bool passesSelect(std::span<const SelectStep> select, const HostClass& kind,
                         std::string_view hostName) {
  return passesSelect(select, {kind, hostName});
}

// Whether the answer can differ between HostCondition::Now and Ever.
bool dependsOnLoad(std::span<const SelectStep> select);

// The lower the result, the better the host. For a resource with no known figure, such as a load
// index, the fraction of the host's slots that are free is used.
double rankOf(const OrderKey& key, const HostView& host);

}  // namespace ferry
