// Formats the output of `blimits`. Every text returned is safe to print.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "gateway/reports/field_listing.h"
#include "schema/client.h"

namespace ferry {

bool limitsForwarding(const LimitRow& row);

// Whether a row counts the jobs of a user, queue, project or cluster. `names` holds its name and
// then the groups that it belongs to.
bool covers(const Consumer& consumer, std::span<const std::string> names);

// One line of `blimits`: the counters of one limit for one set of consumers.
struct LimitLine {
  LimitRow first;                 // It has the name and the consumers.
  std::vector<Setting> counters;  // Each has the title of its column, and a text such as `3/8`.
};

// Returns the limits on forwarding if `forwarding` is set, and otherwise those on running here.
std::vector<LimitLine> limitLines(std::span<const LimitRow> rows, bool forwarding);

const FieldTable<LimitLine>& limitFields();

// Shows those lines. It is empty if there are none.
std::string limitTable(std::span<const LimitRow> rows, bool forwarding, bool header = true);

// Shows the limits as sections of lsb.resources, each under the file and line that it came from.
std::string limitSections(std::span<const LimitRow> rows);

}  // namespace ferry
