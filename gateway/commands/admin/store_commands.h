// The subcommands that need RocksDB. They are a program of their own, so that `bsub` does not
// load it.
#pragma once

#include <array>
#include <span>
#include <string>
#include <utility>

namespace ferry {

// The name and the summary of each, for `ferry --help`.
inline constexpr std::array<std::pair<const char*, const char*>, 3> kStoreCommands{{
    {"backup", "Copy the gateway's store to a new folder"},
    {"restore", "Put a backup in the place of the stopped gateway's store"},
    {"store", "Verify, dump or salvage a store"},
}};

bool isStoreCommand(const std::string& name);

// Replaces this process with `ferry-store`. Throws std::system_error if it cannot.
[[noreturn]] void becomeStoreProgram(std::span<const std::string> words);

}  // namespace ferry
