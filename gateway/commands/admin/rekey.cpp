// Implements `ferry rekey`.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <regex>

#include "gateway/commands/session.h"
#include "gateway/commands/subcommands.h"
#include "gateway/config/files.h"
#include "gateway/config/keys.h"
#include "platform/fd.h"
#include "platform/text.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

struct NewFile {
  std::string path;
  std::string bytes;
};

// With the owner and the mode of `like`.
void writeBeside(const std::string& path, std::string_view bytes, const std::string& like) {
  struct stat model{};
  checked(::stat(like.c_str(), &model), like);
  ::unlink(path.c_str());
  const Fd file = openFile(path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR);
  if (::geteuid() == 0) checked(::fchown(file.get(), model.st_uid, model.st_gid), path);
  checked(::fchmod(file.get(), model.st_mode & ACCESSPERMS), path);
  writeAll(file.get(), bytes);
  checked(::fsync(file.get()), path);
}

// All are written before any is renamed, so a full disk changes nothing.
void replaceFiles(const std::vector<NewFile>& files) {
  try {
    for (const auto& [path, bytes] : files) {
      writeBeside(path + ".old", conf::readRegularFile(path, bounds::kConfigFileBytes), path);
      writeBeside(path + ".new", bytes, path);
    }
  } catch (const std::exception&) {
    for (const NewFile& file : files)
      for (const char* ending : {".old", ".new"}) ::unlink((file.path + ending).c_str());
    throw;
  }
  for (const NewFile& file : files) std::filesystem::rename(file.path + ".new", file.path);
  for (const NewFile& file : files) {
    const std::string folder = conf::parentOf(file.path);
    checked(::fsync(openFile(folder, O_RDONLY | O_DIRECTORY).get()), folder);
  }
}

// Through links, which a rename would otherwise replace.
std::string pathOf(const Config& config, std::string_view name) {
  return std::filesystem::canonical(std::filesystem::path(config.envDir) / name);
}

std::vector<NewFile> filesFor(const conf::KeyPair& keys, const Config& config) {
  const std::string key = toHex(keys.publicKey);
  std::vector<NewFile> files{{pathOf(config, conf::kSecretKeyFile), toHex(keys.secretKey) + '\n'},
                             {pathOf(config, conf::kPublicKeyFile), key + '\n'}};
  // A Server section beside the Gateway section must name the same key.
  const std::string path = pathOf(config, "ferry.conf");
  const std::string text = conf::readRegularFile(path, bounds::kConfigFileBytes);
  const std::regex oldKey(toHex(config.publicKey), std::regex::icase);
  if (std::string next = std::regex_replace(text, oldKey, key); next != text)
    files.push_back({path, std::move(next)});
  return files;
}

// Whether the gateway has the new key, or will have it at its start.
bool tellGateway() try {
  const auto outcome = clientWithoutRetries().ask<Reconfigured>(Reconfigure{});
  if (outcome.applied) {
    print("The gateway uses it now.\n");
  } else {
    for (const std::string& problem : outcome.problems) printError(problem);
    printError(
        "The gateway keeps its old key until these errors are mended and `badmin reconfig` has "
        "run.");
  }
  return outcome.applied;
} catch (const GatewayAway& absence) {
  if (absence.requestSent())
    throw std::runtime_error("The gateway did not answer; run `badmin reconfig`");
  print("The gateway is not running, and will use it from its start.\n");
  return true;
}

}  // namespace

int runRekey() {
  const LoadedConfig loaded = loadConfig(envDirFromEnvironment(), KeyUse::PublicOnly);
  if (!loaded.config)
    throw std::runtime_error("The configuration cannot be used; `ferry check` says why");
  const std::string secret = pathOf(*loaded.config, conf::kSecretKeyFile);
  checked(::access(secret.c_str(), R_OK), secret);
  if (conf::isPresent(secret + ".old")) {
    throw std::runtime_error(fmt::format(
        "{}.old may be the key that the peers still know; delete it once they have the present one",
        secret));
  }
  const conf::KeyPair keys = conf::makeKeyPair();
  replaceFiles(filesFor(keys, *loaded.config));
  print(fmt::format(R"(Cluster {0} has a new key; the old pair is kept as *.old in {1}.
Its links stay down, and jobs wait, until each peer has this line in its Peer section for {0}
and has run `badmin reconfig`. Login nodes need it in their Server section.

KEY = {2}

)",
                    loaded.config->cluster, printable(conf::parentOf(secret)),
                    toHex(keys.publicKey)));
  return tellGateway() ? 0 : 1;
}

}  // namespace ferry
