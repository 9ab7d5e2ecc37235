// `ferry init`, `card`, `check` and `env`. Each prints its result and returns the exit code, or
// throws std::exception with a message for the user.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gateway/commands/subcommands.h"
#include "gateway/config/loader.h"

namespace ferry {

// Where a gateway keeps its store and its spool.
enum class DataPlace : std::uint8_t { InFolder, UnderVar };

// An empty `listen` makes a gateway that only dials; an empty `adapter` means `local`.
int runInit(const std::string& dir, const std::string& cluster, const std::string& listen,
            const std::string& adapter, std::optional<std::uint32_t> slots,
            DataPlace layout = DataPlace::InFolder);
int runCard();
int runCheck(Format format);
enum class CommandNames : bool { Lsf, LsfAndSlurm };
int runEnv(const std::string& dir, Format format, CommandNames names = CommandNames::Lsf);

// Loads the folder and looks up its users and groups, as a gateway would. Prints nothing. The
// secret key is checked unless it belongs to someone else.
LoadedConfig checkConfig(const std::string& envDir);

}  // namespace ferry
