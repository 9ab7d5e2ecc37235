#include "gateway/commands/site/shown_settings.h"

namespace ferry {

std::vector<Setting> shownSettings(Session& session) {
  const ClientConfig& config = session.config;
  std::vector<Setting> settings = session.client.settings().settings;
  // Snakemake's plugin needs an LSB_SHAREDIR, also on a host that has no gateway.
  settings.insert(settings.end(),
                  {{"LSB_SHAREDIR", config.stateDir.empty() ? config.envDir : config.stateDir},
                   {"LSF_CONFDIR", config.envDir},
                   {"LSF_ENVDIR", config.envDir}});
  return settings;
}

}  // namespace ferry
