// `ferry doctor`: checks a live site, and says how to mend each fault.
#pragma once

#include <optional>

#include "gateway/client/client.h"
#include "gateway/config/config.h"

namespace ferry {

// Returns 1 if there is a fault. With `probeFor`, it also sends a job down each route, and gives
// those jobs that long.
int runDoctor(std::optional<Seconds> probeFor);

namespace doctor {

struct Finding {
  enum class Kind : std::uint8_t { Sound, Note, Fault };

  Kind kind = Kind::Sound;
  std::string text;
  std::string remedy;
};

using Findings = std::vector<Finding>;

inline Finding sound(std::string text) { return {Finding::Kind::Sound, std::move(text)}; }
inline Finding note(std::string text, std::string remedy) {
  return {Finding::Kind::Note, std::move(text), std::move(remedy)};
}
inline Finding fault(std::string text, std::string remedy) {
  return {Finding::Kind::Fault, std::move(text), std::move(remedy)};
}

// On the gateway's host.
Findings checkModes(const Config& config);
Findings checkDisks(const Config& config);

// From what the gateway says of itself. `ownRelease` is this program's.
Findings checkGateway(const Overview& overview, std::string_view ownRelease);
Findings checkPeers(const Overview& overview);
Findings checkSharing(const Overview& overview);

// The jobs are the caller's. Those that have not ended in time are killed.
Findings probeRoutes(Client& client, const ClusterList& federation, Seconds patience);

}  // namespace doctor
}  // namespace ferry
