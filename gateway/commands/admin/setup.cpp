#include "gateway/commands/admin/setup.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iterator>

#include "gateway/client/hooks.h"
#include "gateway/commands/session.h"
#include "gateway/config/files.h"
#include "gateway/config/keys.h"
#include "gateway/config/name_service.h"
#include "gateway/config/parse/values.h"
#include "gateway/documents/json.h"
#include "gateway/reports/mapping_check.h"
#include "gateway/syntax/words.h"
#include "platform/fd.h"
#include "platform/shell_quoted.h"
#include "platform/slurm_folder.h"
#include "platform/text.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr mode_t kFolderMode = 0755;
constexpr mode_t kPublicMode = 0644;
constexpr mode_t kSecretMode = 0600;

// Nextflow and dask-jobqueue read this file too, and allow no blanks or quotes around a value.
constexpr const char* kLsfConf = R"(LSF_UNIT_FOR_LIMITS=MB
LSB_BSUB_PARSE_SCRIPT=Y
)";

constexpr const char* kQueues = R"(Begin Queue
QUEUE_NAME   = normal
PRIORITY     = 30
DESCRIPTION  = The default queue.
# To send jobs that cannot start here to a peer's queue, and to take a peer's jobs. Each key is
# written once, and lists all its peers:
# SNDJOBS_TO   = normal@PEER normal@OTHER
# RCVJOBS_FROM = PEER OTHER
End Queue
)";

constexpr const char* kParams = R"(Begin Parameters
# Without this, the first queue is the default:
# DEFAULT_QUEUE = normal
End Parameters
)";

// Files and folders that are removed again unless all of them were made. Their modes do not
// depend on the umask, since every user's commands read the configuration.
class Creation {
 public:
  Creation() = default;
  Creation(const Creation&) = delete;
  Creation& operator=(const Creation&) = delete;
  ~Creation() {
    for (; !made_.empty(); made_.pop_back()) std::remove(made_.back().c_str());
  }

  void folder(const std::string& path) {
    if (::access(path.c_str(), F_OK) == 0) return;
    folder(conf::parentOf(path));
    checked(::mkdir(path.c_str(), kFolderMode), path);
    made_.push_back(path);
    checked(::chmod(path.c_str(), kFolderMode), path);
  }

  void file(const std::string& path, std::string_view bytes, mode_t mode) {
    const Fd fd = openFile(path, O_WRONLY | O_CREAT | O_EXCL, mode);
    made_.push_back(path);
    checked(::fchmod(fd.get(), mode), path);
    writeAll(fd.get(), bytes);
    checked(::fsync(fd.get()), path);
  }

  void link(const std::string& path, const std::string& target) {
    checked(::symlink(target.c_str(), path.c_str()), path);
    made_.push_back(path);
  }

  void keep() { made_.clear(); }

 private:
  std::vector<std::string> made_;
};

// Snakemake's LSF plugin does not start unless lsb.params is where LSF keeps it. A site's own
// lsbatch folder is left alone.
void provideParams(Creation& creation, const std::string& envDir, const std::string& cluster) {
  if (conf::isPresent(envDir + "/lsbatch")) return;
  const std::string own = envDir + "/lsb.params";
  if (!conf::isPresent(own)) creation.file(own, kParams, kPublicMode);
  const std::string folder = fmt::format("{}/lsbatch/{}/configdir", envDir, cluster);
  creation.folder(folder);
  creation.link(folder + "/lsb.params", "../../../lsb.params");
}

std::string gatewaySection(const std::string& cluster, const std::string& listen,
                           const std::string& adapter, std::optional<std::uint32_t> slots,
                           DataPlace layout) {
  std::string_view option = "--cluster";
  try {
    std::string text =
        fmt::format("Begin Gateway\nCLUSTER   = {}\n", conf::parseClusterName(cluster));
    option = "--listen";
    if (!listen.empty()) text += fmt::format("LISTEN    = {}\n", conf::parseAddress(listen));
    option = "--adapter";
    const BackendTraits backend = adapter.empty() ? defaultBackend() : conf::parseAdapter(adapter);
    text += layout == DataPlace::UnderVar
                ? "STATE_DIR = /var/lib/ferry\nSPOOL_DIR = /var/spool/ferry\n"
                : "STATE_DIR = state\nSPOOL_DIR = spool\n";
    text += fmt::format("ADAPTER   = {}\n", backend.name);
    option = "--slots";
    if (slots && backend.queuesJobs) {
      throw conf::BadValue(
          fmt::format("this is for the local adapter; {} knows its own slots", backend.title));
    }
    if (slots)
      text += fmt::format("SLOTS     = {}\n",
                          conf::parseNumber(std::to_string(*slots), 0, bounds::kTasks));
    return text + "End Gateway\n";
  } catch (const conf::BadValue& error) {
    throw std::runtime_error(fmt::format("{}: {}", option, error.what()));
  }
}

