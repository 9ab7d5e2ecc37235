// The site's esub and epsub programs, run as the user before and after a submission.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gateway/config/loader.h"
#include "gateway/syntax/submit/assignments.h"
#include "gateway/syntax/submit/submission.h"

namespace ferry {

// Returns the value in lsf.conf, which a user's environment cannot override, or an empty text.
std::string siteSetting(const ClientConfig& config, std::string_view name);

// For one submission.
class Hooks {
 public:
  using Warn = std::function<void(const std::string& line)>;

  // `chosen` are those of -a. Throws syntax::Error for a bad LSB_ESUB_METHOD.
  Hooks(const ClientConfig& config, std::span<const syntax::HookCall> chosen, Warn warn);

  // Runs each esub, and applies its changes before the next. Throws if one rejects the job.
  void runBefore(syntax::ParsedSubmission& submission);

  // The user's variables that the rules of -env choose, with the esubs' changes on top.
  [[nodiscard]] std::string jobEnvironment(std::vector<syntax::EnvironmentRule> rules) const;

  [[nodiscard]] bool changedEnvironment() const { return !changed_.empty(); }

  // Runs each epsub. No job: the gateway refused it. A failure here is only a warning.
  void runAfter(const syntax::ParsedSubmission& submission,
                const std::optional<Submitted>& job) const;

 private:
  using Variables = std::map<std::string, std::string>;

  // Its path and arguments; empty if there is no such file.
  [[nodiscard]] std::vector<std::string> commandFor(const std::string& kind,
                                                    const syntax::HookCall& call) const;
  [[nodiscard]] std::vector<std::string> environmentWith(const Variables& further) const;
  [[nodiscard]] std::string parameterText(const syntax::ParsedSubmission& submission) const;
  void runEsub(const std::vector<std::string>& command, syntax::ParsedSubmission& submission);

  const ClientConfig& config_;
  Warn warn_;
  std::string folder_;
  std::vector<syntax::HookCall> calls_;  // The first has no name, and is the default program.
  std::size_t firstChosen_ = 0;
  Variables changed_;  // By the esubs.
};

}  // namespace ferry
