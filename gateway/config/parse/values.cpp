#include "gateway/config/parse/values.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <array>

#include "cluster_adapter/registry/backends.h"
#include "gateway/config/parse/sections.h"
#include "gateway/config/parse/text.h"
#include "gateway/syntax/resources/resource_words.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"
#include "schema/logic/job_paths.h"

namespace ferry::conf {
namespace {

constexpr std::uint32_t kMaxPort = 65'535;
// In UTF-8, these bytes start typographic quotes, dashes and zero-width spaces.
constexpr std::string_view kTypographicMark = "\xe2\x80";

[[noreturn]] void refuse(std::string_view text, std::string_view why) {
  throw BadValue(fmt::format("{} {}", shown(text), why));
}

bool isPlainWord(std::string_view text) {
  return !text.empty() && text.front() != '.' && text.front() != '-' &&
         std::ranges::all_of(
             text, [](char c) { return isLetterOrDigit(c) || c == '_' || c == '-' || c == '.'; });
}

// Other bytes may be part of a name, since a site's accounts need not be named in UTF-8.
bool isAsciiControl(unsigned char byte) { return byte < ' ' || byte == '\x7f'; }

bool isHost(std::string_view host) {
  const std::string inner(unwrap(host, '[', ']'));
  in6_addr parsed{};
  if (inner != host) return ::inet_pton(AF_INET6, inner.c_str(), &parsed) == 1;
  if (host.find_first_not_of("0123456789.") == std::string_view::npos) {
    return ::inet_pton(AF_INET, inner.c_str(), &parsed) == 1;
  }
  return host == "*" || isPlainWord(host);
}

std::string parseMember(std::string_view name, ListOf kind) {
  if (kind == ListOf::Clusters) return parseClusterName(name);
  parseName(kind == ListOf::Users ? withoutSlash(name) : name);
  return std::string(name);
}

}  // namespace

std::uint32_t parseNumber(std::string_view text, std::uint32_t min, std::uint32_t max) {
  const std::optional<std::uint64_t> number =
      syntax::parseNumber(trim(unwrap(text, '(', ')')), max);
  if (!number || *number < min)
    refuse(text, fmt::format("is not a whole number from {} to {}", min, max));
  return static_cast<std::uint32_t>(*number);
}

std::uint64_t parseCap(std::string_view text) {
  if (isPlaceholder(text) || sameWord(text, "infinit") || sameWord(text, "infinite"))
    return kUnlimited;
  if (text.find('[') != std::string_view::npos) {
    refuse(text, "has a time window, which is not supported by this version");
  }
  return parseNumber(text);
}

std::uint64_t parseMemory(std::string_view text) {
  constexpr double kMostBytes = 0x1p60;
  const std::optional<Figure> figure = syntax::parseFigure(text);
  const double bytes = figure ? figure->number * figure->unit.value_or(bounds::kMiB) : 0;
  if (bytes < bounds::kMiB || bytes > kMostBytes)
    throw BadValue(fmt::format("{} is not a size such as 4096 (MB) or 16G", shown(text)));
  return static_cast<std::uint64_t>(bytes);
}

bool parseYesNo(std::string_view text) {
  if (sameWord(text, "Y") || sameWord(text, "YES")) return true;
  if (sameWord(text, "N") || sameWord(text, "NO")) return false;
  refuse(text, "is neither Y nor N");
}

BackendTraits parseAdapter(std::string_view text) {
  if (const BackendTraits* found = findBackend(syntax::lowerCase(text))) return *found;
  throw BadValue(fmt::format("{} is not an adapter; use {}", shown(text), adapterNames()));
}

std::string adapterNames(bool BackendTraits::* trait) {
  std::vector<std::string> names;
  for (const BackendTraits& backend : backends()) {
    if (trait == nullptr || backend.*trait) names.emplace_back(backend.name);
  }
  std::string text = syntax::join(names, ", ");
  if (names.size() > 1) text.replace(text.rfind(','), 1, " or");
  return text;
}

std::string parseName(std::string_view text) {
  if (text.size() > bounds::kNameBytes) {
    refuse(text, fmt::format("is past the bound of {} bytes", bounds::kNameBytes));
  }
  if (text.find_first_of(",;") != std::string_view::npos) {
    refuse(text, "is not a name; separate names with blanks only");
  }
  if (text.empty() || text.starts_with('-') || text.ends_with('@') || text.ends_with('\\') ||
      text.find_first_of(" =()[]{}<>\"'`~!*?|&#/") != std::string_view::npos ||
      text.find(kTypographicMark) != std::string_view::npos ||
      std::ranges::any_of(text, isAsciiControl)) {
    refuse(text, "is not a name");
  }
  return std::string(text);
}

std::string parseFeature(std::string_view text) {
  if (!syntax::isResourceName(text) || isBuiltInResource(text))
    throw BadValue(fmt::format("{} is not a name that `bsub -R` can select by", shown(text)));
  return std::string(text);
}

std::string parseClusterName(std::string_view text) {
  constexpr auto kReserved = std::to_array<std::string_view>({"ALL", "ALLCLUSTERS", "OTHERS"});
  if (isOneOf(upperCase(text), kReserved)) refuse(text, "is a reserved word, not a cluster name");
  if (!isValidClusterName(text)) {
    refuse(text, fmt::format("is not a cluster name: use up to {} letters, digits, _, - and ., "
                             "with no - or . at the start",
                             kClusterNameBytes));
  }
  return std::string(text);
}

std::string parseAddress(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || !isHost(text.substr(0, colon))) {
    refuse(text, "is not of the form host:port, such as 127.0.0.1:7811 or [::1]:7811");
  }
  try {
    return fmt::format("{}:{}", text.substr(0, colon),
                       parseNumber(text.substr(colon + 1), 1, kMaxPort));
  } catch (const BadValue&) {
    refuse(text, fmt::format("needs a port from 1 to {}", kMaxPort));
  }
}

bool isWildcard(std::string_view address) {
  return address.substr(0, address.rfind(':')).find_first_not_of("*0.[:]") ==
         std::string_view::npos;
}

std::vector<std::string_view> parseWords(std::string_view text) {
  std::vector<std::string_view> list = words(unwrap(text, '(', ')'));
  if (list.empty()) throw BadValue("the list is empty; name something, or leave the key out");
  return list;
}

NameList parseNameList(std::string_view text, ListOf kind) {
  const auto isAll = [&](std::string_view word) {
    return sameWord(word, "all") || (kind == ListOf::Clusters && sameWord(word, "allclusters"));
  };
  NameList list;
  for (const std::string_view word : parseWords(text)) {
    list.text.append(list.text.empty() ? "" : " ").append(word);
    if (isAll(word)) {
      list.all = true;
    } else if (!word.starts_with('~')) {
      list.included.push_back(parseMember(word, kind));
    } else if (word.size() == 1 || isAll(word.substr(1))) {
      refuse(word, "is not valid; ~ goes directly before the name to leave out");
    } else {
      list.excluded.push_back(parseMember(word.substr(1), kind));
    }
  }
  if (!list.all && list.included.empty()) {
    refuse(text, fmt::format("only leaves names out; put {} before them",
                             kind == ListOf::Clusters ? "allclusters" : "all"));
  }
  return list;
}

}  // namespace ferry::conf
