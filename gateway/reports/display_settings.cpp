#include "gateway/reports/display_settings.h"

#include <algorithm>
#include <string>

#include "gateway/syntax/words.h"

namespace ferry {

DisplaySettings displaySettingsOf(const ClientConfig& config, std::uint64_t unitBytes) {
  constexpr std::size_t kWidestJobId = 10;
  const std::string shortList = syntax::upperCase(config.setting("LSB_SHORT_HOSTLIST"));
  const std::size_t idWidth =
      syntax::parseNumber(config.setting("LSB_JOBID_DISP_LENGTH"), kWidestJobId).value_or(0);
  return {.requirementStyle = {unitBytes},
          .withYear = config.enabled("LSB_DISPLAY_YEAR"),
          .hostForm = shortList == "0" || shortList == "N" ? HostForm::Repeated : HostForm::Counted,
          .jobIdWidth = std::max(idWidth, kUsualJobIdWidth)};
}

}  // namespace ferry
