// bparams, which shows the parameters in force.
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/operands.h"
#include "gateway/commands/session.h"
#include "gateway/config/parse/key_table.h"
#include "gateway/reports/display.h"
#include "platform/host.h"

namespace ferry {
namespace {

std::string settingLine(const Setting& setting) {
  return fmt::format("\t{} = {}\n", printable(setting.name), printable(setting.value));
}

std::string allParameters(std::span<const Setting> settings) {
  std::string text = fmt::format("lsb.params configuration at {}\n", longTime(wallNow()));
  for (const Setting& setting : settings) text += settingLine(setting);
  return text;
}

std::string explainedParameters(std::span<const Setting> settings) {
  const std::vector<conf::KeyInfo> keys = conf::parameterKeys();
  std::string text;
  for (const Setting& setting : settings) {
    const auto key = std::ranges::find(keys, setting.name, &conf::KeyInfo::name);
    if (key != keys.end()) text += fmt::format("\n{}:\n", key->meaning);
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
  const std::vector<Setting> settings =
      Session().client.describe<SettingList>(Topic::Parameters).settings;
  if (arguments.has("l")) {
    print(explainedParameters(settings));
  } else {
    print(arguments.has("a") ? allParameters(settings) : mainParameters(settings));
  }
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

}  // namespace ferry
