// Builds a Submit from bsub's options and command.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/syntax/options.h"
#include "gateway/syntax/submit/environment.h"
#include "gateway/syntax/submit/hook_calls.h"
#include "gateway/syntax/times.h"
#include "schema/client.h"

namespace ferry::syntax {

// bsub's options in option_table.cpp, for the parser and as lines of `-h`.
const std::vector<KnownOption>& bsubOptions();
std::string bsubOptionsHelp();

inline constexpr OptionTable kSubmitOptions{
    .refused =
        "cn_mem: data: datachk datagrp: ext: extsched: hostfile: IS ISp ISs IX is: jobaff: jsdl: "
        "jsdl_strict: json: k: network: s: stage: t: tty XF yaml: Zs",
    .operandEndsOptions = true,
    .described = bsubOptions};

// A submission that is being built. A later option wins, so apply the defaults, then the script's
// directives, then the command line's options. Every method throws Error.
struct ParsedSubmission {
  Submit request;
  std::vector<EnvironmentRule> environment;
  bool waits = false;              // -K.
  bool passesShellLimits = false;  // -ul.
  std::vector<HookCall> hooks;     // -a.
  std::string scriptFile;          // The file that the script is a copy of, if there is one.
  std::vector<Option> given;       // All that were applied, in order.
  // -b needs this, since nothing here reads a clock: commands pass nextLocalTime (local_time.h).
  WallTime (*calendar)(const TimePattern&) = nullptr;
  // What `sbatch` has set that no option of bsub stands for. The options are applied on top of it.
  std::shared_ptr<const Submit> presets;
  std::vector<EnvironmentRule> presetEnvironment;

  [[nodiscard]] bool isInteractive() const {
    return request.details.interaction != Interaction::None;
  }

  void apply(std::span<const Option> options);
  void applyDirectives(std::string_view script);
  // Builds the submission again from the other options. Of what was set in `request` directly, only
  // the presets, the command, the script and the start time are kept.
  void withdraw(std::string_view option);

  // The job will run this line of shell text.
  void setCommand(std::string command);
  // The job will run this result of cleanScript(), and listings will show `shown` as its command.
  void setScript(std::string script, std::string_view shown);
};

}  // namespace ferry::syntax
