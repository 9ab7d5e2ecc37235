#include "gateway/syntax/submit/assignments.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

bool needsEscape(char c) { return c == '\\' || c == '"' || c == '$' || c == '`'; }

bool fitsAName(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

// Some hooks copy a value with its escapes, and others echo the plain value between quotes. So
// backslashes are removed only from a text in which every special character is escaped.
std::string unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (needsEscape(text[at])) {
      const bool escapes = text[at] == '\\' && at + 1 < text.size() && needsEscape(text[at + 1]);
      if (!escapes) return std::string(text);
      ++at;
    }
    plain += text[at];
  }
  return plain;
}

// Consumes lines up to one that ends in the quote that `text` starts with.
std::string_view takeQuoted(std::string_view& text) {
  const std::string_view whole = text;
  while (!text.empty()) {
    takeUntil(text, '\n');
    const std::string_view value = trim(whole.substr(0, whole.size() - text.size()));
    if (value.size() > 1 && value.back() == value.front()) return value.substr(1, value.size() - 2);
    while (!text.empty() && kBlanks.find(text.front()) != kNowhere) text.remove_prefix(1);
  }
  throw Error("A quote is not closed");
}

Assignment takeAssignment(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::string_view name = trim(line.substr(0, line.find('=')));
  if (line.find('=') == kNowhere || name.empty() || !std::ranges::all_of(name, fitsAName)) {
    throw Error(fmt::format("{}: Not of the form NAME=value", excerpt(trim(line))));
  }
  text.remove_prefix(std::min(line.find_first_not_of(" \t", line.find('=') + 1), line.size()));
  if (text.starts_with('"')) return {std::string(name), unescaped(takeQuoted(text))};
  if (text.starts_with('\'')) return {std::string(name), std::string(takeQuoted(text))};
  return {std::string(name), std::string(trim(takeUntil(text, '\n'))), false};
}

}  // namespace

std::string formatAssignments(std::span<const Assignment> assignments) {
  std::string text;
  for (const Assignment& assignment : assignments) {
    const std::string_view quote = assignment.quoted ? "\"" : "";
    text.append(assignment.name).append("=").append(quote);
    for (const char c : assignment.value) {
      if (needsEscape(c)) text += '\\';
      text += c;
    }
    text.append(quote).append("\n");
  }
  return text;
}

std::vector<Assignment> parseAssignments(std::string_view text) {
  if (text.find('\0') != kNowhere) throw Error("A NUL byte is not text");
  std::vector<Assignment> assignments;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view before = text.substr(0, text.size() - rest.size());
    const std::string_view line = trim(rest.substr(0, rest.find('\n')));
    try {
      if (line.empty() || line.starts_with('#')) {
        takeUntil(rest, '\n');
      } else {
        assignments.push_back(takeAssignment(rest));
      }
    } catch (const Error& error) {
      throw Error(fmt::format("Line {}: {}", std::ranges::count(before, '\n') + 1, error.what()));
    }
  }
  return assignments;
}

}  // namespace ferry::syntax
