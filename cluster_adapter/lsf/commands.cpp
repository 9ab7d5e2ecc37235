#include "cluster_adapter/lsf/commands.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "cluster_adapter/queueing/backend_variables.h"
#include "cluster_adapter/text.h"
#include "platform/text.h"

namespace ferry::lsf {
namespace {

bool isDenied(const CommandOutcome& outcome) {
  return outcome.exitCode && !outcome.succeeded() && mentions(outcome.err, {"permission denied"});
}

// Reads `NAME:PASSWORD:UID:GID:COMMENT:HOME:SHELL`.
std::optional<Account> accountInPasswdLine(std::string_view line) {
  enum Field { Name, Password, UserId, GroupId, Comment, Home, Count };
  std::vector<std::string_view> fields;
  for (std::size_t end = line.find(':'); end != std::string_view::npos; end = line.find(':')) {
    fields.push_back(line.substr(0, end));
    line.remove_prefix(end + 1);
  }
  if (fields.size() < Count) return std::nullopt;
  const auto uid = wholeNumber<std::uint32_t>(fields[UserId]);
  const auto gid = wholeNumber<std::uint32_t>(fields[GroupId]);
  if (!uid || !gid) return std::nullopt;
  return Account{std::string(fields[Name]), {*uid}, {*gid}, {Gid{*gid}}, std::string(fields[Home])};
}

}  // namespace

void Commands::configure(const DriverSettings& settings) {
  settings_ = settings;
  gateways_.configure(settings);
  users_.configure(settings);
  installation_ = findInstallation(settings);
  inPlaceOfRoot_.reset();
}

void Commands::seekIfMissing() {
  if (!installation_.problem.empty()) installation_ = findInstallation(settings_);
}

void Commands::runAs(const Account& account, Words words, CommandPool::Done done,
                     std::string input) {
  start(users_, account, std::move(words), std::move(done), std::move(input));
}

void Commands::run(Words words, CommandPool::Done done) {
  if (inPlaceOfRoot_ || ::geteuid() != 0)
    return start(gateways_, inPlaceOfRoot_.value_or(Account{}), std::move(words), std::move(done));
  if (!settings_.user.empty())
    return adoptAndRun(settings_.user, std::move(words), std::move(done));
  start(gateways_, {}, words, [this, words, done = std::move(done)](CommandOutcome outcome) {
    if (!isDenied(outcome)) return done(std::move(outcome));
    // LSF's primary administrator owns its configuration files.
    if (installation_.owner)
      return adoptAndRun(std::to_string(installation_.owner->value), words, done);
    outcome.err = outcome.complaint() + "; set BACKEND_USER to an administrator of LSF";
    done(std::move(outcome));
  });
}

// The lookup is a command too, so a name service that hangs is timed out and holds up nothing else.
void Commands::adoptAndRun(const std::string& user, Words words, CommandPool::Done done) {
  CommandCall lookup{.words = {"getent", "passwd", "--", user},
                     .environment = {"PATH=/usr/bin:/bin"}};
  gateways_.run(
      std::move(lookup), "",
      [this, user, words = std::move(words), done = std::move(done)](const CommandOutcome& found) {
        const auto account = found.succeeded() ? accountInPasswdLine(found.out) : std::nullopt;
        if (!account) {
          return done({.program = words.front(),
                       .err = fmt::format("the account {} was not found ({}); set BACKEND_USER to "
                                          "an administrator of LSF",
                                          user, found.complaint())});
        }
        // The configuration may have changed during the lookup.
        if (settings_.user.empty() || settings_.user == user) inPlaceOfRoot_ = account;
        start(gateways_, *account, words, done);
      });
}

void Commands::start(CommandPool& pool, const Account& account, Words words, CommandPool::Done done,
                     std::string input) {
  if (!installation_.problem.empty()) {
    return loop_.post([done = std::move(done),
                       outcome = CommandOutcome{.program = words.front(),
                                                .err = installation_.problem}] { done(outcome); });
  }
  words.front().insert(0, installation_.binDir + '/');
  CommandCall call{account, std::move(words), installation_.environment};
  if (!account.name.empty()) {
    call.environment.insert(call.environment.end(), {"HOME=" + account.home, "USER=" + account.name,
                                                     "LOGNAME=" + account.name});
  }
  copyGivenVariables(call.environment);
  pool.run(std::move(call), std::move(input), std::move(done));
}

std::string Commands::problemOf(const CommandOutcome& outcome) const {
  if (!installation_.problem.empty()) return installation_.problem;
  if (outcome.succeeded()) {
    return fmt::format("{}: {}", outcome.program,
                       outcome.out.empty() ? "it printed nothing" : "its output is not understood");
  }
  if (installation_.unit) return outcome.complaint();
  return fmt::format("{}; {}", outcome.complaint(), kNameTheConfiguration);
}

}  // namespace ferry::lsf
