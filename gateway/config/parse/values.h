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

// This is the largest number that LSF takes.
inline constexpr std::uint32_t kMaxNumber = 2'147'483'647;

std::uint32_t parseNumber(std::string_view text, std::uint32_t min = 0,
                          std::uint32_t max = kMaxNumber);
// Returns the number, or kUnlimited for `infinit`, `-` and `()`.
std::uint64_t parseCap(std::string_view text);
// Parses a size of at least 1 MB into bytes. A bare number is in MB.
std::uint64_t parseMemory(std::string_view text);
bool parseYesNo(std::string_view text);
BackendTraits parseAdapter(std::string_view text);
// Lists the values of ADAPTER for a message, as `a, b or c`. With a trait, it lists only the back
// ends that have it.
std::string adapterNames(bool BackendTraits::* trait = nullptr);

// Parses the name of a user, group, queue or project.
std::string parseName(std::string_view text);
// Parses the name of a boolean resource.
std::string parseFeature(std::string_view text);
// This is stricter than parseName(), since the name becomes part of file names and of `ID@cluster`.
std::string parseClusterName(std::string_view text);

// Parses `host:port`. An IPv6 host must be in brackets.
std::string parseAddress(std::string_view text);
// Returns whether a valid address stands for every interface.
bool isWildcard(std::string_view address);

// Splits a list, which may be in parentheses, into its words. An empty list is refused.
std::vector<std::string_view> parseWords(std::string_view text);

enum class ListOf : std::uint8_t {
  Users,     // `name/` is a group.
  Names,     // The names are those of queues or projects.
  Clusters,  // `allclusters` is the same as `all`.
};
NameList parseNameList(std::string_view text, ListOf kind);

inline std::string_view withoutSlash(std::string_view name) {
  return name.ends_with('/') ? name.substr(0, name.size() - 1) : name;
}

}  // namespace ferry::conf
