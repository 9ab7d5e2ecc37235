// The commands that show the settings in force: bparams and lsadmin.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/operands.h"
#include "gateway/commands/session.h"
#include "gateway/commands/site/shown_settings.h"
#include "gateway/reports/display.h"
#include "gateway/reports/site_reports.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"

namespace ferry {
namespace {

struct Meaning {
  std::string_view name;
  std::string_view text;
};

constexpr auto kMeanings = std::to_array<Meaning>({
    {"DEFAULT_QUEUE", "Queues for a job that names none; the first that takes it is used"},
    {"DEFAULT_PROJECT", "The project of a job that names none"},
    {"CLEAN_PERIOD", "Seconds for which bjobs shows a job that has ended"},
    {"JOB_TERMINATE_INTERVAL", "Seconds between the signals that end a job"},
    {"MBD_SLEEP_TIME", "Seconds in each unit of a queue's MAX_RSCHED_TIME"},
    {"SUB_TRY_INTERVAL", "Seconds between bsub's tries while too many jobs are pending"},
    {"EGROUP_UPDATE_INTERVAL", "Time between lookups of groups' members"},
    {"MAX_JOB_ARRAY_SIZE", "The most elements in an array"},
    {"JOB_DEP_LAST_SUB", "Whether a name in a dependency means only the latest job of that name"},
    {"MAX_PREEXEC_RETRY", "How often a pre-execution command that fails is tried"},
    {"MAX_JOB_REQUEUE", "How often a job is requeued for its exit code"},
    {"MAX_PEND_JOBS", "The most pending jobs in the cluster"},
    {"MAX_PEND_SLOTS", "The most pending slots in the cluster"},
    {"RESOURCE_RESERVE_PER_TASK", "Whether an amount in rusage is for each task, not for the job"},
    {"MAX_USER_PRIORITY", "The highest priority of bsub -sp; with 0 that option is unused"},
    {"CPU_TIME_FACTOR", "In fair share, the weight of an hour of CPU time"},
    {"RUN_TIME_FACTOR", "In fair share, the weight of a slot's hour of run time"},
    {"RUN_JOB_FACTOR", "In fair share, the weight of a slot in this cluster"},
    {"FWD_JOB_FACTOR", "In fair share, the weight of a slot in another cluster"},
    {"HIST_HOURS", "Hours in which past use decays to a tenth"},
    {"JOB_SCHEDULING_INTERVAL", "Seconds in the cycle of JOBS_PER_SCHED_CYCLE"},
    {"ALLOCATION_PLANNER", "Whether jobs under PLAN get a planned start"},
});

std::string settingLine(const Setting& setting) {
  return fmt::format("\t{} = {}\n", printable(setting.name), printable(setting.value));
}

std::string allParameters(std::span<const Setting> settings) {
  std::string text = fmt::format("lsb.params configuration at {}\n", longTime(wallNow()));
  for (const Setting& setting : settings) text += settingLine(setting);
  return text;
}

std::string explainedParameters(std::span<const Setting> settings) {
  std::string text;
  for (const Setting& setting : settings) {
    const auto* const meaning = std::ranges::find(kMeanings, setting.name, &Meaning::name);
    if (meaning != kMeanings.end()) text += fmt::format("\n{}:\n", meaning->text);
    text += settingLine(setting);
  }
  return text;
}

std::string mainParameters(std::span<const Setting> settings) {
  const auto value = [&](std::string_view name) {
    const auto found = std::ranges::find(settings, name, &Setting::name);
    return found == settings.end() ? "-" : printable(found->value);
  };
  return fmt::format(
      "Default Queues:  {}\nDefault Project:  {}\n"
      "MBD_SLEEP_TIME used for calculations:  {} seconds\n",
      value("DEFAULT_QUEUE"), value("DEFAULT_PROJECT"), value("MBD_SLEEP_TIME"));
}

int runBparams(const syntax::Arguments& arguments) {
  refuseOperands(arguments);
  const std::vector<Setting> settings = Session().client.parameters().settings;
  if (arguments.has("l")) {
    print(explainedParameters(settings));
  } else {
    print(arguments.has("a") ? allParameters(settings) : mainParameters(settings));
  }
  return 0;
}

int runLsadmin(const syntax::Arguments& arguments) {
  const std::string action = syntax::join(arguments.operands, " ");
  if (action.empty()) throw syntax::Error("lsadmin needs showconf lim");
  if (action != "showconf" && action != "showconf lim" && action != "showconf lim all") {
    throw syntax::Error(fmt::format("{}: Not supported by Ferry; lsadmin has only showconf lim",
                                    syntax::excerpt(action)));
  }
  Session session;
  print(settingsReport(shownSettings(session), wallNow(), "LIM"));
  return 0;
}

}  // namespace

constexpr LsfCommand kBparams{.name = "bparams",
                              .summary = "Show the values of lsb.params that are in force",
                              .help = R"(Usage: bparams [-a | -l]

With no options, the default queues and project.
  -a    every parameter, as NAME = value
  -l    the same, each with its meaning

Example: bparams -a
)",
                              .options = {.supported = "a l", .refused = "json"},
                              .run = runBparams};

constexpr LsfCommand kLsadmin{.name = "lsadmin",
                              .summary = "Show the units and resource defaults in force",
                              .help = R"(Usage: lsadmin showconf lim

Lists the same settings as badmin showconf mbd.

Example: lsadmin showconf lim
)",
                              .run = runLsadmin};

}  // namespace ferry
