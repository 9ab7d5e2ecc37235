#include "cluster_adapter/lsf/installation.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cctype>
#include <filesystem>
#include <map>

#include "cluster_adapter/command_pool.h"
#include "cluster_adapter/text.h"
#include "schema/bounds.h"

namespace ferry::lsf {
namespace {

namespace fs = std::filesystem;
using Conf = std::map<std::string, std::string>;

bool isPresent(const fs::path& path) { return ::access(path.c_str(), F_OK) == 0; }

bool isFerrys(const fs::path& command) {
  std::error_code missing;
  const fs::path program = fs::canonical(command, missing);
  return !missing && (program.filename() == "ferry" || isPresent(program.parent_path() / "ferryd"));
}

std::optional<Uid> ownerUnlessRoot(const fs::path& path) {
  struct stat facts{};
  if (::stat(path.c_str(), &facts) != 0 || facts.st_uid == 0) return std::nullopt;
  return Uid{facts.st_uid};
}

bool isFerrysEnvDir(const std::string& folder) {
  return !folder.empty() && isPresent(folder + "/ferry.conf");
}

// Says why the folder cannot supply LSF's commands, or returns an empty text if it can.
std::string whyUnusable(const fs::path& folder) {
  for (const char* name : {"bsub", "bjobs", "bkill", "bhosts", "lshosts"}) {
    const fs::path command = folder / name;
    if (isFerrys(command)) return command.string() + " is Ferry's own";
    if (::access(command.c_str(), X_OK) != 0) return command.string() + " cannot be run";
  }
  return "";
}

std::string findBinDir(const DriverSettings& settings) {
  constexpr std::string_view kRemedy = "set BACKEND_BINDIR to the folder of LSF's own commands";
  if (!settings.binDir.empty()) {
    const std::string lack = whyUnusable(settings.binDir);
    if (!lack.empty()) throw std::runtime_error(fmt::format("{}; {}", lack, kRemedy));
    return fs::absolute(settings.binDir);
  }
  const std::string folders =
      valueIn(settings.environment, "PATH") + ':' + valueIn(settings.environment, "LSF_BINDIR");
  for (const std::string_view folder : partsOf(folders, ":")) {
    if (folder.starts_with('/') && whyUnusable(folder).empty()) return std::string(folder);
  }
  throw std::runtime_error(
      fmt::format("no folder on ferryd's PATH has LSF's own commands; {}", kRemedy));
}

// Returns the folder of the site's lsf.conf, or an empty text. LSF's commands look in /etc if
// LSF_ENVDIR is not set, so this does too.
std::string findEnvDir(const DriverSettings& settings) {
  if (!settings.envDir.empty()) return fs::absolute(settings.envDir);
  for (const std::string& folder : {valueIn(settings.environment, "LSF_ENVDIR"), {"/etc"}}) {
    if (!folder.empty() && !isFerrysEnvDir(folder) && isPresent(folder + "/lsf.conf"))
      return fs::absolute(folder);
  }
  return "";
}

// Keeps only the first word of each value, since the keys that Ferry uses have no more.
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
void readConf(const fs::path& path, Conf& conf, int depth = 0) try {
  constexpr int kDeepest = 4;
  if (depth > kDeepest) throw std::runtime_error(path.string() + ": #INCLUDE is nested too deeply");
  const std::string text = readUpTo(openFile(path, O_RDONLY | O_NONBLOCK).get(), bounds::kMiB);
  for (const std::string_view line : linesOf(text)) {
    const auto include = partsOf(line, " \t\"");
    if (include.size() == 2 && include[0] == "#INCLUDE")
      readConf(path.parent_path() / include[1], conf, depth + 1);
    const auto words = partsOf(line.substr(0, line.find('#')), "= \t\"'");
    if (words.size() > 1) conf[std::string(words[0])] = words[1];
  }
} catch (const std::system_error& error) {
  throw std::runtime_error(fmt::format("{}; {}", error.what(), kNameTheConfiguration));
}

std::optional<std::uint64_t> unitOf(const Conf& conf, const std::string& path) {
  constexpr std::string_view kLetters = "KMGTPE";
  const auto set = conf.find("LSF_UNIT_FOR_LIMITS");
  if (set == conf.end()) return std::nullopt;
  const std::string& word = set->second;
  const std::size_t power =
      kLetters.find(static_cast<char>(std::toupper(static_cast<unsigned char>(word[0]))));
  if (power == std::string_view::npos || !isOneOf(word.substr(1), {"", "B", "b"}))
    throw std::runtime_error(fmt::format("{}: LSF_UNIT_FOR_LIMITS={} is no unit", path, word));
  return bounds::kKiB << (10 * power);
}

// `ferry env` sets LSF's variables to Ferry's folders, so the gateway's may not be the site's.
// IBM's layout has these two folders beside that of the commands.
std::vector<std::string> daemonFolders(const DriverSettings& settings, const std::string& binDir,
                                       const Conf& conf) {
  const bool inherits = !isFerrysEnvDir(valueIn(settings.environment, "LSF_ENVDIR"));
  std::vector<std::string> variables;
  for (const auto& [name, usual] : {std::pair("LSF_SERVERDIR", "etc"), {"LSF_LIBDIR", "lib"}}) {
    std::string folder = inherits ? valueIn(settings.environment, name) : "";
    const fs::path beside = (fs::path(binDir) / ".." / usual).lexically_normal();
    if (folder.empty() && !conf.contains(name) && isPresent(beside)) folder = beside;
    if (!folder.empty()) variables.push_back(fmt::format("{}={}", name, folder));
  }
  return variables;
}

}  // namespace

Units UnitSettings::units(bool isIbms) const {
  const std::uint64_t unit = bytes.value_or(bounds::kMiB);
  if (isIbms) {
    return {.size = unit,
            .tmp = coversTmp ? unit : bounds::kMiB,
            .memoryLimit = bytes.value_or(bounds::kKiB)};
  }
  // Volclava has no unit below MB. In -R, though not in -M, each larger unit is 1,000 of the last.
  constexpr std::uint64_t kStep = 1000;
  std::uint64_t size = bounds::kMiB;
  for (std::uint64_t rest = unit; rest > bounds::kMiB; rest /= bounds::kKiB) size *= kStep;
  return {.size = size,
          .tmp = size,
          .memoryLimit = std::max<std::uint64_t>(unit, bounds::kMiB),
          .totalsInMiB = true};
}

// Little of the gateway's environment is passed on, since variables such as LSB_DEFAULTQUEUE and
// LSB_BJOBS_FORMAT change what the commands do. The retries and timeouts are set because the
// commands otherwise wait for ever for their daemon.
Installation findInstallation(const DriverSettings& settings) try {
  Installation found{.binDir = findBinDir(settings)};
  const std::string envDir = findEnvDir(settings);
  Conf conf;
  if (!envDir.empty()) readConf(envDir + "/lsf.conf", conf);
  found.environment = daemonFolders(settings, found.binDir, conf);
  const auto set = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) found.environment.push_back(fmt::format("{}={}", name, value));
  };
  const auto patience = std::chrono::ceil<Seconds>(settings.commandTimeout).count();
  set("PATH", found.binDir + ":/usr/local/bin:/usr/bin:/bin");
  set("LSF_BINDIR", found.binDir);
  set("LSF_ENVDIR", envDir);
  set("LSB_NTRIES", "1");
  set("LSB_API_CONNTIMEOUT", std::to_string(patience));
  set("LSB_API_RECVTIMEOUT", std::to_string(patience));
  set("LC_ALL", "C");
  for (const char* name : {"LD_LIBRARY_PATH", "TZ"}) set(name, valueIn(settings.environment, name));
  if (!envDir.empty()) {
    found.unit = {unitOf(conf, envDir + "/lsf.conf"),
                  isOneOf(conf["LSF_ENABLE_TMP_UNIT"], {"Y", "y"})};
    found.owner = ownerUnlessRoot(envDir + "/lsf.conf");
  }
  const fs::path brsvs = fs::path(found.binDir) / "brsvs";
  found.hasReservations = isPresent(brsvs) && !isFerrys(brsvs);
  return found;
} catch (const std::runtime_error& error) {
  return {.problem = error.what()};
}

}  // namespace ferry::lsf
