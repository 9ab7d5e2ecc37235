// lsb.params as `bparams` shows it.
#pragma once

#include "gateway/config/config.h"

namespace ferry {

// The values in force, defaults included, in a form that the file would take.
SettingList describeParameters(const Config& config);

}  // namespace ferry
