#include "gateway/commands/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "gateway/client/hooks.h"
#include "gateway/client/submit_request.h"
#include "gateway/reports/display.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/suggestion.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "platform/spawn.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// Returns the notice to print while the client retries, or an empty text. Some programs read both
// streams as one, and would misparse a notice above a table, or take a number in it for the job's
// id. So only a terminal gets the full message.
std::string waitNotice(const Failure& failure) {
  if (::isatty(STDERR_FILENO) != 0) return failure.message;
  return failure.kind == FailureKind::PendingLimit ? "Pending job threshold reached" : "";
}

std::function<void(const Failure&)> waitReporter() {
  return [last = std::string()](const Failure& failure) mutable {
    const std::string notice = waitNotice(failure);
    if (std::exchange(last, notice) != notice && !notice.empty())
      printError(notice + ". Retrying ...");
  };
}

// Only a terminal is shown the path, because a program could take digits in it for the job's id.
void warnOfUnshared(const std::string& folder) {
  printError(unsharedText(::isatty(STDERR_FILENO) != 0 ? '<' + folder + '>' : "the output folder"));
}

Client::Options commandOptions(const ClientConfig& config) {
  Client::Options options = Client::optionsFrom(config);
  options.waiting = waitReporter();
  options.unshared = warnOfUnshared;
  return options;
}

}  // namespace

void print(std::string_view text) { writeAll(STDOUT_FILENO, text); }

void printError(std::string_view line) {
  // If this fails there is nowhere left to say so.
  static_cast<void>(std::fputs((printable(line) + '\n').c_str(), stderr));
}

void offerSuggestion(const std::exception& error) {
  const auto* mistyped = dynamic_cast<const syntax::Mistyped*>(&error);
  if (mistyped != nullptr && !mistyped->meant().empty() && ::isatty(STDERR_FILENO) != 0)
    printError(fmt::format("Did you mean {}?", mistyped->meant()));
}

std::string queueMeant(Client& client, const RequestFailed& refusal) {
  if (refusal.failure().cause != FailureCause::NoSuchQueue || ::isatty(STDERR_FILENO) == 0)
    return "";
  std::vector<std::string> names;
  for (const QueueStatus& queue : client.queues().queues) names.push_back(queue.name);
  return syntax::closestName(refusal.failure().subject, names);
}

void becomeProgram(const std::string& name, std::span<const std::string> arguments) {
  std::vector<std::string> words{programDir() + '/' + name};
  words.insert(words.end(), arguments.begin(), arguments.end());
  ::execv(words.front().c_str(), nullTerminated(words).data());
  throwErrno(words.front());
}

Session::Session()
    : config(loadClientConfig(envDirFromEnvironment())), client(commandOptions(config)) {
  if (config.cluster.empty()) config.cluster = client.clusters().clusters.front().name;
}

std::vector<JobRef> Session::resolve(std::span<const std::string> words) const {
  return words.empty() ? std::vector<JobRef>() : scopeOf(config).resolveAll(words);
}

std::uint64_t Session::sizeUnit() const {
  // A value in the environment is ignored, because the gateway reads only the file.
  const std::string unit = siteSetting(config, "LSF_UNIT_FOR_LIMITS");
  constexpr double kMost = 0x1p63;  // A zettabyte would overflow the result.
  return static_cast<std::uint64_t>(
      std::min(syntax::parseUnit(unit).value_or(bounds::kMiB), kMost));
}

Client clientWithoutRetries(std::uint32_t protocolVersion) {
  Client::Options options = Client::optionsFrom(loadClientConfig(envDirFromEnvironment()));
  options.retries = 0;
  options.protocolVersion = protocolVersion;
  return Client(std::move(options));
}

JobFilter filterFrom(const syntax::Arguments& arguments) {
  for (const syntax::Option& option : arguments.options) {
    // An unset shell variable must not turn `bkill -J "$name" 0` into `bkill 0`.
    const bool selects = option.name == "app" || option.name == "m" || option.name == "u" ||
                         option.name == "q" || option.name == "J" || option.name == "P" ||
                         option.name == "g";
    if (selects && syntax::trim(option.value).empty()) {
      throw syntax::Error(fmt::format("-{}: Option's argument is empty", option.name));
    }
  }
  return {.users = syntax::splitWords(arguments.value("u")),
          .queue = arguments.value("q"),
          .name = arguments.value("J"),
          .project = arguments.value("P"),
          .jobGroup = arguments.value("g")};
}

}  // namespace ferry
