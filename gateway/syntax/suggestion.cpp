#include "gateway/syntax/suggestion.h"

#include <algorithm>

namespace ferry::syntax {

bool withinEdits(std::string_view a, std::string_view b, std::size_t edits) {
  while (!a.empty() && !b.empty() && a.front() == b.front()) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty()) return a.size() + b.size() <= edits;
  if (edits == 0) return false;
  const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return withinEdits(a.substr(1), b, edits - 1) || withinEdits(a, b.substr(1), edits - 1) ||
         withinEdits(a.substr(1), b.substr(1), edits - 1) ||
         (swapped && withinEdits(a.substr(2), b.substr(2), edits - 1));
}

std::optional<std::size_t> slipsBetween(std::string_view word, std::string_view name) {
  // Any short word is an edit or two from many others.
  constexpr std::size_t kLettersForEachSlip = 3;
  const std::size_t most = std::min<std::size_t>(word.size() / kLettersForEachSlip, 2);
  if (word.size() > name.size() + most) return std::nullopt;
  for (std::size_t edits = 0; edits <= most; ++edits) {
    if (withinEdits(lowerCase(word), lowerCase(name), edits)) return edits;
  }
  return std::nullopt;
}

}  // namespace ferry::syntax
