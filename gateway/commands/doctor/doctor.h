// Implements `ferry doctor`, which checks a live installation and says how to mend each fault.
#pragma once

#include <optional>

#include "gateway/client/client.h"
#include "gateway/commands/subcommands.h"
#include "gateway/config/config.h"

namespace ferry {

// Returns 1 if there is a fault. With `probeFor`, it also submits a test job for each queue and
// cluster, and waits that long for those jobs to end.
int runDoctor(std::optional<Seconds> probeFor, Format format);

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

// These look at local files, so they must run on the gateway's host.
Findings checkModes(const Config& config);
Findings checkDisks(const Config& config);

// These judge the overview that the gateway sent. `ownRelease` is this program's release.
Findings checkGateway(const Overview& overview, std::string_view ownRelease);
Findings checkPeers(const Overview& overview);
Findings checkSharing(const Overview& overview);

// Submits a test job, as the calling user, for each queue and each cluster that the queue can use.
// Jobs that have not ended after `patience` are killed.
Findings probeRoutes(Client& client, const ClusterList& federation, Seconds patience);

}  // namespace doctor
}  // namespace ferry
