// The table of the commands that have Slurm's names, and the function that runs one of them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "platform/long_options.h"

namespace ferry {

struct SlurmCommand {
  std::string_view name;
  std::string_view summary;
  std::string_view help;  // Usage, options and an example.
  // As for readLongOptions(). It must have `help`, `usage` and `version`.
  std::string (*options)() = nullptr;
  Operands operands = Operands::MixWithOptions;
  // Returns the exit code, or throws std::exception with a message for the user.
  int (*run)(const LongArguments&) = nullptr;
  // If set, it is called first, and may replace this process by the program that is to do the work.
  void (*delegate)(std::span<const std::string> words) = nullptr;
};

std::span<const SlurmCommand* const> slurmCommands();

// Returns null if no command has that name.
const SlurmCommand* findSlurmCommand(std::string_view name);

// readLongOptions(), except that it throws syntax::Mistyped, with the nearest option.
LongArguments readSlurmOptions(std::string_view table, std::span<const std::string> words,
                               Operands operands);

// Reports any failure as `NAME: error: ...`, and returns the exit code.
int runSlurmCommand(const SlurmCommand& command, std::span<const std::string> words);

extern const SlurmCommand kSacct;
extern const SlurmCommand kSacctmgr;
extern const SlurmCommand kSbatch;
extern const SlurmCommand kScancel;
extern const SlurmCommand kScontrol;
extern const SlurmCommand kSinfo;
extern const SlurmCommand kSqueue;
extern const SlurmCommand kSrun;
extern const SlurmCommand kSshare;

}  // namespace ferry
