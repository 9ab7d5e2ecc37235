#include "gateway/syntax/slurm/given_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace ferry::syntax {

void GivenOptions::add(GivenOption option) {
  if (option.name == "cluster") option.name = "clusters";
  if (option.name == "tasks-per-node") option.name = "ntasks-per-node";
  std::erase_if(options_, [&](const GivenOption& old) { return old.name == option.name; });
  options_.push_back(std::move(option));
}

const GivenOption* GivenOptions::find(std::string_view name) const {
  const auto found = std::ranges::find(options_, name, &GivenOption::name);
  return found == options_.end() ? nullptr : &*found;
}

std::string GivenOptions::value(std::string_view name) const {
  const GivenOption* option = find(name);
  return option == nullptr ? "" : option->value;
}

std::string GivenOptions::oneOf(std::initializer_list<std::string_view> names) const {
  const GivenOption* chosen = nullptr;
  for (const GivenOption& option : options_ | std::views::reverse) {
    if (std::ranges::find(names, option.name) == names.end()) continue;
    if (chosen == nullptr) {
      chosen = &option;
    } else if (chosen->source == option.source) {
      refuse(chosen->name, fmt::format("It cannot be used with --{}", option.name));
    }
  }
  return chosen == nullptr ? "" : chosen->name;
}

void GivenOptions::refuse(std::string_view name, std::string_view cause) const {
  const GivenOption& option = *find(name);
  throw Error(fmt::format("{}{}--{}{}{}: {}", option.place, option.place.empty() ? "" : ": ", name,
                          option.value.empty() ? "" : "=", excerpt(option.value), cause));
}

}  // namespace ferry::syntax
