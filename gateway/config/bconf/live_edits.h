// Applies the changes of `bconf` on top of the files' records. Each change remembers what the files
// said of its key, and is superseded as soon as they say something else.
#pragma once

#include "gateway/config/readers/batch_text.h"

namespace ferry::conf {

using Edits = std::vector<ConfigEdit>;  // The oldest comes first.

void applyEdits(std::span<const ConfigEdit> edits, BatchRecords& records);

// Ends each change whose key has since been edited in the files, and returns a warning for each.
std::vector<Problem> supersedeEdits(const BatchText& text, Edits& edits);

// Call this if the files are valid alone, but not with the changes. It ends all changes of each
// record that is to blame, and returns a warning for each.
std::vector<Problem> dropMisfits(const std::shared_ptr<const BatchText>& text, Edits& edits);

// Appends the change, and returns the configuration that includes it. `edit` must have the request,
// the user and the time. If it throws BadValue, `edits` must be discarded.
std::shared_ptr<const Config> addEdit(const Config& inForce, Edits& edits, ConfigEdit edit);

bool isInForce(const ConfigEdit& edit);

// Returns a text such as `bconf change 3`.
Source sourceOf(const ConfigEdit& edit);

}  // namespace ferry::conf
