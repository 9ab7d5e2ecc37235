// Resource requirements: the text of `bsub -R` and of RES_REQ. docs/reference/resources.md
// describes it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "gateway/syntax/resources/dialect.h"
#include "schema/stated_resources.h"

namespace ferry::syntax {

// Throws Error, which points at the place. The dialect only decides whether the text is valid; the
// result is the same for every dialect.
StatedRequirement parseRequirement(std::string_view text, const Dialect& dialect);

// These apply the dialect. They throw Error for a figure past its bound, and for terms that make no
// valid expression. An amount may come out as zero, and its method as Unset.
std::vector<SelectStep> resolveSelect(std::span<const SelectTerm> terms, const Dialect& dialect);
std::vector<Usage> resolveUsage(std::span<const StatedUsage> stated, const Dialect& dialect);

}  // namespace ferry::syntax
