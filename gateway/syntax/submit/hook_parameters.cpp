#include "gateway/syntax/submit/hook_parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <limits>

#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

enum class Form : std::uint8_t { Text, Flag, Seconds };

struct Parameter {
  std::string_view name;
  std::string_view option;
  Form form = Form::Text;
};

// Those that stand for the last use of one option.
constexpr auto kParameters = std::to_array<Parameter>({{"LSB_SUB_JOB_NAME", "J"},
                                                       {"LSB_SUB_USER_GROUP", "G"},
                                                       {"LSB_SUB_HOSTS", "m"},
                                                       {"LSB_SUB_CLUSTERS", "clusters"},
                                                       {"LSB_SUB_IN_FILE", "i"},
                                                       {"LSB_SUB_DEPEND_COND", "w"},
                                                       {"LSB_SUB_PRE_EXEC", "E"},
                                                       {"LSB_SUB_LOGIN_SHELL", "L"},
                                                       {"LSB_SUB_MAIL_USER", "u"},
                                                       {"LSB_SUB_JOB_DESCRIPTION", "Jd"},
                                                       {"LSB_SUB2_JOB_GROUP", "g"},
                                                       {"LSB_SUB2_JOB_PRIORITY", "sp"},
                                                       {"LSB_SUB2_USE_RSV", "U"},
                                                       {"LSB_SUB2_LICENSE_PROJECT", "Lp"},
                                                       {"LSB_SUB2_SLA", "sla"},
                                                       {"LSB_SUB3_APP", "app"},
                                                       {"LSB_SUB3_CWD", "cwd"},
                                                       {"LSB_SUB3_JOB_REQUEUE", "Q"},
                                                       {"LSB_SUB3_POST_EXEC", "Ep"},
                                                       {"LSB_SUB4_GPU_REQ", "gpu"},
                                                       {"LSF_SUB4_SUB_ENV_VARS", "env"},
                                                       {"LSB_SUB_EXCLUSIVE", "x", Form::Flag},
                                                       {"LSB_SUB_HOLD", "H", Form::Flag},
                                                       {"LSB_SUB_NOTIFY_BEGIN", "B", Form::Flag},
                                                       {"LSB_SUB_NOTIFY_END", "N", Form::Flag},
                                                       {"LSB_SUB_RERUNNABLE", "r", Form::Flag}});

// These are shown as the request has them, with defaults and units resolved.
constexpr auto kResolvedParameters =
    std::to_array<Parameter>({{"LSB_SUB_QUEUE", "q"},
                              {"LSB_SUB_PROJECT_NAME", "P"},
                              {"LSB_SUB_RLIMIT_RSS", "M"},
                              {"LSB_SUB_RLIMIT_RUN", "W", Form::Seconds},
                              {"LSB_SUB_RLIMIT_CPU", "c", Form::Seconds}});

constexpr std::string_view kCopies = "LSB_SUB_OTHER_FILES";

std::uint64_t numberOf(const Assignment& change, std::uint64_t most) {
  const auto number = parseNumber(change.value, most);
  if (!number) throw Error(fmt::format("{}: Not a whole number in range", excerpt(change.value)));
  return *number;
}

bool isReset(const Assignment& change) {
  return change.value == kResetValue || trim(change.value).empty();
}

bool isSet(const Assignment& flag) {
  const std::string value = upperCase(flag.value);
  if (value != "Y" && value != "N") throw Error(excerpt(flag.value) + ": Neither Y nor N");
  return value == "Y";
}

void changeOption(const Parameter& parameter, const Assignment& change,
                  ParsedSubmission& submission) {
  const bool resets = isReset(change) || (parameter.form == Form::Flag && !isSet(change));
  std::string value = parameter.form == Form::Flag ? "" : change.value;
  if (!resets && parameter.form == Form::Seconds) {
    const auto seconds = numberOf(change, std::numeric_limits<std::int32_t>::max());
    value = fmt::format("{:.3f}", static_cast<double>(seconds) / 60);
  }
  submission.withdraw(parameter.option);
  if (resets) return;
  const std::vector<std::string> words{fmt::format("-{}", parameter.option), value};
  submission.apply(parseArguments(kSubmitOptions, words).options);
}

void give(ParsedSubmission& submission, const Option& option) { submission.apply({&option, 1}); }

void changeOutput(const Assignment& change, const std::string& option, bool overwrites,
                  ParsedSubmission& submission) {
  submission.withdraw(option);
  submission.withdraw(option + "o");
  if (!isReset(change)) give(submission, {overwrites ? option + "o" : option, change.value});
}

