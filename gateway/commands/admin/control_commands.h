// The subcommands of `ferry` by which an administrator controls a running gateway.
#pragma once

#include <span>
#include <string>

namespace ferry {

// Describes one subcommand of the form `ferry NAME [OPERAND] [FLAG]`.
struct ControlCommand {
  const char* name = "";
  const char* summary = "";
  const char* example = "";
  const char* operand = nullptr;  // Its name in the help; null if there is no operand.
  const char* operandHelp = "";
  bool needsOperand = false;
  const char* flag = nullptr;  // With its dashes; null if the command has no flag.
  const char* flagHelp = "";
  // Returns the exit code, or throws std::exception with a message for the user.
  int (*run)(const std::string& operand, bool flag) = nullptr;
};

std::span<const ControlCommand> controlCommands();

}  // namespace ferry
