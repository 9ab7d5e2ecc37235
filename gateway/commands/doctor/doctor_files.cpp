// The checks of `ferry doctor` on file modes and free disk space.
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "gateway/commands/doctor/doctor.h"
#include "gateway/config/files.h"
#include "gateway/config/keys.h"
#include "gateway/config/loader.h"
#include "gateway/config/parse/lines.h"
#include "gateway/config/readers/batch_text.h"
#include "gateway/reports/display.h"
#include "platform/child_process.h"
#include "platform/host.h"

namespace ferry::doctor {
namespace {

std::optional<struct stat> statusOf(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

// Collects a fault for each path with a wrong mode. A path that is missing, or that this user
// cannot see, passes.
class ModeCheck {
 public:
  void notWritableByAll(const std::string& path, mode_t excuse = 0) {
    const auto status = statusOf(path);
    if (status && (status->st_mode & S_IWOTH) != 0 && (status->st_mode & excuse) == 0)
      add(path, *status, "every user can change it", "o-w");
  }

  void closedToOthers(const std::string& path) {
    const auto status = statusOf(path);
    if (status && (status->st_mode & (S_IRWXG | S_IRWXO)) != 0)
      add(path, *status, "other users can read every job's environment", "go-rwx");
  }

  void openToUsers(const std::string& path, mode_t needed) {
    if (const auto status = statusOf(path); status && (status->st_mode & needed) == 0)
      add(path, *status, "users cannot get at it", needed == S_IROTH ? "o+r" : "o+x");
  }

  Findings findings;

 private:
  void add(const std::string& path, const struct stat& status, std::string_view harm,
           std::string_view change) {
    findings.push_back(
        fault(fmt::format("{} has mode {:04o}, so {}", path, status.st_mode & ALLPERMS, harm),
              fmt::format("chmod {} {}", change, shellWord(path))));
  }
};

// Returns the files that every command reads, and that every user must therefore be able to read.
std::set<std::string> filesOfCommands(const Config& config) {
  std::set<std::string> files = conf::filesBehind(config.envDir + "/ferry.conf");
  files.merge(conf::filesBehind(config.envDir + "/lsf.conf"));
  return files;
}

void checkConfigFiles(const Config& config, ModeCheck& check) {
  std::set<std::string> files = filesOfCommands(config);
  std::vector<std::string> names(conf::kBatchFileNames.begin(), conf::kBatchFileNames.end());
  names.emplace_back("lsb.hosts");
  for (const std::string& name : names) {
    for (const std::string& path : findBatchFile(config.envDir, config.cluster, name))
      files.merge(conf::filesBehind(path));
  }
  std::set<std::string> folders;
  for (const std::string& path : files) {
    check.notWritableByAll(path);
    folders.insert(conf::parentOf(path));
  }
  // A file that someone adds to this folder could be read as configuration, so the sticky bit does
  // not make it safe.
  check.notWritableByAll(config.envDir);
  folders.erase(config.envDir);
  for (const std::string& folder : folders) check.notWritableByAll(folder, S_ISVTX);
}

Finding checkDisk(std::string_view key, std::string folder, std::uint64_t floor) {
  while (!conf::isPresent(folder)) folder = conf::parentOf(folder);
  struct statvfs disk{};
  if (::statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0)
    return note(fmt::format("The free space of {} ({}) cannot be read", key, folder), "");
  const std::uint64_t free = disk.f_bavail * disk.f_frsize;
  const std::string text =
      fmt::format("The disk of {} ({}) has {} free", key, folder, memorySize(free));
  const std::string remedy =
      fmt::format("free some space there; MIN_FREE_MB asks for {}", memorySize(floor));
  if (free < floor || free == 0) return fault(text, remedy);
  if (disk.f_files > 0 && disk.f_favail == 0)
    return fault(text + ", but no inode", "remove some files there");
  return free < 2 * floor ? note(text, remedy) : sound(text);
}

}  // namespace

Findings checkModes(const Config& config) {
  const std::string runner = config.runner.empty() ? programDir() + "/ferry-runner" : config.runner;
  ModeCheck check;
  for (const std::string& path :
       {config.stateDir, runner, programDir(), config.envDir + '/' + conf::kPublicKeyFile})
    check.notWritableByAll(path);
  check.notWritableByAll(config.spoolDir, S_ISVTX);
  if (!config.serverDir.empty()) {
    for (const std::string& path : {config.serverDir, config.serverDir + "/egroup"})
      check.notWritableByAll(path);
  }
  checkConfigFiles(config, check);
  check.closedToOthers(config.stateDir + "/store");
  // Only a gateway that runs as root serves other users.
  if (const auto key = statusOf(config.envDir + '/' + conf::kSecretKeyFile);
      key && key->st_uid == 0) {
    for (const std::string& path : {config.envDir, config.stateDir, config.spoolDir, runner})
      check.openToUsers(path, S_IXOTH);
    for (const std::string& path : filesOfCommands(config)) check.openToUsers(path, S_IROTH);
  }
  if (!conf::isPresent(runner)) {
    check.findings.push_back(
        note(fmt::format("The runner {} is not on this host", runner),
             "compute nodes must have it; `ferry doctor --probe` shows if they do"));
  }
  if (check.findings.empty()) return {sound("File modes are as they should be")};
  return check.findings;
}

Findings checkDisks(const Config& config) {
  return {checkDisk("STATE_DIR", config.stateDir, config.minFreeBytes),
          checkDisk("SPOOL_DIR", config.spoolDir, config.minFreeBytes)};
}

}  // namespace ferry::doctor
