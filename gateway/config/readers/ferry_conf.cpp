// ferry.conf: this gateway and its peers, or the way to a gateway on another host.
#include <fmt/core.h>

#include <thread>

#include "gateway/config/files.h"
#include "gateway/config/keys.h"
#include "gateway/config/parse/text.h"
#include "gateway/config/readers/backend_options.h"
#include "gateway/config/readers/readers.h"
#include "schema/bounds.h"

namespace ferry::conf {
namespace {

constexpr std::uint32_t kMaxDays = 36'500;

std::vector<std::string> parseFeatures(std::string_view text) {
  std::vector<std::string> features;
  for (const std::string_view word : parseWords(text)) features.push_back(parseName(word));
  return features;
}

void readBackend(Fields& fields, Config& config, Report& report) {
  const auto path = [&](const std::string& text) { return absolutePath(text, config.envDir); };
  BackendConfig& backend = config.backend;
  fields.set("BACKEND_BINDIR", backend.binDir, path);
  fields.set("BACKEND_ENVDIR", backend.envDir, path);
  fields.set("BACKEND_ABILITIES", backend.abilities, splitQuotedWords);
  fields.setSeconds("BACKEND_TIMEOUT", backend.timeout, 1);
  fields.setSeconds("BACKEND_POLL", backend.pollInterval, 1);
  if (!config.adapter.queuesJobs) {
    fields.readOrWarn("FEATURES", "no job can ask for it", [&](const Entry& /*entry*/) {
      std::ranges::for_each(config.features, parseFeature);
    });
    return;
  }
  for (const std::string_view key : {"SLOTS", "FEATURES"}) {
    fields.read(key, [&](const Entry& entry) {
      report.warn(entry.place, fmt::format("{} is for the local adapter; it is ignored", key));
    });
  }
  config.features.clear();
}

void readWatching(Fields& fields, Config& config) {
  // No reason to keep jobs from running.
  fields.readOrWarn("HTTP", "it is ignored",
                    [&](const Entry& entry) { config.http = parseAddress(entry.value); });
  fields.set("LOG_FORMAT", config.logsJson, [](std::string_view text) {
    if (!sameWord(text, "json") && !sameWord(text, "text"))
      throw BadValue(fmt::format("{} is neither text nor json", shown(text)));
    return sameWord(text, "json");
  });
}

void readGateway(const Record& record, Config& config, Report& report) {
  const auto path = [&](const std::string& text) { return absolutePath(text, config.envDir); };
  const auto days = [](std::string_view text) {
    return std::chrono::days(parseNumber(text, 1, kMaxDays));
  };
  config.stateDir = path("state");
  config.spoolDir = path("spool");
  config.slots = std::max(1U, std::thread::hardware_concurrency());

  Fields fields(record, report);
  fields.require("CLUSTER",
                 [&](const Entry& entry) { config.cluster = parseClusterName(entry.value); });
  fields.set("LISTEN", config.listen, parseAddress);
  fields.set("MUNGE_SOCKET", config.mungeSocket, [&](const std::string& text) {
    return sameWord(text, kNoMunge) ? kNoMunge : path(text);
  });
  fields.set("STATE_DIR", config.stateDir, path);
  fields.set("SPOOL_DIR", config.spoolDir, path);
  fields.set("RUNNER", config.runner, path);
  fields.set("ADAPTER", config.adapter, parseAdapter);
  fields.set("SLOTS", config.slots,
             [](std::string_view text) { return parseNumber(text, 0, bounds::kTasks); });
  fields.set("FEATURES", config.features, parseFeatures);
  readBackend(fields, config, report);
  fields.setList("ADMINS", config.admins, ListOf::Users);
  fields.set("MIN_UID", config.minUid,
             [](std::string_view text) { return Uid{parseNumber(text)}; });
  fields.read("UNKNOWN_AFTER", [&](const Entry& entry) {
    if (!sameWord(entry.value, "never")) config.unknownAfter = Seconds(parseNumber(entry.value, 1));
  });
  fields.set("HISTORY_DAYS", config.historyPeriod, [&](std::string_view text) -> Seconds {
    if (!upperCase(text).ends_with('M')) return days(text);
    return std::chrono::minutes(parseNumber(trim(text.substr(0, text.size() - 1)), 1, kMaxDays));
  });
  fields.set("KEEP_FILES_DAYS", config.keepFilesPeriod, days);
  fields.set("MIN_FREE_MB", config.minFreeBytes,
             [](std::string_view text) { return std::uint64_t{parseNumber(text)} * bounds::kMiB; });
  readWatching(fields, config);
  fields.refuseTheRest();
  if (config.stateDir == config.spoolDir) {
    report.error(record.place, "STATE_DIR and SPOOL_DIR must be different folders");
  }
}

std::string parseDialledAddress(std::string_view text) {
  std::string address = parseAddress(text);
  if (isWildcard(address))
    throw BadValue(fmt::format("{} cannot be dialled; name its host", shown(text)));
  return address;
}

// A key is a cluster's identity, so no two may share one.
CurveKey parsePeerKey(std::string_view text, const std::string& cluster, const Config& config) {
  const CurveKey key = parseKey(text);
  if (key == config.publicKey) throw BadValue("this is the gateway's own key; use the peer's card");
  for (const auto& [name, other] : config.peers) {
    if (other.key == key && name != cluster) {
      throw BadValue(fmt::format("peer {} at {} has the same key", shown(name), other.source));
    }
  }
  return key;
}

bool saysTheSame(const PeerConfig& a, const PeerConfig& b) {
  return a.address == b.address && a.key == b.key && a.users.text == b.users.text &&
         a.sharedFiles == b.sharedFiles && a.sendsSecrets == b.sendsSecrets;
}

void readPeer(const Record& record, Config& config, Report& report) {
  PeerConfig peer{.source = record.place.source};
  Fields fields(record, report);
  fields.require("CLUSTER", [&](const Entry& entry) {
    if (entry.value == config.cluster) {
      throw BadValue(
          fmt::format("{} is this gateway; a card goes into the other gateway's ferry.conf",
                      shown(entry.value)));
    }
    peer.cluster = parseClusterName(entry.value);
  });
  fields.require("KEY", [&](const Entry& entry) {
    peer.key = parsePeerKey(entry.value, peer.cluster, config);
  });
  fields.set("ADDRESS", peer.address, parseDialledAddress);
  fields.setList("USERS", peer.users, ListOf::Users);
  fields.set("SHARED_FS", peer.sharedFiles, parseYesNo);
  fields.set("SEND_SECRETS", peer.sendsSecrets, parseYesNo);
  fields.refuseTheRest();
  if (peer.cluster.empty()) return;

  if (peer.address.empty() && config.listen.empty()) {
    report.warn(record.place, fmt::format("peer {} has no ADDRESS and this gateway has no LISTEN, "
                                          "so neither can dial the other",
                                          shown(peer.cluster)));
  }
  if (const auto [first, added] = config.peers.try_emplace(peer.cluster, peer); !added) {
    report.add(!saysTheSame(first->second, peer), record.place,
               fmt::format("peer {} is already defined at {}; remove one", shown(peer.cluster),
                           first->second.source));
  }
}

CurveKey parseServerKey(std::string_view text, const Config& config) {
  const CurveKey key = parseKey(text);
  if (key == CurveKey()) throw BadValue("no gateway has this key");
  if (config.publicKey != CurveKey() && key != config.publicKey) {
    throw BadValue(
        fmt::format("beside a Gateway section, this must be the key in {}", kPublicKeyFile));
  }
  return key;
}

ServerConfig readServer(const Record& record, const Config& config, Report& report) {
  ServerConfig server{.mungeSocket = config.mungeSocket};
  Fields fields(record, report);
  fields.require("ADDRESS",
                 [&](const Entry& entry) { server.address = parseDialledAddress(entry.value); });
  fields.require("KEY",
                 [&](const Entry& entry) { server.key = parseServerKey(entry.value, config); });
  fields.set("CLUSTER", server.cluster, parseClusterName);
  fields.set("MUNGE_SOCKET", server.mungeSocket,
             [&](const std::string& text) { return absolutePath(text, config.envDir); });
  fields.refuseTheRest();
  if (!config.cluster.empty() && (config.listen.empty() || config.mungeSocket == kNoMunge)) {
    report.error(
        record.place,
        "commands on other hosts need the gateway's LISTEN, and a MUNGE_SOCKET other than none");
  }
  return server;
}

}  // namespace

std::optional<ServerConfig> readFerryConf(Config& config, Report& report) {
  const std::string path = config.envDir + "/ferry.conf";
  const std::size_t errorsBefore = report.errors();
  const Records records = readRecords(
      path, {.sections = {"Gateway", "Peer", "Server", "Elastic", "Profile"}, .strict = true},
      report);
  const auto first = [&](std::string_view name) {
    return std::ranges::find(records, name, &Record::section);
  };
  const auto gateway = first("Gateway");
  const auto server = first("Server");
  if (gateway != records.end()) {
    readGateway(*gateway, config, report);
  } else if (report.errors() == errorsBefore && server == records.end()) {
    report.error(report.nextPlace(path), "there is no Gateway section");
  }
  for (const Record& record : records) {
    if (record.section == "Peer") {
      readPeer(record, config, report);
    } else if (const Record& earliest = *first(record.section);
               record.section != "Profile" && &record != &earliest) {
      report.error(record.place, fmt::format("there is already a {} section at {}", record.section,
                                             earliest.place.source));
    }
  }
  readElastic(records, config, report);
  if (server == records.end()) return std::nullopt;
  return readServer(*server, config, report);
}

}  // namespace ferry::conf
