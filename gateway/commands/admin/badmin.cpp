// badmin and lsadmin.
#include <fmt/core.h>

#include <array>

#include "gateway/commands/admin/setup.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/reports/display.h"
#include "gateway/reports/site_reports.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"

namespace ferry {
namespace {

constexpr std::string_view kChecking = "Checking configuration files ...\n\n";

int checkFiles() {
  print(kChecking);
  const LoadedConfig loaded = checkConfig(envDirFromEnvironment());
  for (const Problem& problem : loaded.problems) printError(toString(problem));
  if (!loaded.config) throw std::runtime_error("There are fatal errors");
  print("No errors found.\n");
  return 0;
}

int reconfigure() {
  Session session;
  const auto result = session.client.ask<Reconfigured>(Reconfigure{});
  print(kChecking);
  for (const std::string& problem : result.problems) printError(problem);
  if (!result.applied) {
    throw std::runtime_error("There are fatal errors. The configuration in force is kept");
  }
  print("No errors found.\n\nReconfiguration initiated\n");
  return 0;
}

// Lists the gateway's units and resource defaults, and the folders that workflow tools look in.
// `daemon` is LSF's name for the daemon whose settings were asked for.
int showSettings(std::string_view daemon) {
  Session session;
  const ClientConfig& config = session.config;
  std::vector<Setting> settings = session.client.describe<SettingList>(Topic::Settings).settings;
  // Snakemake's plugin needs an LSB_SHAREDIR, also on a host that has no gateway.
  settings.insert(settings.end(),
                  {{"LSB_SHAREDIR", config.stateDir.empty() ? config.envDir : config.stateDir},
                   {"LSF_CONFDIR", config.envDir},
                   {"LSF_ENVDIR", config.envDir}});
  print(settingsReport(std::move(settings), wallNow(), daemon));
  return 0;
}

struct QueueVerb {
  std::string_view name;
  QueueAction action;
  std::string_view participle;
};

constexpr auto kQueueVerbs =
    std::to_array<QueueVerb>({{"qopen", QueueAction::Open, "opened"},
                              {"qclose", QueueAction::Close, "closed"},
                              {"qact", QueueAction::Activate, "activated"},
                              {"qinact", QueueAction::Inactivate, "inactivated"}});

// As in LSF, a command that names no queue means the default queues.
std::vector<std::string> queuesNamed(Client& client, std::vector<std::string> names) {
  const bool all = std::erase(names, "all") > 0;
  if (all && !names.empty()) throw syntax::Error("all cannot be used with other queues");
  if (!names.empty()) return names;
  const QueueList list = client.queues();
  for (const QueueStatus& queue : list.queues) {
    if (all || queue.isDefault) names.push_back(queue.name);
  }
  return names;
}

int controlQueues(const QueueVerb& verb, const syntax::Arguments& arguments) {
  Session session;
  const ControlQueues request{
      queuesNamed(session.client, {arguments.operands.begin() + 1, arguments.operands.end()}),
      verb.action, arguments.value("C")};
  const std::vector<ControlOutcome> outcomes = session.client.controlQueues(request);
  int exitCode = 0;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i] == ControlOutcome::Accepted) {
      print(fmt::format("Queue <{}> is {}\n", printable(request.queues[i]), verb.participle));
    } else {
      printError(syntax::excerpt(request.queues[i]) + ": No such queue");
      exitCode = kFailed;
    }
  }
  return exitCode;
}

int runLsadmin(const syntax::Arguments& arguments) {
  const std::string action = syntax::join(arguments.operands, " ");
  if (action.empty()) throw syntax::Error("lsadmin needs showconf lim");
  if (action != "showconf" && action != "showconf lim" && action != "showconf lim all") {
    throw syntax::Error(fmt::format("{}: Not supported by Ferry; lsadmin has only showconf lim",
                                    syntax::excerpt(action)));
  }
  return showSettings("LIM");
}

int runBadmin(const syntax::Arguments& arguments) {
  for (const QueueVerb& verb : kQueueVerbs) {
    if (!arguments.operands.empty() && arguments.operands.front() == verb.name)
      return controlQueues(verb, arguments);
  }
  if (arguments.has("C")) throw syntax::Error("-C is for qopen, qclose, qact and qinact");
  const std::string action = syntax::join(arguments.operands, " ");
  if (action == "ckconfig") return checkFiles();
  if (action == "reconfig") return reconfigure();
  if (action == "showconf" || action == "showconf mbd" || action == "showconf mbd all")
    return showSettings("MBD");
  constexpr std::string_view kActions = "ckconfig, reconfig, showconf mbd, qopen, qclose, qact";
  if (action.empty()) throw syntax::Error(fmt::format("badmin needs {} or qinact", kActions));
  throw syntax::Error(fmt::format("{}: Not supported by Ferry; badmin has {} and qinact",
                                  syntax::excerpt(action), kActions));
}

}  // namespace

constexpr LsfCommand kBadmin{.name = "badmin",
                             .summary = "Check or load the configuration, and control queues",
                             .help = R"(Usage: badmin ckconfig | reconfig | showconf mbd
       badmin qopen | qclose | qact | qinact [-C comment] [queue ... | all]

  ckconfig        report every problem in the files; needs no running gateway
  reconfig        make the gateway read them again; disturbs no job; for administrators
  showconf mbd    the units and resource defaults in force
  qclose, qopen   make queues refuse new jobs, or take them again; for administrators
  qinact, qact    make queues start and forward no job, or go on; for administrators
  -C comment      a reason, for the gateway's log

With no queue, the default queues are meant.

Example: badmin reconfig
)",
                             .options = {.supported = "C:", .hints = "v f"},
                             .run = runBadmin};

constexpr LsfCommand kLsadmin{.name = "lsadmin",
                              .summary = "Show the units and resource defaults in force",
                              .help = R"(Usage: lsadmin showconf lim

Lists the same settings as badmin showconf mbd.

Example: lsadmin showconf lim
)",
                              .run = runLsadmin};

}  // namespace ferry
