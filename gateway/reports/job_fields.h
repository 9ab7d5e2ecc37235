// Defines the fields that `bjobs -o` can show.
#pragma once

#include <string>
#include <string_view>

#include "gateway/reports/display.h"
#include "schema/job_view.h"
#include "schema/logic/requirement_text.h"

namespace ferry {

struct FieldInput {
  const JobView& job;
  WallTime now;
  char unit = 0;     // For sizes; see memorySize.
  bool hms = false;  // Durations as hh:mm:ss.
  TextStyle requirementStyle;
};

// What must be requested from the gateway, beyond a plain listing, to fill in a field.
enum class FieldNeeds : std::uint8_t { Nothing, Details, Verdicts };

struct JobField {
  std::string_view names;  // The name and then its aliases, with blanks between.
  std::size_t width = 0;
  std::string (*value)(const FieldInput&) = nullptr;  // Empty if the job has none.
  FieldNeeds needs = FieldNeeds::Nothing;
  Overflow overflow = Overflow::KeepHead;

  [[nodiscard]] std::string title() const;
};

// Finds a field by its name or an alias, ignoring letter case. Throws syntax::Error.
const JobField& findJobField(std::string_view name);

}  // namespace ferry
