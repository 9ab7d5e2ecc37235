// Looks through the spool for attempts that the store does not know.
#pragma once

#include <optional>

#include "cluster_adapter/cluster_driver.h"

namespace ferry {

struct SurveyQuestion {
  std::string origin;
  std::function<std::optional<Account>(Uid)> accountOf;
  std::function<bool(const AttemptKey&)> isKnown;
};

struct Survey {
  // In the order of their keys, each with the account that owns its folder.
  std::vector<JobManifest> strays;
  std::vector<std::string> problems;  // What could not be looked at.
};

// Blocks, while a helper looks as each user in turn. Only the manifests of unknown attempts are
// read. One user gets a third of `settings.patience`, and all together four times that patience.
Survey surveySpool(const DriverSettings& settings, const SurveyQuestion& question);

}  // namespace ferry
