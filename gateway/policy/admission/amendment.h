// Finds what a job was submitted with, and applies the changes of `bmod` to that.
#pragma once

#include <optional>

#include "gateway/config/config.h"
#include "schema/client.h"
#include "schema/records.h"

namespace ferry {

// The request that a job came from, with its details. Nothing if it was not kept or cannot be read.
std::optional<Submit> askedIn(const StoredSubmission& stored);

// Copies the value of each option that the request names into the submission.
void amend(Submit& submit, const ModifyJob& request);

// Works out the request that would have given an array's element its `spec`, from `asked`, which
// gave the array its spec `source`. This is needed because a change to one element is stored only
// in that element's spec.
Submit askedBy(const Config& config, const JobSpec& spec, Submit asked, const JobSpec& source);

}  // namespace ferry
