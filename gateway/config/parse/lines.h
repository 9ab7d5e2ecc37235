// The first step of reading LSF's syntax: from a file to its logical lines.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "gateway/config/parse/conditions.h"
#include "gateway/config/parse/report.h"

namespace ferry::conf {

struct Line {
  std::string text;                  // It is trimmed, and never empty.
  Place place;                       // A continued line has the place of its start.
  std::shared_ptr<const Week> when;  // It is set only under `#if`, and says when the line counts.
};

enum class Conditions : std::uint8_t { Refused, Allowed };

// Drops comments and blank lines, joins continued lines and follows `#INCLUDE`. A file that cannot
// be read or is past a bound gives an error and no lines.
std::vector<Line> readLines(const std::string& path, Report& report,
                            Conditions conditions = Conditions::Refused);

// Returns the file and all that it includes, at any depth and in any branch.
std::set<std::string> filesBehind(const std::string& path);

}  // namespace ferry::conf
