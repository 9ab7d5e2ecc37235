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

bool sameWord(std::string_view a, std::string_view b);  // Letter case is ignored.
bool isLetterOrDigit(char c);                           // Only ASCII counts.

// These split at blanks. The views point into `text`.
std::vector<std::string_view> words(std::string_view text);
std::string_view firstWord(std::string_view text);

// Removes `open` and `close` if they enclose the whole text, and `close` occurs nowhere else.
std::string_view unwrap(std::string_view text, char open, char close);

// For a text that starts with `(` or `[`, returns its length up to and including the matching
// bracket, or nullopt if that is missing.
std::optional<std::size_t> bracketedLength(std::string_view text);

// Quotes a text for a message, as `<text>`. It is made printable, and cut short if it is long.
std::string shown(std::string_view text);

// Returns whether `word` is `known`, or a likely misspelling of it.
bool resembles(std::string_view word, std::string_view known);

// Returns the suggestion that ends a message, or an empty text if `meant` is empty.
std::string didYouMean(std::string_view meant);

template <class Words>
bool isOneOf(std::string_view word, const Words& known) {
  return std::find(known.begin(), known.end(), word) != known.end();
}

}  // namespace ferry::conf
