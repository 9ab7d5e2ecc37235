// Checks the typed values that a client or a peer has sent, which no parser here has seen.
#pragma once

#include <span>

#include "schema/client.h"

namespace ferry {

bool areSoundIndexes(std::span<const IndexRange> ranges);

// Throws syntax::Error if a submission's resource options, priority, APS value or dependency are
// malformed or past a bound. resolveSelect() checks the structure of a `select`.
void checkStatedValuesAreSound(const Submit& submit);

// Throws syntax::Error if the job's requirement, limits or file copies hold values that resolving a
// valid submission could not have produced.
void checkResourcesAreSound(const JobClass& jobClass, const JobDetails& details);

}  // namespace ferry
