// The table of the commands that have LSF's names, and the function that runs one of them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "gateway/syntax/options.h"

namespace ferry {

struct LsfCommand {
  std::string_view name;
  std::string_view summary;
  std::string_view help;  // Usage, options and an example.
  syntax::OptionTable options;
  // Returns the exit code, or throws std::exception with a message for the user.
  int (*run)(const syntax::Arguments&) = nullptr;
  std::string_view failureEnding = ".";
  std::string (*optionsHelp)() = nullptr;  // If set, its text replaces the `{}` in `help`.
};

std::span<const LsfCommand* const> lsfCommands();

// Returns null if no command has that name.
const LsfCommand* findLsfCommand(std::string_view name);

// Reports any failure, and returns the exit code.
int runLsfCommand(const LsfCommand& command, std::span<const std::string> words);

extern const LsfCommand kBacct;
extern const LsfCommand kBadmin;
extern const LsfCommand kBapp;
extern const LsfCommand kBbot;
extern const LsfCommand kBclusters;
extern const LsfCommand kBconf;
extern const LsfCommand kBgadd;
extern const LsfCommand kBgdel;
extern const LsfCommand kBgmod;
extern const LsfCommand kBhist;
extern const LsfCommand kBhosts;
extern const LsfCommand kBjgroup;
extern const LsfCommand kBjobs;
extern const LsfCommand kBkill;
extern const LsfCommand kBlimits;
extern const LsfCommand kBmgroup;
extern const LsfCommand kBmod;
extern const LsfCommand kBparams;
extern const LsfCommand kBpeek;
extern const LsfCommand kBqueues;
extern const LsfCommand kBrequeue;
extern const LsfCommand kBresume;
extern const LsfCommand kBrsvadd;
extern const LsfCommand kBrsvdel;
extern const LsfCommand kBrsvmod;
extern const LsfCommand kBrsvs;
extern const LsfCommand kBstop;
extern const LsfCommand kBsub;
extern const LsfCommand kBswitch;
extern const LsfCommand kBtop;
extern const LsfCommand kBugroup;
extern const LsfCommand kBusers;
extern const LsfCommand kBwait;
extern const LsfCommand kLsadmin;
extern const LsfCommand kLsclusters;
extern const LsfCommand kLshosts;
extern const LsfCommand kLsid;
extern const LsfCommand kLsload;

}  // namespace ferry
