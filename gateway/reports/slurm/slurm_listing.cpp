#include "gateway/reports/slurm/slurm_listing.h"

#include <climits>
#include <cstddef>

#include "platform/text.h"

namespace ferry {
namespace {

void appendBigEndian(std::string& key, std::uint64_t number) {
  for (std::size_t byte = sizeof number; byte-- > 0;)
    key += static_cast<char>(number >> (byte * CHAR_BIT));
}

}  // namespace

SortedLines::SortedLines(syntax::SlurmFormat format) : format_(std::move(format)) {}

void SortedLines::appendKey(std::string& key, const SlurmCell& cell, bool descending) {
  constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
  const std::size_t start = key.size();
  if (cell.rank) {
    appendBigEndian(key, static_cast<std::uint64_t>(*cell.rank) ^ kSignBit);
  } else {
    key.append(cell.text).push_back('\0');
  }
  if (!descending) return;
  for (char& byte : std::span(key).subspan(start)) byte = static_cast<char>(~byte);
}

void SortedLines::add(std::string key, const JobRef& place, std::vector<SlurmCell> cells) {
  key.append(place.origin).push_back('\0');
  appendBigEndian(key, place.id.value);
  appendBigEndian(key, place.index);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i].text = printable(cells[i].text);
    syntax::SlurmColumn& column = format_.columns[i];
    if (column.fitsValues) column.width = std::max(column.width, characterCount(cells[i].text));
  }
  lines_.push_back({std::move(key), std::move(cells)});
}

std::string SortedLines::text(std::vector<SlurmCell> titles) {
  std::string text;
  for (std::size_t i = 0; i < titles.size(); ++i) {
    syntax::SlurmColumn& column = format_.columns[i];
    if (column.fitsValues) column.width = std::max(column.width, titles[i].text.size());
  }
  if (!titles.empty()) appendLine(text, titles);
  if (!std::ranges::is_sorted(lines_, {}, &Line::key))
    std::ranges::stable_sort(lines_, {}, &Line::key);
  for (const Line& line : lines_) appendLine(text, line.cells);
  return text;
}

void SortedLines::appendLine(std::string& text, std::span<const SlurmCell> cells) const {
  text += format_.prefix;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const syntax::SlurmColumn& column = format_.columns[i];
    const std::size_t length = column.width == 0 ? 0 : characterCount(cells[i].text);
    const std::size_t padding = column.width - std::min(length, column.width);
    if (column.alignRight) text.append(padding, ' ');
    text += length > column.width && !(cells[i].spills && column.alignRight)
                ? firstCharacters(cells[i].text, column.width)
                : cells[i].text;
    if (!column.alignRight) text.append(padding, ' ');
    text += column.suffix;
  }
  text += '\n';
}

}  // namespace ferry
