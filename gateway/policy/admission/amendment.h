// What each option of `bmod` does to a submission.
#pragma once

#include <optional>
#include <string_view>

#include "gateway/config/config.h"
#include "schema/client.h"

namespace ferry {

// How far an option reaches, which decides who may change it, and when.
enum class ModifyScope : std::uint8_t {
  Element,  // It can be read back from the job class, so each element may have its own.
  Job,      // An array has one for all elements that wait.
  Run,      // It says what runs or is written as the job's user. An array has one for all elements.
};

// Nothing for an option that cannot be changed.
std::optional<ModifyScope> swayOf(std::string_view option);

// With -J: false if the values hold only an array's limit.
bool changesName(const Submit& values);

// Gives the submission the request's value of each option that it names.
void amend(Submit& submit, const ModifyJob& request);

// What would be submitted to get `spec`, given that `asked` led to `source`. An element's own
// changes are stored only in its spec. `source` has no job class if there is none.
Submit askedBy(const Config& config, const JobSpec& spec, Submit asked, const JobSpec& source);

}  // namespace ferry
