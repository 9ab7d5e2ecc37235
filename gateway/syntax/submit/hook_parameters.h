// Converts a submission to and from the LSB_SUB_* variables that esub and epsub use.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "gateway/syntax/resources/dialect.h"
#include "gateway/syntax/submit/assignments.h"
#include "gateway/syntax/submit/submission.h"

namespace ferry::syntax {

// What LSB_SUB_PARM_FILE holds.
std::vector<Assignment> hookParameters(const ParsedSubmission& submission, const Dialect& dialect);

// Applies what LSB_SUB_MODIFY_FILE holds, and returns the names that it has no use for. Throws
// Error for a value that the option would refuse.
std::vector<std::string> applyHookChanges(std::span<const Assignment> changes,
                                          ParsedSubmission& submission);

}  // namespace ferry::syntax
