#include <fmt/core.h>

#include <span>

#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/operands.h"
#include "gateway/commands/session.h"
#include "gateway/reports/display.h"

namespace ferry {
namespace {

using Cells = std::vector<std::string>;

std::vector<Column> tallyColumns() {
  return {numberColumn("NJOBS", 8), numberColumn("PEND", 8), numberColumn("RUN", 8),
          numberColumn("SUSP", 8)};
}

// As in LSF, a held job counts as pending.
Cells tallyCells(const Tally& tally) {
  return {std::to_string(tally.total()), std::to_string(tally.pending + tally.held),
          std::to_string(tally.running), std::to_string(tally.suspended)};
}

std::string applicationTable(std::span<const ApplicationStatus> applications, bool wide) {
  Table table{tallyColumns(), wide};
  table.columns.insert(table.columns.begin(), {"APPLICATION_NAME", 20, Overflow::KeepHead});
  std::string text = table.header();
  for (const ApplicationStatus& application : applications) {
    Cells cells = tallyCells(application.tally);
    cells.insert(cells.begin(), application.name);
    text += table.row(cells);
  }
  return text;
}

std::string applicationParagraph(const ApplicationStatus& application) {
  const Table table{tallyColumns()};
  std::string text =
      fmt::format("\nAPPLICATION NAME: {}\n -- {}\n\nSTATISTICS:\n{}{}\nPARAMETERS:\n",
                  printable(application.name),
                  application.description.empty() ? "No description provided."
                                                  : printable(application.description),
                  table.header(), table.row(tallyCells(application.tally)));
  for (const auto& [name, value] : application.settings) {
    text += fmt::format("{}: {}\n", printable(name), printable(value));
  }
  return text;
}

int runBapp(const syntax::Arguments& arguments) {
  const auto applications =
      named(Session().client.describe<ApplicationList>(Topic::Applications).applications,
            arguments.operands, "No such application profile");
  if (applications.empty()) {
    printError("No application profiles found.");
  } else if (arguments.has("l")) {
    print(paragraphsOf(applications, applicationParagraph));
  } else {
    print(applicationTable(applications, arguments.has("w")));
  }
  return 0;
}

}  // namespace

constexpr LsfCommand kBapp{
    .name = "bapp",
    .summary = "List application profiles, and the slots that their jobs use",
    .help = R"(Usage: bapp [-w | -l] [application ...]

  -w    cut nothing short
  -l    each profile's description, requirements and limits too

Example: bapp -l solver
)",
    .options = {.supported = "w l", .refused = "alloc json o:"},
    .run = runBapp};

}  // namespace ferry
