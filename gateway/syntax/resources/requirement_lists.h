// What the entries of a requirement's `order`, `same`, `rusage` and `span` sections mean.
#pragma once

#include <optional>
#include <string_view>

#include "gateway/syntax/resources/dialect.h"
#include "schema/stated_resources.h"

namespace ferry::syntax {

// `[-]name[=value][/method]`.
struct ListEntry {
  bool reversed = false;
  std::string_view name;
  std::optional<std::string_view> value;
  std::optional<std::string_view> method;
};

// `section` is in lower case. Throws Error.
void addListEntry(std::string_view section, const ListEntry& entry, const Dialect& dialect,
                  StatedRequirement& requirement);

}  // namespace ferry::syntax
