// LSF's keys that change what a job does, and that Ferry does not honour. A job must not run as if
// they were not there.
#pragma once

#include <string>
#include <string_view>

#include "gateway/config/parse/fields.h"

namespace ferry::conf {

bool changesJobs(std::string_view key);

// Reads every such key of a queue or an application, with a warning for each that is in effect.
// Returns the reason to refuse its jobs, or an empty text.
std::string readUnhonouredKeys(Fields& fields);
// Does the same for lsb.params, whose keys apply to every job.
std::string readUnhonouredParams(Fields& fields);

// Whether the value, such as `N` or `none`, leaves a key's feature off.
bool turnsNothingOn(std::string_view value);

}  // namespace ferry::conf
