// Finds what a job was submitted with, and applies the changes of `bmod` to that.
#pragma once

#include <optional>

#include "gateway/config/config.h"
#include "schema/client.h"
#include "schema/records.h"

namespace ferry {

// The request that a job came from, with its details. Nothing if it was not kept or cannot be read.
std::optional<Submit> askedIn(const StoredSubmission& stored);

// Gives the submission the request's value of each option that it names.
void amend(Submit& submit, const ModifyJob& request);

// The request that would give an element its `spec`, where `asked` gave the array `source`. This is
// needed because changes to one element are stored only in that element's spec.
Submit askedBy(const Config& config, const JobSpec& spec, Submit asked, const JobSpec& source);

}  // namespace ferry
