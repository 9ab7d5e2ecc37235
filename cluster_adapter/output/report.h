// LSF's job report, which surrounds the output in a job's -o file.
#pragma once

#include <string>
#include <string_view>

#include "schema/bounds.h"
#include "schema/orders.h"

namespace ferry {

inline constexpr std::size_t kQuotedScriptBytes = 64 * bounds::kKiB;

// `12`, or `12[3]` for an array element.
std::string batchJobId(const AttemptKey& key);

// As in LSF, an element goes by its whole array's name, such as `align[1-9]`.
std::string reportedName(const EndedRun& job);

// The absolute path of -o or -e.
std::string fileAtOrigin(const EndedRun& job, const OutputFile& file);

// The lines on where and when the job was submitted and started.
std::string reportOfStart(const EndedRun& job);

// The part of the report that precedes the output. It quotes `script`, or the job's command if that
// is empty. The same facts always give the same text, so a delivery that was cut short can be
// recognised.
std::string reportHead(const EndedRun& job, std::string_view script);
// The same without its `Sender` and `Subject`.
std::string reportBody(const EndedRun& job, std::string_view script);

// In place of reportHead(), for a file that had the output while the job ran.
std::string reportAfterOutput(const EndedRun& job, std::string_view script);

// What follows the output when standard error went to a file of its own.
std::string reportTail(std::string_view errorFile);

// Lines for the very end, about the files of -f that did not come back. Empty if there are none.
std::string reportOfCopies(const EndedRun& job);

}  // namespace ferry
