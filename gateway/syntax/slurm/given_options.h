// The options that `sbatch` or `srun` was given, from a script, variables and the command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "gateway/syntax/words.h"

namespace ferry::syntax {

enum class OptionSource : std::uint8_t { Script, Variable, CommandLine };

struct GivenOption {
  std::string name;  // The long name.
  std::string value;
  OptionSource source = OptionSource::CommandLine;
  std::string place;  // How a message names the line or the variable. Empty on the command line.
};

// Of two options with one name, the one that was added later counts.
class GivenOptions {
 public:
  // An option that has two names is kept under the usual one.
  void add(GivenOption option);

  [[nodiscard]] const std::vector<GivenOption>& all() const { return options_; }
  [[nodiscard]] const GivenOption* find(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] std::string value(std::string_view name) const;

  // The name of the one that counts among options that exclude each other, or empty. Throws Error
  // if two come from the same source.
  [[nodiscard]] std::string oneOf(std::initializer_list<std::string_view> names) const;

  // Parses the option's value, if it was given. An Error leaves with the option and its place.
  template <class Parse>
  std::optional<std::invoke_result_t<Parse, std::string_view>> read(std::string_view name,
                                                                    Parse parse) const {
    const GivenOption* option = find(name);
    if (option == nullptr) return std::nullopt;
    try {
      return parse(std::string_view(option->value));
    } catch (const Error& error) {
      refuse(name, error.what());
    }
  }

  // Throws Error. The option must have been given.
  [[noreturn]] void refuse(std::string_view name, std::string_view cause) const;

 private:
  std::vector<GivenOption> options_;
};

}  // namespace ferry::syntax
