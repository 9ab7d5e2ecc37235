// Small operations on the text of configuration files.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "gateway/syntax/words.h"
#include "platform/text.h"

namespace ferry::conf {

using syntax::kBlanks;
using syntax::trim;
using syntax::upperCase;

bool sameWord(std::string_view a, std::string_view b);  // In any letter case.
bool isLetterOrDigit(char c);                           // ASCII only.

// Split at blanks. The views point into `text`.
std::vector<std::string_view> words(std::string_view text);
std::string_view firstWord(std::string_view text);

// Without one pair of `open` and `close` around the whole, if it has just that pair.
std::string_view unwrap(std::string_view text, char open, char close);

// For a text that starts with `(` or `[`, returns its length up to and including the matching
// bracket, or nullopt if that is missing.
std::optional<std::size_t> bracketedLength(std::string_view text);

// `<text>`, cut short if it is long.
std::string shown(std::string_view text);

// Whether `word` is `known`, or would be but for a slip in typing it.
bool resembles(std::string_view word, std::string_view known);

// The end of a message about a name, or empty if nothing was meant.
std::string didYouMean(std::string_view meant);

template <class Words>
bool isOneOf(std::string_view word, const Words& known) {
  return std::find(known.begin(), known.end(), word) != known.end();
}

}  // namespace ferry::conf
