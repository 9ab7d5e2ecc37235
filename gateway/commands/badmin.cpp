#include <fmt/core.h>

#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/commands/setup.h"
#include "gateway/commands/shown_settings.h"
#include "gateway/commands/site_reports.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"

namespace ferry {
namespace {

constexpr std::string_view kChecking = "Checking configuration files ...\n\n";

int checkFiles() {
  print(kChecking);
  const LoadedConfig loaded = checkConfig(envDirFromEnvironment());
  for (const Problem& problem : loaded.problems) complain(toString(problem));
  if (!loaded.config) throw std::runtime_error("There are fatal errors");
  print("No errors found.\n");
  return 0;
}

int reconfigure() {
  Session session;
  const Reconfigured result = session.client.reconfigure();
  print(kChecking);
  for (const std::string& problem : result.problems) complain(problem);
  if (!result.applied) {
    throw std::runtime_error("There are fatal errors. The configuration in force is kept");
  }
  print("No errors found.\n\nReconfiguration initiated\n");
  return 0;
}

int showSettings() {
  Session session;
  print(settingsReport(shownSettings(session), wallNow()));
  return 0;
}

int runBadmin(const syntax::Arguments& arguments) {
  const std::string action = syntax::join(arguments.operands, " ");
  if (action == "ckconfig") return checkFiles();
  if (action == "reconfig") return reconfigure();
  if (action == "showconf mbd" || action == "showconf") return showSettings();
  if (action.empty()) throw syntax::Error("badmin needs ckconfig, reconfig or showconf mbd");
  throw syntax::Error(
      fmt::format("{}: Not supported by Ferry; badmin has ckconfig, reconfig and showconf mbd",
                  syntax::excerpt(action)));
}

}  // namespace

constexpr LsfCommand kBadmin{.name = "badmin",
                             .summary = "Check the configuration, put it in force, or show it",
                             .help = R"(Usage: badmin ckconfig | reconfig | showconf mbd

  ckconfig        report every problem in the files; needs no running gateway
  reconfig        make the gateway read them again; disturbs no job; for administrators
  showconf mbd    the units and resource defaults in force

Example: badmin reconfig
)",
                             .options = {.hints = "v f"},
                             .run = runBadmin};

}  // namespace ferry
