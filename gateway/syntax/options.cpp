#include "gateway/syntax/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "gateway/syntax/suggestion.h"
#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

using KnownOptions = std::vector<KnownOption>;

KnownOptions optionsIn(const OptionTable& table) {
  constexpr std::size_t kUsualCount = 128;
  KnownOptions known;
  known.reserve(kUsualCount);
  if (table.described != nullptr) std::ranges::copy(table.described(), std::back_inserter(known));
  const auto add = [&](std::string_view list, bool refused) {
    while (!list.empty()) {
      const std::string_view word = takeUntil(list, ' ');
      const bool takesValue = word.ends_with(':') || word.ends_with('=');
      known.push_back({word.substr(0, word.size() - (takesValue ? 1 : 0)), takesValue,
                       word.ends_with('='), refused});
    }
  };
  add(table.supported, false);
  add(table.hints, false);
  add(table.refused, true);
  return known;
}

const KnownOption* find(const KnownOptions& known, std::string_view name) {
  const auto found = std::ranges::find(known, name, &KnownOption::name);
  return found == known.end() ? nullptr : &*found;
}

bool isPlainWord(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char c) { return (c >= 'a' && c <= 'z') || c == '_'; });
}

// The options of one word, and the last one's value if the word holds that too.
struct OptionWord {
  std::vector<KnownOption> entries;
  std::string_view value;
};

std::optional<OptionWord> readWord(const KnownOptions& known, std::string_view text) {
  const std::string_view name = text.substr(0, text.find_first_of(kBlanks));
  if (const KnownOption* entry = find(known, name)) {
    const std::string_view value = trim(text.substr(name.size()));
    if (!entry->takesValue && !value.empty()) return std::nullopt;
    return OptionWord{{*entry}, value};
  }
  OptionWord word;
  while (!text.empty()) {
    const KnownOption* entry = find(known, text.substr(0, 1));
    if (entry == nullptr) return std::nullopt;
    word.entries.push_back(*entry);
    // `-gpu=1` is not `-g pu=1`, nor `-oo/file` `-o o/file`.
    const std::string_view head = text.substr(0, text.find_first_of("=/"));
    const bool namesAnother = head.size() > 1 && head != text && find(known, head) != nullptr;
    text.remove_prefix(1);
    if (entry->takesValue) {
      if ((isPlainWord(text) || namesAnother) && !entry->joinsWords) return std::nullopt;
      word.value = trim(text);
      break;
    }
  }
  return word;
}

[[noreturn]] void refuseUnknown(const KnownOptions& known, std::string_view text) {
  std::vector<std::string_view> names;
  for (const KnownOption& option : known) {
    if (!option.refused) names.push_back(option.name);
  }
  const std::string_view typed = text.substr(text.starts_with("--") ? 2 : 1);
  const std::string meant = closestName(typed.substr(0, typed.find_first_of("=/ ")), names);
  throw Mistyped(fmt::format("{}: Illegal option", excerpt(text)),
                 meant.empty() ? "" : "-" + meant);
}

// Consumes the first of `words`, and the second if that is its value.
void takeOptions(const KnownOptions& known, std::span<const std::string>& words,
                 std::vector<Option>& options) {
  const std::string_view text = words.front();
  words = words.subspan(1);
  const std::optional<OptionWord> word = readWord(known, text.substr(1));
  if (!word) refuseUnknown(known, text);
  for (const KnownOption& entry : word->entries) {
    if (entry.refused) {
      throw Error(fmt::format("-{}: Option is not supported by Ferry", entry.name));
    }
    options.push_back({.name = std::string(entry.name)});
  }
  if (!word->entries.back().takesValue) return;
  if (!word->value.empty()) {
    options.back().value = word->value;
    return;
  }
  if (words.empty()) throw Error(fmt::format("{}: Option requires an argument", excerpt(text)));
  options.back().value = words.front();
  words = words.subspan(1);
}

}  // namespace

bool Arguments::has(std::string_view name) const {
  return std::ranges::any_of(options, [&](const Option& option) { return option.name == name; });
}

std::string Arguments::value(std::string_view name) const {
  const auto last = std::find_if(options.rbegin(), options.rend(),
                                 [&](const Option& option) { return option.name == name; });
  return last == options.rend() ? "" : last->value;
}

Arguments parseArguments(const OptionTable& table, std::span<const std::string> words) {
  const KnownOptions known = optionsIn(table);
  Arguments arguments;
  while (!words.empty()) {
    const std::string& word = words.front();
    if (word == "-h" || word == "-help" || word == "--help") return {.options = {{.name = "h"}}};
    if (word == "-V") return {.options = {{.name = "V"}}};
    if (word == "--") {
      words = words.subspan(1);
      break;
    }
    if (word.size() > 1 && word.starts_with('-')) {
      takeOptions(known, words, arguments.options);
      continue;
    }
    if (table.operandEndsOptions) break;
    arguments.operands.push_back(word);
    words = words.subspan(1);
  }
  arguments.operands.insert(arguments.operands.end(), words.begin(), words.end());
  return arguments;
}

}  // namespace ferry::syntax
