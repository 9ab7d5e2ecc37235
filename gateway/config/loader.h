// Reads a configuration folder.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/config/config.h"
#include "gateway/config/server.h"

namespace ferry {

// The gateway's socket has this name inside its STATE_DIR.
inline constexpr const char* kSocketName = "ferryd.sock";
// This one serves the HTTP API to local users, who need no token there.
inline constexpr const char* kApiSocketName = "api.sock";

struct Problem {
  bool isError = false;
  Source source;
  std::string message;
  bool isNote = false;  // It only informs, and calls for no change.
};

inline bool hasError(const std::vector<Problem>& problems) {
  return std::ranges::any_of(problems, &Problem::isError);
}

// Returns `error`, `warning` or `note`.
std::string_view kindOf(const Problem& problem);
// Returns a text such as `file:line: error: message`.
std::string toString(const Problem& problem);

struct LoadedConfig {
  std::shared_ptr<const Config> config;  // It is null if any problem is an error.
  std::vector<Problem> problems;         // They are in the order of the files.
  bool isForLogin = false;               // It has a Server section and no Gateway section.
};

// Returns FERRY_ENVDIR as an absolute path, or /etc/ferry if it is unset.
std::string envDirFromEnvironment();

enum class KeyUse : std::uint8_t { PublicOnly, WithSecret };
enum class FilesToRead : std::uint8_t { AllFiles, FerryConf };

// Reads the files of the folder, and reports what is wrong in them as problems instead of throwing.
// It looks up no user and runs no program. Only the gateway's own user can read the secret key.
LoadedConfig loadConfig(const std::string& envDir, KeyUse keys,
                        FilesToRead extent = FilesToRead::AllFiles);

// Checks a folder for which loadConfig() has set `isForLogin`. The resulting `config` holds only
// the settings of lsf.conf.
LoadedConfig loadLoginConfig(const std::string& envDir);

// Finds one of the `lsb.*` files, first in the folder and then in lsbatch/CLUSTER/configdir below
// it. Returns both paths if they are different files, and none if neither exists.
std::vector<std::string> findBatchFile(const std::string& envDir, const std::string& cluster,
                                       const std::string& name);

// Returns the folder that holds `bsub` and the other LSF names.
std::string commandsDir();

// Returns the `NAME=value` entries that lead a shell or a job to this gateway. `serverDir` may be
// empty.
std::vector<std::string> environmentFor(const std::string& envDir, const std::string& serverDir);

// Holds the few settings that a command needs. They are read quickly, without checking the rest.
struct ClientConfig {
  std::string envDir;
  std::string cluster;   // It may be empty if there is a `server`.
  std::string stateDir;  // It is empty on a host with no gateway.
  std::map<std::string, std::string, std::less<>> lsfConf;
  std::optional<ServerConfig> server;

  // Returns the environment's value if it has one, else that of lsf.conf, else an empty text.
  [[nodiscard]] std::string setting(const std::string& name) const;
  // Returns whether the setting is Y or YES, in any letter case.
  [[nodiscard]] bool enabled(const std::string& name) const;
};

// Throws std::runtime_error, saying what to do, if the folder has no usable ferry.conf.
ClientConfig loadClientConfig(const std::string& envDir);

}  // namespace ferry
