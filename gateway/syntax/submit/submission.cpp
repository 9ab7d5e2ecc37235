#include "gateway/syntax/submit/submission.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/syntax/arrays.h"
#include "gateway/syntax/dependency.h"
#include "gateway/syntax/requeue.h"
#include "gateway/syntax/resources/requirement.h"
#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/submit/foreign_directives.h"
#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

constexpr std::size_t kMaxScriptOptions = 10'000;
constexpr std::size_t kMaxEnvironmentRules = 100'000;

std::string checkedValue(const Option& option, std::string_view value, std::size_t bound) {
  if (trim(value).empty()) throw Error(fmt::format("-{}: Option's argument is empty", option.name));
  checkBound("The argument of -" + option.name, value.size(), bound);
  return std::string(value);
}

std::string textOf(const Option& option) {
  return checkedValue(option, option.value, bounds::kTextBytes);
}

std::string nameOf(const Option& option) {
  return checkedValue(option, trim(option.value), bounds::kNameBytes);
}

void applyName(const Option& option, Submit& request) {
  ArrayName array = parseArrayName(textOf(option));
  request.name = std::move(array.name);
  request.details.indexes = std::move(array.indexes);
  request.details.arrayLimit = array.limit;
}

// `/a/b`, however its slashes were typed.
std::string jobGroupOf(const Option& option) {
  std::string group;
  for (std::string_view rest = trim(option.value); !rest.empty();) {
    const std::string_view part = takeUntil(rest, '/');
    if (!part.empty()) group.append("/").append(part);
  }
  checkBound("The argument of -g", group.size(), bounds::kNameBytes);
  return group;
}

std::string mailAddressOf(const Option& option) {
  const std::string_view address = trim(option.value);
  checkBound("The argument of -u", address.size(), bounds::kNameBytes);
  const auto isControl = [](unsigned char c) { return c < ' '; };
  if (address.starts_with('-') || std::ranges::any_of(address, isControl)) {
    throw Error(fmt::format("{}: Bad mail address", excerpt(address)));
  }
  return std::string(address);
}

std::string loginShellOf(const Option& option) {
  std::string shell(trim(textOf(option)));
  if (!shell.starts_with('/')) {
    throw Error(fmt::format("{}: Bad login shell; -L takes an absolute path", excerpt(shell)));
  }
  return shell;
}

std::vector<std::string> queuesOf(const Option& option) {
  std::vector<std::string> queues = splitWords(textOf(option));
  checkBound("-q", queues.size(), bounds::kListEntries, "entries");
  for (const std::string& queue : queues) {
    checkBound("A queue's name", queue.size(), bounds::kNameBytes);
  }
  return queues;
}

// As in LSF, a folder stands for a file in it that is named after the job.
OutputFile outputOf(const Option& option, std::string_view nameInFolder) {
  OutputFile file{.path = textOf(option), .overwrite = option.name.size() > 1};
  if (file.path.ends_with('/')) file.path += nameInFolder;
  return file;
}

// Each element gets its own file in a folder, whether -J comes before -o or after it.
void nameOutputFiles(std::span<const Option> given, JobDetails& details) {
  const std::string job = details.indexes.empty() ? "%J" : "%J.%I";
  for (const Option& option : given) {
    if (option.name == "o" || option.name == "oo") details.output = outputOf(option, job + ".out");
    if (option.name == "e" || option.name == "eo") details.error = outputOf(option, job + ".err");
  }
}

void forgetUnused(JobDetails& details, const Option& option) {
  std::erase_if(details.unusedOptions, [&](std::string_view noted) {
    return takeUntil(noted, ' ').substr(1) == option.name;
  });
}

void noteUnused(JobDetails& details, const Option& option) {
  const std::string text =
      fmt::format("-{}{}{}", option.name, option.value.empty() ? "" : " ", option.value);
  checkBound("-" + option.name, text.size(), bounds::kTextBytes);
  details.unusedOptions.push_back(text);
}

void addCopy(const Option& option, std::vector<FileCopy>& copies) {
  const FileCopy copy = parseFileCopy(option.value);
  if (std::ranges::find(copies, copy) == copies.end()) copies.push_back(copy);
  checkBound("-f", copies.size(), bounds::kListEntries, "entries");
}

// What happens before and after the command.
void applyToCourse(const Option& option, JobDetails& details) {
  const std::string& name = option.name;
  if (name == "w") {
    details.dependency = checkedValue(option, trim(option.value), bounds::kExpressionBytes);
    parseDependency(details.dependency);
  } else if (name == "ti") {
    details.killsOrphan = true;
  } else if (name == "E") {
    details.preExec = textOf(option);
  } else if (name == "Ep") {
    details.postExec = textOf(option);
  } else if (name == "L") {
    details.loginShell = loginShellOf(option);
  } else if (name == "Q") {
    details.requeue = parseRequeueRule(option.value);
  } else if (name == "u") {
    details.mail.address = mailAddressOf(option);
  } else if (name == "B") {
    details.mail.atStart = true;
  } else if (name == "N") {
    details.mail.atEnd = true;
  } else if (name == "Ne") {
    details.mail.ifExited = true;
  } else if (option.isHint) {
    forgetUnused(details, option);
    noteUnused(details, option);
  } else {
    throw Error(fmt::format("-{}: Option is for the command line only", name));
  }
}

void applyToDetails(const Option& option, JobDetails& details) {
  const std::string& name = option.name;
  if (name == "o" || name == "oo") {
    details.output = outputOf(option, "%J.out");
  } else if (name == "e" || name == "eo") {
    details.error = outputOf(option, "%J.err");
  } else if (name == "i") {
    details.input = textOf(option);
  } else if (name == "I" || name == "Ip" || name == "Is") {
    details.interaction = name == "I" ? Interaction::Streams : Interaction::Terminal;
  } else if (name == "cwd") {
    details.workDir = textOf(option);
  } else if (name == "f") {
    addCopy(option, details.copies);
  } else {
    applyToCourse(option, details);
  }
}