// A gateway that runs as root serves everyone, and they must be able to reach its folder.
void noteIfClosed(const std::string& envDir) {
  if (::geteuid() != 0) return;
  for (std::string dir = envDir; dir != "/"; dir = conf::parentOf(dir)) {
    struct stat status{};
    if (::stat(dir.c_str(), &status) == 0 && (status.st_mode & S_IXOTH) == 0) {
      fmt::print(stderr, "Other users cannot enter {}, so they cannot use this gateway.\n",
                 printable(dir));
    }
  }
}

// What a peer dials to reach this LISTEN.
std::string addressFor(const std::string& listen) {
  if (!conf::isWildcard(listen)) return listen;
  utsname names{};
  checked(::uname(&names), "uname");
  std::string address = static_cast<const char*>(names.nodename) + listen.substr(listen.rfind(':'));
  fmt::print(stderr,
             "LISTEN is every interface, so the card has this host's name: {}. Change "
             "ADDRESS if the peer knows the host by another.\n",
             address);
  return address;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

int runInit(const std::string& dir, const std::string& cluster, const std::string& listen,
            const std::string& adapter, std::optional<std::uint32_t> slots, DataPlace layout) {
  if (dir.empty()) throw std::runtime_error("The folder's name is empty");
  const std::string gateway = gatewaySection(cluster, listen, adapter, slots, layout);
  const std::string envDir = conf::absolutePath(dir);
  const auto in = [&](std::string_view name) { return fmt::format("{}/{}", envDir, name); };
  for (const char* name : {"ferry.conf", conf::kSecretKeyFile, conf::kPublicKeyFile}) {
    if (::faccessat(AT_FDCWD, in(name).c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
      throw std::runtime_error(
          fmt::format("{} already exists, and ferry init never overwrites", printable(in(name))));
    }
  }

  Creation creation;
  creation.folder(envDir);
  const conf::KeyPair keys = conf::makeKeyPair();
  creation.file(in(conf::kSecretKeyFile), toHex(keys.secretKey) + "\n", kSecretMode);
  creation.file(in(conf::kPublicKeyFile), toHex(keys.publicKey) + "\n", kPublicMode);
  // A site's own LSF files are kept, and a new lsb.queues must not hide one under lsbatch.
  std::vector<std::string> kept = findBatchFile(envDir, cluster, "lsb.queues");
  if (kept.empty()) creation.file(in("lsb.queues"), kQueues, kPublicMode);
  if (conf::isPresent(in("lsf.conf"))) {
    kept.push_back(in("lsf.conf"));
  } else {
    creation.file(in("lsf.conf"), kLsfConf, kPublicMode);
  }
  provideParams(creation, envDir, cluster);
  creation.file(in("ferry.conf"), gateway, kPublicMode);
  creation.keep();

  std::string text =
      fmt::format("Made the configuration of cluster {} in {}.\n", cluster, printable(envDir));
  for (const std::string& path : kept) text += fmt::format("Kept {}.\n", printable(path));
  text += layout == DataPlace::UnderVar && envDir == "/etc/ferry"
              ? "Start its gateway with: systemctl enable --now ferryd\n"
              : fmt::format("Start its gateway with: FERRY_ENVDIR={} ferryd\n",
                            printable(shellQuoted(envDir)));
  if (!adapter.empty() && conf::parseAdapter(adapter).queuesJobs) {
    text += "SPOOL_DIR and RUNNER in ferry.conf must be paths that the compute nodes see too.\n";
  }
  if (::geteuid() == 0) text += "Root's own jobs need LSF_ROOT_USER=Y in lsf.conf.\n";
  print(text);
  noteIfClosed(envDir);
  return 0;
}

int runCard() {
  // The other files may name peers whose cards are still to come.
  const LoadedConfig loaded =
      loadConfig(envDirFromEnvironment(), KeyUse::PublicOnly, FilesToRead::FerryConf);
  if (!loaded.config) {
    for (const Problem& problem : loaded.problems) {
      if (problem.isError) fmt::print(stderr, "{}\n", toString(problem));
    }
    return 1;
  }
  const Config& config = *loaded.config;
  // The first newline ends the last line of a file that lacks its own.
  print(fmt::format(
      "\nBegin Peer\nCLUSTER   = {}\n{}KEY       = {}\nUSERS     = all\nEnd Peer\n", config.cluster,
      config.listen.empty() ? "" : fmt::format("ADDRESS   = {}\n", addressFor(config.listen)),
      toHex(config.publicKey)));
  return 0;
}

int runCheck(Format format) {
  const std::string envDir = envDirFromEnvironment();
  const LoadedConfig loaded = checkConfig(envDir);
  if (format == Format::Json) {
    const auto toJson = [](const Problem& problem) -> Json {
      return {{"kind", kindOf(problem)},
              {"source", printable(problem.source)},
              {"message", printable(problem.message)}};
    };
    print(dumped({{"folder", printable(envDir)},
                  {"usable", loaded.config != nullptr},
                  {"problems", listOf(loaded.problems, toJson)}}));
    return loaded.config ? 0 : 1;
  }
  std::string text;
  std::size_t errors = 0;
  std::size_t warnings = 0;
  for (const Problem& problem : loaded.problems) {
    text += toString(problem) + "\n";
    if (!problem.isNote) ++(problem.isError ? errors : warnings);
  }
  text += fmt::format("The configuration in {} {}", printable(envDir),
                      loaded.config ? "is usable" : "cannot be used");
  if (errors > 0) text += ": " + counted(errors, "error");
  if (warnings > 0) text += (errors > 0 ? " and " : ", with ") + counted(warnings, "warning");
  print(text + ".\n");
  return loaded.config ? 0 : 1;
}

int runEnv(const std::string& dir, Format format, CommandNames names) {
  const ClientConfig config = loadClientConfig(dir.empty() ? envDirFromEnvironment() : dir);
  const std::string serverDir = siteSetting(config, "LSF_SERVERDIR");
  std::string text;
  Json variables = Json::object();
  for (const std::string& variable : environmentFor(config.envDir, serverDir)) {
    const std::size_t value = variable.find('=') + 1;
    variables[variable.substr(0, value - 1)] = variable.substr(value);
    text += fmt::format("export {}{};\n", variable.substr(0, value),
                        shellQuoted(variable.substr(value)));
  }
  const std::string path =
      commandsDir() + (names == CommandNames::Lsf ? "" : ':' + slurmCommandsDir());
  if (format == Format::Json) {
    const Json socket =
        config.stateDir.empty() ? Json() : Json(config.stateDir + '/' + kApiSocketName);
    print(dumped({{"variables", variables}, {"path", path}, {"api_socket", socket}}));
    return 0;
  }
  if (commandsDir().find(':') != std::string::npos) {
    throw std::runtime_error(
        fmt::format("{} has a colon, so it cannot be in PATH", printable(commandsDir())));
  }
  print(text + fmt::format("export PATH={}\"${{PATH:+:$PATH}}\";\n", shellQuoted(path)));
  return 0;
}

LoadedConfig checkConfig(const std::string& envDir) {
  // The gateway runs as the owner of its key.
  struct stat key{};
  const uid_t owner =
      ::stat((envDir + "/" + conf::kSecretKeyFile).c_str(), &key) == 0 ? key.st_uid : ::geteuid();
  const bool anothers = ::geteuid() != 0 && owner != ::geteuid();
  LoadedConfig loaded = loadConfig(envDir, anothers ? KeyUse::PublicOnly : KeyUse::WithSecret);
  if (loaded.isForLogin) return loadLoginConfig(envDir);
  if (!loaded.config) return loaded;
  const GroupLookups groups = lookUpGroups(*loaded.config);
  std::ranges::copy(groups.problems, std::back_inserter(loaded.problems));
  std::ranges::move(checkMappings(loaded.config, groups, Uid{owner}),
                    std::back_inserter(loaded.problems));
  if (hasError(loaded.problems)) loaded.config = nullptr;
  return loaded;
}

}  // namespace ferry
