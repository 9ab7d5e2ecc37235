// The changes of `bconf`, laid over the files' records. Each remembers what the files said of its
// key, and gives way as soon as they say something else.
#pragma once

#include "gateway/config/readers/batch_text.h"

namespace ferry::conf {

using Edits = std::vector<ConfigEdit>;  // Oldest first.

void applyEdits(std::span<const ConfigEdit> edits, BatchRecords& records);

// Ends the changes whose keys the files have changed since, with a warning for each.
std::vector<Problem> supersedeEdits(const BatchText& text, Edits& edits);

// For valid files that make an error together with the changes: ends all changes of each record
// that is to blame, with a warning.
std::vector<Problem> dropMisfits(const std::shared_ptr<const BatchText>& text, Edits& edits);

// Appends the change, for which `edit` has the request, the user and the time, and returns the
// configuration with it. Throws BadValue with the cause, and then `edits` must be thrown away.
std::shared_ptr<const Config> addEdit(const Config& inForce, Edits& edits, ConfigEdit edit);

bool isInForce(const ConfigEdit& edit);

// `bconf change 3`.
Source sourceOf(const ConfigEdit& edit);

}  // namespace ferry::conf
