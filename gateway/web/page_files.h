// The files of page/, built into the program.
#pragma once

#include <optional>
#include <string_view>

namespace ferry::web {

std::optional<std::string_view> pageFile(std::string_view name);

}  // namespace ferry::web
