// Checks the operands of the commands that list queues, clusters, groups and the like.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/syntax/options.h"
#include "gateway/syntax/suggestion.h"
#include "gateway/syntax/words.h"

namespace ferry {

// Returns the items with these names, or all items if no name is given. For a name that no item
// has, it throws syntax::Mistyped with the text `unknown`.
template <class Item>
std::vector<Item> named(std::vector<Item> items, const std::vector<std::string>& names,
                        std::string_view unknown) {
  if (names.empty()) return items;
  std::vector<Item> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(items, name, &Item::name);
    if (found == items.end()) {
      std::vector<std::string_view> known;
      for (const Item& item : items) known.push_back(item.name);
      throw syntax::Mistyped(fmt::format("{}: {}", name, unknown),
                             syntax::closestName(name, known));
    }
    chosen.push_back(*found);
  }
  return chosen;
}

inline void refuseOperands(const syntax::Arguments& arguments) {
  if (arguments.operands.empty()) return;
  throw syntax::Error(syntax::excerpt(arguments.operands.front()) + ": Unexpected argument");
}

}  // namespace ferry