// The bound that is not named gives way if it must.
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
  const std::vector<std::string>& requirements = submission.request.resources.requirements;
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
    throw Error("A script from standard input cannot be made part of a command line");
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

const Parameter* findParameter(std::span<const Parameter> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Parameter::name);
  return found == table.end() ? nullptr : &*found;
}

// False if the name is not one that can be changed.
bool applyChange(const Assignment& change, ParsedSubmission& submission) {
  const std::string& name = change.name;
  const JobDetails& details = submission.request.details;
  const Parameter* parameter = findParameter(kParameters, name);
  if (parameter == nullptr) parameter = findParameter(kResolvedParameters, name);
  if (parameter != nullptr) {
    changeOption(*parameter, change, submission);
  } else if (name == "LSB_SUB_OUT_FILE") {
    changeOutput(change, "o", details.output.overwrite, submission);
  } else if (name == "LSB_SUB_ERR_FILE") {
    changeOutput(change, "e", details.error.overwrite, submission);
  } else if (name == "LSB_SUB_NUM_PROCESSORS" || name == "LSB_SUB_MAX_NUM_PROCESSORS") {
    changeTasks(change, name != "LSB_SUB_NUM_PROCESSORS", submission);
  } else if (name == "LSB_SUB_RES_REQ") {
    changeRequirement(change, submission);
  } else if (name == "LSB_SUB_COMMAND_LINE") {
    changeCommand(change, submission);
  } else if (name == "LSB_SUB_BEGIN_TIME") {
    changeBegin(change, submission);
  } else if (name == kCopies && isReset(change)) {
    submission.withdraw("f");
  } else if (name.starts_with(kCopies) && name != kCopies) {
    give(submission, {"f", change.value});
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::vector<Assignment> hookParameters(const ParsedSubmission& submission, const Dialect& dialect) {
  const Submit& request = submission.request;
  const Arguments given{submission.given};
  std::vector<Assignment> lines;
  const auto text = [&](std::string_view name, std::string value) {
    if (!value.empty()) lines.push_back({std::string(name), std::move(value)});
  };
  const auto number = [&](std::string_view name, auto value) {
    if (value > 0) lines.push_back({std::string(name), std::to_string(value), false});
  };
  text("LSB_SUB_QUEUE", join(request.queues, " "));
  text("LSB_SUB_PROJECT_NAME", request.project);
  for (const Parameter& parameter : kParameters) {
    if (parameter.form == Form::Text) {
      text(parameter.name, given.value(parameter.option));
    } else if (given.has(parameter.option)) {
      lines.push_back({std::string(parameter.name), "Y", false});
    }
  }
  text("LSB_SUB_OUT_FILE", request.details.output.path);
  text("LSB_SUB_ERR_FILE", request.details.error.path);
  text("LSB_SUB_RES_REQ", join(request.resources.requirements, " "));
  if (given.has("n")) {
    number("LSB_SUB_NUM_PROCESSORS", request.tasks);
    number("LSB_SUB_MAX_NUM_PROCESSORS", std::max(request.tasks, request.resources.maxTasks));
  }
  number("LSB_SUB_RLIMIT_RUN", request.runLimit.count());
  number("LSB_SUB_RLIMIT_CPU", request.resources.cpuLimit.count());
  if (given.has("M")) {
    const auto bytes = static_cast<double>(parseMemoryLimit(given.value("M"), dialect).bytes);
    number("LSB_SUB_RLIMIT_RSS", static_cast<std::uint64_t>(bytes / dialect.limitUnit));
  }
  number("LSB_SUB_BEGIN_TIME",
         std::chrono::floor<Seconds>(request.details.begin.time_since_epoch()).count());
  std::size_t copies = 0;
  for (const Option& option : submission.given) {
    if (option.name == "f") text(fmt::format("{}_{}", kCopies, copies++), option.value);
  }
  const auto flag = [&](std::string_view name, bool set) {
    if (set) lines.push_back({std::string(name), "Y", false});
  };
  flag("LSB_SUB_INTERACTIVE", submission.isInteractive());
  flag("LSB_SUB_PTY", request.details.interaction == Interaction::Terminal);
  flag("LSB_SUB_PTY_SHELL", given.has("Is"));
  text("LSB_SUB_ADDITIONAL", given.value("a"));
  text("LSB_SUB_COMMANDNAME", request.details.command.substr(0, request.details.command.find(' ')));
  text("LSB_SUB_COMMAND_LINE", request.details.command);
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
