// Reads a configuration folder.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/config/config.h"
#include "gateway/config/server.h"

namespace ferry {

// The gateway's socket, inside its STATE_DIR.
inline constexpr const char* kSocketName = "ferryd.sock";

struct Problem {
  bool isError = false;
  Source source;
  std::string message;
};

inline bool hasError(const std::vector<Problem>& problems) {
  return std::ranges::any_of(problems, &Problem::isError);
}

// `file:line: error: message`, or the same with `warning`.
std::string toString(const Problem& problem);

struct LoadedConfig {
  std::shared_ptr<const Config> config;  // Null if any problem is an error.
  std::vector<Problem> problems;         // Every one, in the order of the files.
  bool isForLogin = false;               // It has a Server section and no Gateway section.
};

// FERRY_ENVDIR made absolute, or /etc/ferry.
std::string envDirFromEnvironment();

enum class KeyUse : std::uint8_t { PublicOnly, WithSecret };
enum class FilesToRead : std::uint8_t { AllFiles, FerryConf };

// Reads the files of the folder and never throws for what they hold. It looks up no user and
// runs no program. Only the gateway's own user can read the secret key.
LoadedConfig loadConfig(const std::string& envDir, KeyUse keys,
                        FilesToRead extent = FilesToRead::AllFiles);

// Checks a folder that `isForLogin`. Its `config` holds lsf.conf's settings alone.
LoadedConfig loadLoginConfig(const std::string& envDir);

// Where one of the `lsb.*` files is: in the folder, else in lsbatch/CLUSTER/configdir below it.
// Has both if they are different files, and nothing if there is none.
std::vector<std::string> findBatchFile(const std::string& envDir, const std::string& cluster,
                                       const std::string& name);

// The folder that holds `bsub` and the other LSF names.
std::string commandsDir();

// What leads a shell or a job to this gateway, as `NAME=value`. `serverDir` may be empty.
std::vector<std::string> environmentFor(const std::string& envDir, const std::string& serverDir);

// The little that a command needs, read quickly and with no checks on the rest.
struct ClientConfig {
  std::string envDir;
  std::string cluster;   // May be empty if there is a `server`.
  std::string stateDir;  // Empty on a host with no gateway.
  std::map<std::string, std::string, std::less<>> lsfConf;
  std::optional<ServerConfig> server;

  // The environment's value if it has one, else lsf.conf's, else empty.
  [[nodiscard]] std::string setting(const std::string& name) const;
  // Whether the setting is Y or YES, in either case.
  [[nodiscard]] bool enabled(const std::string& name) const;
};

// Throws std::runtime_error, saying what to do, if the folder has no usable ferry.conf.
ClientConfig loadClientConfig(const std::string& envDir);

}  // namespace ferry
