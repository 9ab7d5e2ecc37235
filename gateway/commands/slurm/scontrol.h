// The subcommands of `scontrol` that have files of their own. `words` follow the subcommand's name.
// Each returns the exit code, or throws std::exception with a message for the user.
#pragma once

#include <span>
#include <string>

#include "platform/long_options.h"

namespace ferry {

int scontrolShow(const LongArguments& arguments, std::span<const std::string> words);
int scontrolUpdate(const LongArguments& arguments, std::span<const std::string> words);

}  // namespace ferry
