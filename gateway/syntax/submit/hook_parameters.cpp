#include "gateway/syntax/submit/hook_parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>

#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/submit/option_table.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

// The second variables of HookForm::Tasks and HookForm::Command.
constexpr std::string_view kMaxTasksVariable = "LSB_SUB_MAX_NUM_PROCESSORS";
constexpr std::string_view kProgramVariable = "LSB_SUB_COMMANDNAME";

// Adds the option's variables, if it has a value.
void showOption(const SubmitOption& option, const ParsedSubmission& submission,
                const Arguments& given, const Dialect& dialect, std::vector<Assignment>& lines) {
  const Submit& request = submission.request;
  const std::string_view variable = option.hook.variable;
  const bool isGiven = given.has(option.name());
  const std::string argument = given.value(option.name());
  const auto add = [&](std::string_view name, std::string_view value, bool quoted = true) {
    if (!value.empty()) lines.push_back({std::string(name), std::string(value), quoted});
  };
  const auto addFlag = [&](bool set) { add(variable, set ? "Y" : "", false); };
  const auto addNumber = [&](std::string_view name, auto value) {
    if (value > 0) add(name, std::to_string(value), false);
  };
  switch (option.hook.form) {
    case HookForm::Argument:
    case HookForm::ReadOnly:
      return option.takesValue() ? add(variable, argument) : addFlag(isGiven);
    case HookForm::Queues:
      return add(variable, join(request.queues, " "));
    case HookForm::Project:
    case HookForm::Output:
      return add(variable, option.value.text(request));
    case HookForm::Duration:
      return addNumber(variable, isGiven ? parseRunLimit(argument).count() : 0);
    case HookForm::Size: {
      const std::uint64_t bytes = isGiven ? parseMemoryLimit(argument, dialect).bytes : 0;
      return addNumber(variable,
                       static_cast<std::uint64_t>(static_cast<double>(bytes) / dialect.limitUnit));
    }
    case HookForm::Time:
      return addNumber(
          variable, std::chrono::floor<Seconds>(request.details.begin.time_since_epoch()).count());
    case HookForm::Tasks:
      if (!isGiven) return;
      addNumber(variable, request.tasks);
      return addNumber(kMaxTasksVariable, std::max(request.tasks, request.resources.maxTasks));
    case HookForm::Requirement:
      return add(variable, join(request.resources.requirementTexts, " "));
    case HookForm::Copies:
      for (std::size_t copies = 0; const Option& use : given.options) {
        if (use.name == option.name()) add(fmt::format("{}_{}", variable, copies++), use.value);
      }
      return;
    case HookForm::Command:
      add(kProgramVariable, request.details.command.substr(0, request.details.command.find(' ')));
      return add(variable, request.details.command);
    case HookForm::Interactive:
      return addFlag(submission.isInteractive());
    case HookForm::Terminal:
      return addFlag(request.details.interaction == Interaction::Terminal);
  }
}

std::uint64_t numberOf(const Assignment& change, std::uint64_t most) {
  const auto number = parseNumber(change.value, most);
  if (!number)
    throw Error(fmt::format("{}: Not a whole number up to {}", excerpt(change.value), most));
  return *number;
}

bool isReset(const Assignment& change) {
  return change.value == kResetValue || trim(change.value).empty();
}

bool isYes(const Assignment& flag) {
  const std::string value = upperCase(flag.value);
  if (value != "Y" && value != "N") throw Error(excerpt(flag.value) + ": Neither Y nor N");
  return value == "Y";
}

void give(ParsedSubmission& submission, const Option& option) { submission.apply({&option, 1}); }

void changeOption(const SubmitOption& option, const Assignment& change,
                  ParsedSubmission& submission) {
  submission.withdraw(option.name());
  if (isReset(change) || (!option.takesValue() && !isYes(change))) return;
  std::string value = option.takesValue() ? change.value : "";
  if (option.hook.form == HookForm::Duration) {
    const auto seconds = numberOf(change, std::numeric_limits<std::int32_t>::max());
    value = fmt::format("{:.3f}", static_cast<double>(seconds) / 60);
  }
  give(submission, {std::string(option.name()), value});
}

// A hook changes only the path, so -oo and -eo still overwrite.
void changeOutput(const std::string& name, const Assignment& change, ParsedSubmission& submission) {
  const JobDetails& details = submission.request.details;
  const bool overwrites = (name == "o" ? details.output : details.error).overwrite;
  submission.withdraw(name);
  submission.withdraw(name + "o");
  if (!isReset(change)) give(submission, {overwrites ? name + "o" : name, change.value});
}

