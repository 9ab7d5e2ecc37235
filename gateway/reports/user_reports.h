// Formats the output of `busers` and `bugroup`. Every text returned is safe to print.
#pragma once

#include <span>
#include <string>

#include "gateway/reports/field_listing.h"
#include "schema/status.h"

namespace ferry {

const FieldTable<UserStatus>& userFields();
std::string userTable(std::span<const UserStatus> users, TableStyle style);

// With `expanded`, the users of subgroups take the place of their names.
std::string groupTable(std::span<const GroupStatus> groups, bool expanded);
std::string groupDetails(std::span<const GroupStatus> groups, bool expanded);

}  // namespace ferry
