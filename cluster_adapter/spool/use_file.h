// The file `use` of an attempt's folder, in which the runner keeps what the job uses now. It is
// overwritten in place and never synced, which costs a shared file system one small write.
#pragma once

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// Throws std::system_error.
void writeUse(const AttemptFolder& folder, const LiveUse& use);

// Nothing if there is no such file, or it is damaged, unreadable or being written just now.
std::optional<LiveUse> readUse(const AttemptFolder& folder);

}  // namespace ferry
