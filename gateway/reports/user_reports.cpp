#include "gateway/reports/user_reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "gateway/reports/display.h"
#include "gateway/reports/tally_fields.h"
#include "gateway/syntax/words.h"
#include "platform/text.h"

namespace ferry {
namespace {

using OfUser = TallyFields<UserStatus>;

constexpr auto kUserFields = std::to_array<Field<UserStatus>>({
    {"USER USER/GROUP", 17, [](const UserStatus& user) { return user.name; }},
    {"JL/P JL_P", 6},
    {"MAX", 6, &OfUser::cap<&UserStatus::maxSlots>},
    {"NSTART", 6,
     [](const UserStatus& user) {
       return std::to_string(user.tally.running + user.tally.suspended);
     }},
    {"PEND", 6, OfUser::pending},
    {"RUN", 6, OfUser::running},
    {"SSUSP", 6, OfUser::suspendedBySystem},
    {"USUSP", 6, OfUser::suspendedByUser},
    {"RSV", 6, OfUser::reserved},
    {"NJOBS", 6, OfUser::all},
    {"PJOBS", 6, OfUser::pendingJobs},
    {"MPEND", 6, &OfUser::cap<&UserStatus::maxPendingSlots>},
    {"MPJOBS", 6, &OfUser::cap<&UserStatus::maxPendingJobs>},
    {"PRIORITY PRIO", 8, [](const UserStatus& user) { return std::to_string(user.priority); }},
    {"NGPUS NGPUS_ALLOC", 6},
    {"NGPUS_SHARED NGPUS_SHARED_ALLOC", 12},
    {"NGPUS_EXCL NGPUS_EXCL_ALLOC", 10},
    {"NGPUS_SHARED_JEXCL NGPUS_SHARED_JEXCL_ALLOC", 18},
});

std::string membersText(const GroupStatus& group, bool expanded) {
  return orDash(syntax::join(expanded ? group.users : group.members, " "));
}

}  // namespace

const FieldTable<UserStatus>& userFields() {
  static constexpr FieldTable<UserStatus> kTable{"busers", "USERS", kUserFields};
  return kTable;
}

std::string userTable(std::span<const UserStatus> users, TableStyle style) {
  Table layout = style.table({{"USER/GROUP", 17}});
  layout.addNumberColumns({"JL/P", "MAX", "NJOBS", "PEND", "RUN", "SSUSP", "USUSP", "RSV"}, 6);
  if (style.wide) layout.addNumberColumns({"MPEND", "PJOBS", "MPJOBS"}, 6);
  // The column appears only if some user has a priority, so that elsewhere scripts see the columns
  // that they know.
  if (std::ranges::any_of(users, &UserStatus::priority))
    layout.columns.push_back(numberColumn("PRIORITY", 8));
  return FixedTable(userFields(), layout).text(users);
}

std::string groupTable(std::span<const GroupStatus> groups, bool expanded) {
  const bool ranked = std::ranges::any_of(groups, &GroupStatus::priority);
  Table table{{{"GROUP_NAME", 13}, {"USERS", 25}, {"GROUP_ADMIN", ranked ? 15U : 0U}}};
  if (ranked) table.columns.push_back(numberColumn("PRIORITY", 8));
  std::string text = table.header();
  for (const GroupStatus& group : groups) {
    std::vector<std::string> cells{group.name, membersText(group, expanded),
                                   fmt::format("( {} )", orDash(group.admins))};
    if (ranked) cells.push_back(std::to_string(group.priority));
    text += table.row(cells);
  }
  return text;
}

std::string groupDetails(std::span<const GroupStatus> groups, bool expanded) {
  const auto line = [](std::string_view label, const std::string& value) {
    return value.empty() ? "" : fmt::format("{:<12} {}\n", label, printable(value));
  };
  std::vector<std::string> paragraphs;
  for (const GroupStatus& group : groups) {
    paragraphs.push_back(
        line("GROUP_NAME:", group.name) + line("USERS:", membersText(group, expanded)) +
        line("GROUP_ADMIN:", group.admins) + line("SHARES:", group.shares) +
        line("PRIORITY:", group.priority == 0 ? "" : std::to_string(group.priority)));
  }
  return syntax::join(paragraphs, "\n");
}

}  // namespace ferry
