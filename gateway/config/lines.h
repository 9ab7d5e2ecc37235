// The first step of reading LSF's syntax: from a file to its logical lines.
#pragma once

#include <string>
#include <vector>

#include "gateway/config/report.h"

namespace ferry::conf {

struct Line {
  std::string text;  // Trimmed, and never empty.
  Place place;       // Where it starts.
};

// Drops comments and blank lines, joins continued lines and follows `#INCLUDE`. A file that cannot
// be read or is past a bound gives an error and no lines.
std::vector<Line> readLines(const std::string& path, Report& report);

}  // namespace ferry::conf