void addRequirement(const Option& option, Submit& request) {
  const std::string text = checkedValue(option, trim(option.value), bounds::kExpressionBytes);
  if (parseRequirement(text, {}).timed) {
    forgetUnused(request.details, option);
    noteUnused(request.details, {"R", "duration and decay (amounts are held for the whole run)"});
  }
  request.resources.requirements.push_back(text);
  checkRequirementBounds(request.resources.requirements);
  request.details.requestedResources =
      join(request.resources.requirements, " ").substr(0, bounds::kTextBytes);
}

// The gateway reads these texts with the units in force. Here they are only checked.
void applyToResources(const Option& option, Submit& request) {
  const std::string& name = option.name;
  ResourceOptions& resources = request.resources;
  if (name == "R") {
    addRequirement(option, request);
  } else if (name == "gpu") {
    resources.gpu = textOf(option);
    parseGpu(resources.gpu, {});
  } else if (name == "m") {
    resources.hosts = checkedValue(option, option.value, bounds::kExpressionBytes);
    parseHosts(resources.hosts);
  } else if (name == "M") {
    resources.memoryLimit = nameOf(option);
    parseMemoryLimit(resources.memoryLimit, {});
  } else if (name == "c") {
    resources.cpuLimit = parseCpuLimit(option.value);
  } else if (name == "x") {
    resources.exclusive = true;
  } else if (name == "app") {
    resources.application = nameOf(option);
  } else {
    applyToDetails(option, request.details);
  }
}

void applyToRequest(const Option& option, Submit& request) {
  const std::string& name = option.name;
  if (name == "q") {
    request.queues = queuesOf(option);
    request.queuesAreDefault = false;
  } else if (name == "J") {
    applyName(option, request);
  } else if (name == "g") {
    request.jobGroup = jobGroupOf(option);
  } else if (name == "n") {
    const TaskRange tasks = parseTasks(option.value);
    request.tasks = tasks.min;
    request.resources.maxTasks = tasks.max > tasks.min ? tasks.max : 0;
  } else if (name == "P") {
    request.project = nameOf(option);
  } else if (name == "G") {
    request.userGroup = nameOf(option);
  } else if (name == "W") {
    request.runLimit = parseRunLimit(option.value);
  } else if (name == "H") {
    request.hold = true;
  } else if (name == "r" || name == "rn") {
    request.rerun = name == "r" ? Rerun::Yes : Rerun::No;
  } else if (name == "U") {
    request.reservation = nameOf(option);
  } else if (name == "sp") {
    // Only the gateway knows whether it is in force.
    request.priority = option.value.substr(0, bounds::kNameBytes);
    applyToCourse(option, request.details);
  } else if (name == "clusters") {
    request.clusters = parseClusters(option.value);
  } else {
    applyToResources(option, request);
  }
}

}  // namespace

void ParsedSubmission::apply(std::span<const Option> options) {
  for (const Option& option : options) {
    if (option.name == "K") {
      waits = true;
    } else if (option.name == "env") {
      const std::vector<EnvironmentRule> rules = parseEnvironmentRules(option.value);
      environment.insert(environment.end(), rules.begin(), rules.end());
      checkBound("-env", environment.size(), kMaxEnvironmentRules, "entries");
    } else if (option.name == "a") {
      hooks = parseHookCalls(option.value);
    } else if (option.name == "b") {
      const TimePattern pattern = parseBeginTime(option.value);
      if (calendar == nullptr) throw Error("-b: Option cannot be used with this command");
      request.details.begin = calendar(pattern);
    } else {
      applyToRequest(option, request);
    }
    given.push_back(option);
  }
  nameOutputFiles(given, request.details);
  if (waits && isInteractive()) throw Error("-K: Option cannot be used with -I, -Ip or -Is");
}

void ParsedSubmission::withdraw(std::string_view option) {
  const auto isWithdrawn = [&](const Option& one) { return one.name == option; };
  if (std::erase_if(given, isWithdrawn) == 0) return;
  ParsedSubmission rest{.scriptFile = scriptFile, .calendar = calendar};
  rest.apply(given);
  rest.request.script = std::move(request.script);
  rest.request.details.command = std::move(request.details.command);
  // It was worked out when it was given, or set outright.
  if (option != "b") rest.request.details.begin = request.details.begin;
  *this = std::move(rest);
}

void ParsedSubmission::applyDirectives(std::string_view script) {
  refuseForeignScript(script);
  std::size_t options = 0;
  forEachDirective(script, [&](std::span<const std::string> words) {
    const Arguments arguments = parseArguments(kSubmitOptions, words);
    checkBound("The script", options += arguments.options.size(), kMaxScriptOptions, "options");
    if (!arguments.operands.empty()) {
      throw Error(fmt::format("{}: Not an option; put quotes round a value that has blanks",
                              excerpt(arguments.operands.front())));
    }
    apply(arguments.options);
  });
}

void ParsedSubmission::setCommand(std::string command) {
  if (trim(command).empty()) throw Error("No command is specified");
  checkBound("The command line", command.size(), bounds::kTextBytes);
  request.details.command = std::move(command);
}

void ParsedSubmission::setScript(std::string script, std::string_view shown) {
  checkBound("The script", script.size(), bounds::kScriptBytes);
  request.details.command = shown.substr(0, bounds::kTextBytes);
  request.script = std::move(script);
}

}  // namespace ferry::syntax
