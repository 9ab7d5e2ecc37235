#include "gateway/config/known_peers.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "platform/fd.h"

namespace ferry::conf {
namespace {

constexpr const char* kKnownPeersFile = "/known-peers";

}  // namespace

std::set<std::string, std::less<>> readKnownPeers(const std::string& stateDir) {
  std::set<std::string, std::less<>> names;
  std::ifstream lines(stateDir + kKnownPeersFile);
  for (std::string name; lines >> name;) names.insert(name);
  return names;
}

void recordPeers(const Config& config) {
  constexpr mode_t kReadableByAll = 0644;
  const auto known = readKnownPeers(config.stateDir);
  std::string added;
  for (const auto& [name, peer] : config.peers) {
    if (!known.contains(name)) added += name + '\n';
  }
  if (added.empty()) return;
  const std::string path = config.stateDir + kKnownPeersFile;
  const Fd file = openFile(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, kReadableByAll);
  checked(::fchmod(file.get(), kReadableByAll), path);
  // The first newline ends a line that a full disk has cut short.
  writeAll(file.get(), '\n' + added);
  checked(::fsync(file.get()), path);
}

}  // namespace ferry::conf
