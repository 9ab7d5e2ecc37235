// Command lines in the GNU style, which Slurm's commands have.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ferry {

struct LongOption {
  std::string name;  // The whole long name, also if a letter or an abbreviation was typed.
  std::string value;

  bool operator==(const LongOption&) const = default;
};

struct LongArguments {
  std::vector<LongOption> options;  // In the order given.
  std::vector<std::string> operands;

  [[nodiscard]] bool has(std::string_view name) const;
  // The last one given, or empty.
  [[nodiscard]] std::string value(std::string_view name) const;
};

// An option that is unknown, ambiguous or short of its value.
class BadLongOption : public std::runtime_error {
 public:
  BadLongOption(const std::string& message, std::string name)
      : std::runtime_error(message), name_(std::move(name)) {}

  // The long name that was typed, if it is not known. Otherwise it is empty.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
};

enum class Operands : bool { EndOptions, MixWithOptions };

// `table` has the options with blanks between them, as in `hold/H time/t: exclusive::`. A letter
// may follow a name after `/`. Then `:` means that it takes a value, and `::` that a value may be
// joined to it. Throws BadLongOption. For one thread at a time, since it calls getopt_long().
LongArguments readLongOptions(std::string_view table, std::span<const std::string> words,
                              Operands operands);

std::vector<std::string> longOptionNames(std::string_view table);

}  // namespace ferry
