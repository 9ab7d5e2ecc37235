// What a submission takes from the settings and from the process that makes it.
#pragma once

#include "gateway/client/hooks.h"

namespace ferry {

// Fills in the queue and the project from the settings, where no option names them.
void applyDefaults(Submit& request, const ClientConfig& config);

// Adds the environment, the host, the folder and the umask.
Submit requestFor(const syntax::Submission& submission, const Hooks& hooks);

}  // namespace ferry
