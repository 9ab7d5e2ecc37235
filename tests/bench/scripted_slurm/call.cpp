#include "tests/bench/scripted_slurm/call.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cluster_adapter/text.h"

namespace ferry::bench {
namespace {

struct KnownOption {
  std::string_view name;
  bool takesValue = false;
};

KnownOption findOption(std::string_view known, std::string_view given, std::string_view command) {
  for (const std::string_view entry : partsOf(known, " ")) {
    const std::vector<std::string_view> names = partsOf(entry, "=,");
    if (std::ranges::count(names, given) > 0) return {names.front(), mentions(entry, {"="})};
  }
  throw Unscripted(fmt::format("the option {} of {}", given, command));
}

}  // namespace

std::string SlurmCall::variable(std::string_view name) const {
  const std::string start = fmt::format("{}=", name);
  for (const std::string& entry : environment) {
    if (entry.starts_with(start)) return entry.substr(start.size());
  }
  return "";
}

SlurmOptions::SlurmOptions(const SlurmCall& call, std::string_view known) {
  for (std::size_t i = 1; i < call.words.size(); ++i) {
    const std::string& word = call.words[i];
    if (!word.starts_with('-')) {
      operands_.push_back(word);
      continue;
    }
    const bool isLong = word.starts_with("--");
    const std::size_t from = isLong ? 2 : 1;
    const std::size_t to = isLong ? std::min(word.find('='), word.size()) : 2;
    const KnownOption option = findOption(known, word.substr(from, to - from), call.words[0]);
    std::string& value = values_[std::string(option.name)];
    if (to < word.size()) {
      value = word.substr(isLong ? to + 1 : to);
    } else if (option.takesValue) {
      value = call.words.at(++i);
    }
  }
}

std::string SlurmOptions::value(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

std::size_t SlurmOptions::number(std::string_view name, std::size_t otherwise) const {
  return has(name) ? leadingNumber(value(name)) : otherwise;
}

bool isSameWord(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

bool isAllowedBy(std::string_view list, std::string_view word) {
  return list.empty() || std::ranges::any_of(partsOf(list, ","), [&](std::string_view entry) {
           return isSameWord(entry, word);
         });
}

}  // namespace ferry::bench
