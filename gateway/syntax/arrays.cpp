#include "gateway/syntax/arrays.h"

#include <limits>

#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

constexpr Complaint kBadJobName{"Bad job name"};

std::uint32_t indexOf(std::string_view number, std::string_view list) {
  number = trim(number);
  const auto index = parseNumber(number, bounds::kArrayIndex);
  const bool digits =
      !number.empty() && number.find_first_not_of("0123456789") == std::string_view::npos;
  if (!index && digits) throw Error("Job array index too large");
  if (index.value_or(0) == 0)
    kBadJobName.refuse(list, "an index or a step is a whole number from 1");
  return static_cast<std::uint32_t>(*index);
}

IndexRange rangeOf(std::string_view text, std::string_view list) {
  const std::size_t dash = text.find('-');
  const std::uint32_t first = indexOf(text.substr(0, dash), list);
  if (dash == std::string_view::npos) return {first, first};
  text.remove_prefix(dash + 1);
  const std::size_t colon = text.find(':');
  const IndexRange range{
      first, indexOf(text.substr(0, colon), list),
      colon == std::string_view::npos ? 1 : indexOf(text.substr(colon + 1), list)};
  if (range.last < range.first) kBadJobName.refuse(list, "a range ends before it starts");
  return range;
}

}  // namespace

std::vector<IndexRange> parseIndexList(std::string_view text) {
  checkBound("The index list", text.size(), bounds::kTextBytes);
  if (trim(text).empty() || text.ends_with(',')) kBadJobName.refuse(text, "an index is missing");
  std::vector<IndexRange> ranges;
  for (std::string_view rest = text; !rest.empty();)
    ranges.push_back(rangeOf(takeUntil(rest, ','), text));
  return ranges;
}

ArrayName parseArrayName(std::string_view text) {
  const std::size_t open = text.find('[');
  if (open == std::string_view::npos) return {std::string(text)};
  const std::size_t close = text.find(']', open);
  if (close == std::string_view::npos) kBadJobName.refuse(text, "its index list has no ']'");
  ArrayName array{std::string(text.substr(0, open)),
                  parseIndexList(text.substr(open + 1, close - open - 1))};
  const std::string_view rest = trim(text.substr(close + 1));
  if (rest.empty()) return array;
  const auto limit = parseNumber(trim(rest.substr(1)), std::numeric_limits<std::int32_t>::max());
  if (rest.front() != '%' || !limit)
    kBadJobName.refuse(text, "only a limit such as %10 may follow the ']'");
  if (*limit == 0) kBadJobName.refuse(text, "its limit would let no element run");
  array.limit = static_cast<std::uint32_t>(*limit);
  return array;
}

}  // namespace ferry::syntax
