#include "gateway/syntax/submit/typography.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

enum class MarkPlace : std::uint8_t { Anywhere, WordStart };

struct TypographicMark {
  std::string_view typed;
  std::string_view plain;
  MarkPlace place = MarkPlace::Anywhere;
  std::string_view closing;  // Only a quote has one.
};

constexpr auto kTypographicMarks = std::to_array<TypographicMark>({
    {"\"", "\"", MarkPlace::Anywhere, "\""},
    {"'", "'", MarkPlace::Anywhere, "'"},
    {"\u201C", "\"", MarkPlace::WordStart, "\u201D"},
    {"\u201D", "\"", MarkPlace::WordStart, "\u201D"},
    {"\u2018", "'", MarkPlace::WordStart, "\u2019"},
    {"\u2010", "-", MarkPlace::WordStart},
    {"\u2011", "-", MarkPlace::WordStart},
    {"\u2013", "-", MarkPlace::WordStart},
    {"\u2014", "-", MarkPlace::WordStart},
    {"\u2212", "-", MarkPlace::WordStart},
    {"\u00A0", " "},
    {"\u200B", ""},
    {"\uFEFF", ""},
});

}  // namespace

std::string withPlainTypography(std::string_view line) {
  if (std::ranges::all_of(line, [](unsigned char c) { return c <= '\x7f'; }))
    return std::string(line);
  std::string plain;
  while (!line.empty()) {
    const bool startsWord = plain.empty() || kBlanks.find(plain.back()) != kNowhere;
    const auto* mark = std::ranges::find_if(kTypographicMarks, [&](const TypographicMark& one) {
      return line.starts_with(one.typed) && (startsWord || one.place == MarkPlace::Anywhere);
    });
    if (mark == kTypographicMarks.end()) {
      plain += line.front();
      line.remove_prefix(1);
      continue;
    }
    plain += mark->plain;
    line.remove_prefix(mark->typed.size());
    if (mark->closing.empty()) continue;
    // A quote that is not closed is left for the parser to report.
    const std::size_t end = line.find(mark->closing);
    plain += line.substr(0, end);
    if (end == kNowhere) break;
    plain += mark->plain;
    line.remove_prefix(end + mark->closing.size());
  }
  return plain;
}

}  // namespace ferry::syntax
