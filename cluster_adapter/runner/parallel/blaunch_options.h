// The command line of `blaunch`.
#pragma once

#include <span>

#include "cluster_adapter/runner/parallel/allocation.h"

namespace ferry {

enum class TaskShell : std::uint8_t { Plain, Login, None };

struct BlaunchOptions {
  bool noInput = false;
  TaskShell shell = TaskShell::Plain;
  std::vector<std::string> hosts;    // One for each task, as the allocation spells them.
  std::vector<std::string> command;  // Never empty.
};

// `words` follow the program's name, and `allocation` is the job's. `node` is the back end's name
// for this host, if it gives one. Reads the file of -u. Throws std::exception with the cause.
BlaunchOptions parseBlaunch(std::span<const std::string> words, const Allocation& allocation,
                            std::string_view path, const std::string& node = "");

}  // namespace ferry
