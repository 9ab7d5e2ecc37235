#include "gateway/daemon/reloader.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/config/name_service.h"
#include "gateway/daemon/accounts.h"

namespace ferry {
namespace {

std::vector<Problem> needsRestart(const Config& running, const Config& read) {
  std::vector<Problem> problems;
  const auto check = [&](std::string_view what, bool same) {
    if (same) return;
    problems.push_back({true, read.envDir + "/ferry.conf",
                        fmt::format("a change to {} needs a restart of ferryd", what)});
  };
  check("CLUSTER", running.cluster == read.cluster);
  check("LISTEN", running.listen == read.listen);
  check("STATE_DIR", running.stateDir == read.stateDir);
  check("SPOOL_DIR", running.spoolDir == read.spoolDir);
  check("ADAPTER", running.adapter == read.adapter);
  check("the gateway's key", running.publicKey == read.publicKey);
  return problems;
}

void append(std::vector<std::string>& lines, const std::vector<Problem>& problems) {
  for (const Problem& problem : problems) lines.push_back(toString(problem));
}

}  // namespace

struct Reloader::Findings {
  std::shared_ptr<const Config> config;
  GroupAnswers groups;
  std::vector<AccountAnswer> accounts;
  std::vector<std::string> problems;
};

Reloader::Reloader(EventLoop& loop, const Log& log, ClockedCore& core,
                   std::shared_ptr<const Config> config, std::function<void(const Config&)> changed)
    : loop_(loop),
      log_(log),
      core_(core),
      config_(std::move(config)),
      changed_(std::move(changed)) {
  apply(lookUp(config_, core_->usersWithJobs()));
}

Reloader::Findings Reloader::lookUp(std::shared_ptr<const Config> config,
                                    const std::vector<std::string>& users) {
  GroupLookups lookups = lookUpGroups(*config);
  Findings findings{
      std::move(config),
      {std::move(lookups.groups), std::move(lookups.users), std::move(lookups.missing)}};
  append(findings.problems, lookups.problems);
  for (const std::string& user : users) findings.accounts.push_back(askNameService(user));
  return findings;
}

void Reloader::apply(const Findings& findings) {
  for (const std::string& problem : findings.problems) {
    if (std::ranges::find(loggedProblems_, problem) == loggedProblems_.end()) log_.warn(problem);
  }
  loggedProblems_ = findings.problems;
  for (const AccountAnswer& account : findings.accounts) core_->accountLookedUp(account);
  core_->reconfigure(findings.config, findings.groups);
  if (std::exchange(config_, findings.config) != findings.config) changed_(*config_);
  timer_.start(config_->groupUpdateInterval, [this] { refresh(); });
}

void Reloader::refreshSoon() {
  timer_.start({}, [this] { refresh(); });
}

void Reloader::refresh() {
  worker_.run([this, config = config_, users = core_->usersWithJobs()] {
    loop_.post([this, findings = lookUp(config, users)] {
      if (findings.config == config_) apply(findings);
    });
  });
}

void Reloader::reload(std::function<void(Reconfigured)> done) {
  worker_.run([this, running = config_, users = core_->usersWithJobs(), done = std::move(done)] {
    const LoadedConfig loaded = loadConfig(running->envDir, KeyUse::WithSecret);
    const std::vector<Problem> fixed =
        loaded.config ? needsRestart(*running, *loaded.config) : std::vector<Problem>{};
    Reconfigured outcome{.applied = loaded.config && fixed.empty()};
    append(outcome.problems, loaded.problems);
    append(outcome.problems, fixed);
    Findings findings = outcome.applied ? lookUp(loaded.config, users) : Findings{};
    loop_.post([this, done, outcome, findings = std::move(findings)]() mutable {
      for (const std::string& problem : outcome.problems) log_.warn(problem);
      if (outcome.applied) apply(findings);
      log_.inform(outcome.applied ? "reconfigured"
                                  : "the configuration has errors, so the one in force stays");
      outcome.problems.insert(outcome.problems.end(), findings.problems.begin(),
                              findings.problems.end());
      done(std::move(outcome));
    });
  });
}

}  // namespace ferry