// If the new minimum is above the maximum, or the reverse, the other one follows it.
void changeTasks(const Assignment& change, bool isMost, ParsedSubmission& submission) {
  std::uint64_t least = submission.request.tasks;
  std::uint64_t most = submission.request.resources.maxTasks;
  if (isMost) {
    most = isReset(change) ? least : numberOf(change, bounds::kTasks);
    least = std::min(least, most);
  } else {
    least = isReset(change) ? 1 : numberOf(change, bounds::kTasks);
  }
  give(submission, {"n", fmt::format("{},{}", least, std::max(least, most))});
}

void changeRequirement(const Assignment& change, ParsedSubmission& submission) {
  const std::vector<std::string>& requirements = submission.request.resources.requirementTexts;
  const std::string shown = join(requirements, " ");
  std::string text = isReset(change) ? "" : change.value;
  // Several -R are shown as one text, which would not parse if two have the same section.
  if (const std::size_t at = text.find(shown); requirements.size() > 1 && at != std::string::npos) {
    text.erase(at, shown.size());
  } else {
    submission.withdraw("R");
  }
  if (!trim(text).empty()) give(submission, {"R", text});
}

void changeCommand(const Assignment& change, ParsedSubmission& submission) {
  Submit& request = submission.request;
  if (change.value == request.details.command) return;
  if (!request.script.empty() && submission.scriptFile.empty() &&
      change.value.find(request.details.command) != std::string::npos) {
    throw Error(
        "A script from standard input cannot be made part of a command line; submit it as a file");
  }
  submission.setCommand(isReset(change) ? "" : change.value);
  request.script.clear();
  submission.scriptFile.clear();
}

void changeBegin(const Assignment& change, ParsedSubmission& submission) {
  constexpr std::uint64_t kYear10000 = 253'402'300'800;
  const std::uint64_t seconds = isReset(change) ? 0 : numberOf(change, kYear10000);
  submission.request.details.begin = WallTime(Seconds(static_cast<Seconds::rep>(seconds)));
}

bool hasVariable(const SubmitOption& option, std::string_view name) {
  const auto [variable, form] = option.hook;
  return name == variable || (form == HookForm::Tasks && name == kMaxTasksVariable) ||
         (form == HookForm::Copies && name.starts_with(variable));
}

// False if the variable is not one that can be changed.
bool applyChange(const Assignment& change, ParsedSubmission& submission) {
  const std::span<const SubmitOption> options = submitOptions();
  const auto option = std::ranges::find_if(
      options, [&](const SubmitOption& one) { return hasVariable(one, change.name); });
  if (option == options.end()) return false;
  const std::string name(option->name());
  const auto [variable, form] = option->hook;
  if (form == HookForm::ReadOnly || form == HookForm::Interactive || form == HookForm::Terminal)
    return false;
  if (form == HookForm::Output) {
    changeOutput(name, change, submission);
  } else if (form == HookForm::Tasks) {
    changeTasks(change, change.name != variable, submission);
  } else if (form == HookForm::Requirement) {
    changeRequirement(change, submission);
  } else if (form == HookForm::Command) {
    changeCommand(change, submission);
  } else if (form == HookForm::Time) {
    changeBegin(change, submission);
  } else if (form == HookForm::Copies && change.name != variable) {
    give(submission, {name, change.value});
  } else if (form == HookForm::Copies && !isReset(change)) {
    return false;
  } else {
    changeOption(*option, change, submission);
  }
  return true;
}

}  // namespace

std::vector<Assignment> hookParameters(const ParsedSubmission& submission, const Dialect& dialect) {
  const Arguments given{submission.given};
  std::vector<Assignment> lines;
  for (const SubmitOption& option : submitOptions()) {
    if (!option.hook.variable.empty()) showOption(option, submission, given, dialect, lines);
  }
  return lines;
}

std::vector<std::string> applyHookChanges(std::span<const Assignment> changes,
                                          ParsedSubmission& submission) {
  checkBound("The file", changes.size(), 4 * bounds::kListEntries, "changes");
  std::vector<std::string> ignored;
  for (const Assignment& change : changes) {
    try {
      if (!applyChange(change, submission)) ignored.push_back(change.name);
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", change.name, error.what()));
    }
  }
  return ignored;
}

}  // namespace ferry::syntax
