// Suggests the name that a user probably meant when they typed an unknown one.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "gateway/syntax/words.h"

namespace ferry::syntax {

// On a terminal, a command follows this error with "Did you mean ...?", unless `meant` is empty.
class Mistyped : public Error {
 public:
  Mistyped(const std::string& message, std::string meant)
      : Error(message), meant_(std::move(meant)) {}

  [[nodiscard]] const std::string& meant() const { return meant_; }

 private:
  std::string meant_;
};

// An edit adds, drops or changes a letter, or swaps two neighbours.
bool withinEdits(std::string_view a, std::string_view b, std::size_t edits);

// The number of edits between the two, ignoring letter case, or nullopt if they are too many for a
// typing mistake.
std::optional<std::size_t> slipsBetween(std::string_view word, std::string_view name);

// The first of the names that are nearest to `word`; empty if none is near.
template <class Names>
std::string closestName(std::string_view word, const Names& names) {
  std::string closest;
  std::optional<std::size_t> fewest;
  for (const auto& name : names) {
    const std::optional<std::size_t> slips = slipsBetween(word, name);
    if (!slips || (fewest && *fewest <= *slips)) continue;
    fewest = slips;
    closest = name;
  }
  return closest;
}

}  // namespace ferry::syntax
