#include <fmt/core.h>

#include <algorithm>

#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

using syntax::Arguments;
using syntax::Error;

std::string fateText(const ConfigEdit& edit) {
  const auto count = [&](EditStatus fate) {
    return static_cast<std::size_t>(std::ranges::count(edit.keys, fate, &KeyEdit::fate));
  };
  if (count(EditStatus::InForce) > 0)
    return count(EditStatus::InForce) == edit.keys.size() ? "in force" : "partly in force";
  return count(EditStatus::Superseded) > 0 ? "file edited" : "spent";
}

int showHistory(const Arguments& arguments) {
  if (arguments.operands.size() > 1)
    throw Error(syntax::excerpt(arguments.operands[1]) + ": Unexpected argument");
  const auto passes = [&](const char* option, const std::string& value) {
    return !arguments.has(option) || arguments.value(option) == value;
  };
  const auto list = Session().client.describe<EditList>(Topic::Edits);
  std::vector<std::vector<std::string>> rows;
  for (const ConfigEdit& edit : list.edits) {
    const EditConfig& asked = edit.request;
    if (!passes("u", edit.user) || !passes("o", asked.name) || !passes("T", asked.kind) ||
        !passes("a", asked.action))
      continue;
    rows.push_back({std::to_string(edit.number), longTime(edit.time), edit.user, asked.action,
                    asked.kind + '=' + asked.name, fateText(edit),
                    orDash(asked.values) + (asked.comment.empty() ? "" : "  # " + asked.comment)});
  }
  const Table table{
      .columns = {{"CHANGE"}, {"TIME"}, {"USER"}, {"ACTION"}, {"OBJECT"}, {"STATE"}, {"VALUES"}},
      .delimiter = "  "};
  print(rows.empty() ? "No live change found.\n" : table.fitted(rows));
  return 0;
}

int runBconf(const Arguments& arguments) {
  const std::vector<std::string>& words = arguments.operands;
  if (words.empty()) throw Error("bconf needs create, update, delete, addmember, rmmember or hist");
  if (words.front() == "hist") return showHistory(arguments);
  if (words.size() < 2 || words[1].find('=') == std::string::npos)
    throw Error("Name the object after the action, as in: bconf update limit=L1 \"SLOTS=10\"");
  if (words.size() > 3) throw Error("Put the values in one quoted word, with ; between them");
  std::string_view name = words[1];
  const std::string kind = syntax::lowerCase(syntax::takeUntil(name, '='));
  const EditConfig request{.action = syntax::lowerCase(words.front()),
                           .kind = kind,
                           .name = std::string(name),
                           .values = words.size() == 3 ? words[2] : "",
                           .comment = arguments.value("c")};
  const auto outcome = Session().client.change<Reconfigured>(request);
  const std::string subject =
      fmt::format("bconf: Request for {} <{}>", syntax::excerpt(kind), syntax::excerpt(name));
  if (!outcome.applied)
    throw Error(fmt::format("{} rejected: {}", subject, syntax::join(outcome.problems, "; ")));
  for (const std::string& problem : outcome.problems) printError(problem);
  print(printable(subject) + " accepted\n");
  return 0;
}

}  // namespace

constexpr LsfCommand kBconf{
    .name = "bconf",
    .summary = "Change limits, groups, users and queues at once, with no file",
    .help = R"(Usage: bconf action type=name ["KEY=value;KEY=value"] [-c comment]
       bconf hist [-u user] [-T type] [-o name] [-a action]

For administrators. A change lasts until its key is edited in the file.
  type                  limit, usergroup, user or queue
  create, delete        a limit, a group or a user's row
  update                set keys; an empty value takes a key out
  addmember, rmmember   change a list, such as GROUP_MEMBER or USERS
  hist                  who changed what and when, and what is still in force

Example: bconf update limit=L1 "JOBS_PER_SCHED_CYCLE=10"
)",
    .options = {.supported = "c: u: T: o: a:", .hints = "f l w"},
    .run = runBconf};

}  // namespace ferry
