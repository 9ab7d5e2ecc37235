// LSF's options: one dash, and a name of one letter or several.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::syntax {

// What the parser must know of one option.
struct KnownOption {
  std::string_view name;
  bool takesValue = false;
  bool joinsWords = false;  // See '=' in OptionTable.
  bool refused = false;
};

// A command's options. Each list is names with blanks between them. A name ends in ':' if the
// option takes a value, or in '=' if a plain word may be joined to it as well (`-uall`). Other
// options refuse a joined word, so that `-output` is a mistake and not `-o utput`.
struct OptionTable {
  std::string_view supported;
  std::string_view hints;    // Accepted and unused.
  std::string_view refused;  // LSF has them, and ignoring them would change the result.
  bool operandEndsOptions = false;
  // Further options, for a command that describes its options in a table of its own.
  const std::vector<KnownOption>& (*described)() = nullptr;
};

struct Option {
  std::string name;  // Without the dash.
  std::string value;

  bool operator==(const Option&) const = default;
};

struct Arguments {
  std::vector<Option> options;  // In the order given.
  std::vector<std::string> operands;

  [[nodiscard]] bool has(std::string_view name) const;
  // The last one given, or empty.
  [[nodiscard]] std::string value(std::string_view name) const;
};

// Also reads joined letters (`-aJ name`), joined values (`-n2`, `"-o stat"`) and `--`. Every table
// has `h`, also spelt `-help` and `--help`, and `V`. Throws Error for an option that is unknown,
// refused or short of its value.
Arguments parseArguments(const OptionTable& table, std::span<const std::string> words);

}  // namespace ferry::syntax
