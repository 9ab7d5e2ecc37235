#include "gateway/config/loader.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "gateway/config/files.h"
#include "gateway/config/keys.h"
#include "gateway/config/known_peers.h"
#include "gateway/config/parse/text.h"
#include "gateway/config/readers/batch_text.h"
#include "gateway/config/readers/readers.h"
#include "platform/host.h"

namespace ferry {
namespace {

std::string fromEnvironment(const char* name) {
  const char* value = ::secure_getenv(name);
  return value == nullptr ? "" : value;
}

constexpr const char* kHowToStart =
    "set FERRY_ENVDIR to a gateway's configuration folder, or make one with "
    "`ferry init DIR --cluster NAME`";

[[noreturn]] void throwFirstError(const conf::Report& report) {
  const std::vector<Problem> problems = report.problems();
  throw std::runtime_error(toString(*std::ranges::find(problems, true, &Problem::isError)) +
                           "; `ferry check` lists every problem");
}

}  // namespace

std::string envDirFromEnvironment() {
  const std::string dir = fromEnvironment("FERRY_ENVDIR");
  return dir.empty() ? "/etc/ferry" : conf::absolutePath(dir);
}

std::vector<std::string> findBatchFile(const std::string& envDir, const std::string& cluster,
                                       const std::string& name) {
  std::vector<std::string> paths{fmt::format("{}/{}", envDir, name),
                                 fmt::format("{}/lsbatch/{}/configdir/{}", envDir, cluster, name)};
  // The link that `ferry init` makes is no second file, also when its target has been removed.
  std::error_code notALink;
  const bool leadsHome =
      std::filesystem::read_symlink(paths.back(), notALink) == "../../../" + name;
  if (leadsHome || conf::isSameFile(paths.front(), paths.back())) paths.pop_back();
  std::erase_if(paths, [](const std::string& path) { return !conf::isPresent(path); });
  return paths;
}

std::string commandsDir() { return programDir(); }

std::vector<std::string> environmentFor(const std::string& envDir, const std::string& serverDir) {
  std::vector<std::string> variables{"FERRY_ENVDIR=" + envDir, "LSF_ENVDIR=" + envDir,
                                     "LSF_CONFDIR=" + envDir, "LSF_BINDIR=" + commandsDir()};
  if (!serverDir.empty()) variables.push_back("LSF_SERVERDIR=" + serverDir);
  return variables;
}

LoadedConfig loadConfig(const std::string& envDir, KeyUse keys, FilesToRead extent) {
  Config config{.envDir = conf::absolutePath(envDir)};
  if (const std::string path = config.envDir + "/ferry.conf"; !conf::isPresent(path)) {
    return {.problems = {{true, path, fmt::format("there is no such file; {}", kHowToStart)}}};
  }
  conf::Report report;
  conf::readKeys(keys, config, report);
  if (conf::readFerryConf(config, report) && config.stateDir.empty()) {
    return {.problems = {{true, config.envDir + "/ferry.conf",
                          "there is no Gateway section; a Server section only leads commands to "
                          "a gateway on another host"}},
            .isForLogin = true};
  }
  if (extent == FilesToRead::FerryConf) {
    return {report.failed() ? nullptr : std::make_shared<const Config>(std::move(config)),
            report.problems()};
  }
  config.knownPeers = conf::readKnownPeers(config.stateDir);
  conf::readLsfConf(config, report);
  conf::readLsbHosts(config, report);
  config.siteEnvironment = environmentFor(config.envDir, config.serverDir);
  const auto text = conf::readBatchText(std::move(config), report);
  return {conf::configFrom(text, {}, text->phaseAt(clockNow()), report), report.problems()};
}

LoadedConfig loadLoginConfig(const std::string& envDir) {
  Config config{.envDir = conf::absolutePath(envDir)};
  conf::Report report;
  conf::readFerryConf(config, report);
  conf::readLsfConf(config, report);
  return {report.failed() ? nullptr : std::make_shared<const Config>(std::move(config)),
          report.problems(), true};
}

std::string ClientConfig::setting(const std::string& name) const {
  if (std::string value = fromEnvironment(name.c_str()); !value.empty()) return value;
  const auto found = lsfConf.find(name);
  return found == lsfConf.end() ? "" : found->second;
}

bool ClientConfig::enabled(const std::string& name) const {
  const std::string value = conf::upperCase(setting(name));
  return value == "Y" || value == "YES";
}

ClientConfig loadClientConfig(const std::string& envDir) {
  Config config{.envDir = conf::absolutePath(envDir)};
  if (!conf::isPresent(config.envDir + "/ferry.conf")) {
    throw std::runtime_error(
        fmt::format("There is no ferry.conf in {}: {}", printable(config.envDir), kHowToStart));
  }
  // A mistake in a file that is being edited must not cut users off from the running gateway.
  conf::Report gateway;
  std::optional<ServerConfig> server = conf::readFerryConf(config, gateway);
  if (server && (server->address.empty() || server->key == CurveKey())) server.reset();
  if (config.cluster.empty() && !server) throwFirstError(gateway);
  if (config.cluster.empty()) config.cluster = server->cluster;

  conf::Report settings;
  const conf::Record record = conf::lsfConfRecord(config.envDir, settings);
  // Carrying on with none of the settings would change what a memory limit means.
  if (record.entries.empty() && settings.failed()) throwFirstError(settings);
  ClientConfig client{config.envDir, config.cluster, config.stateDir, {}, std::move(server)};
  for (const conf::Entry& entry : record.entries) {
    const bool isPath = entry.key == "LSF_SERVERDIR" && !entry.unset;
    client.lsfConf[entry.key] =
        isPath ? conf::absolutePath(entry.value, config.envDir) : entry.value;
  }
  return client;
}

}  // namespace ferry
