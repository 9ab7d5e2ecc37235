// The values that keys take. Each parser throws BadValue, whose text says what is wanted.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/config/config.h"

namespace ferry::conf {

class BadValue : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The largest number that LSF takes.
inline constexpr std::uint32_t kMaxNumber = 2'147'483'647;

std::uint32_t parseNumber(std::string_view text, std::uint32_t min = 0,
                          std::uint32_t max = kMaxNumber);
// A number, or kUnlimited for `infinit`, `-` and `()`.
std::uint64_t parseCap(std::string_view text);
bool parseYesNo(std::string_view text);
BackendTraits parseAdapter(std::string_view text);
// For a message: the values of ADAPTER as `a, b or c`, or only those that have the trait.
std::string adapterNames(bool BackendTraits::* trait = nullptr);

// A user, group, queue or project.
std::string parseName(std::string_view text);
// A boolean resource.
std::string parseFeature(std::string_view text);
// Stricter than a name, since it becomes part of file names and of `ID@cluster`.
std::string parseClusterName(std::string_view text);

// `host:port`, with an IPv6 host in brackets.
std::string parseAddress(std::string_view text);
// Whether a valid address stands for every interface.
bool isWildcard(std::string_view address);

// The words of a list, which may be in parentheses. There is at least one.
std::vector<std::string_view> parseWords(std::string_view text);

enum class ListOf : std::uint8_t {
  Users,     // `name/` is a group.
  Names,     // Queues or projects.
  Clusters,  // `allclusters` is the same as `all`.
};
NameList parseNameList(std::string_view text, ListOf kind);

inline std::string_view withoutSlash(std::string_view name) {
  return name.ends_with('/') ? name.substr(0, name.size() - 1) : name;
}

}  // namespace ferry::conf
