// ferry.conf: this gateway and its peers, or the way to a gateway on another host.
#include <fmt/core.h>

#include <charconv>
#include <thread>

#include "gateway/config/files.h"
#include "gateway/config/keys.h"
#include "gateway/config/parse/text.h"
#include "gateway/config/readers/backend_options.h"
#include "gateway/config/readers/container_key.h"
#include "gateway/config/readers/readers.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::conf {
namespace {

constexpr std::uint32_t kMaxDays = 36'500;

Seconds parseDays(std::string_view text) {
  return std::chrono::days(parseNumber(text, 1, kMaxDays));
}

Seconds parseDaysOrMinutes(std::string_view text) {
  if (!upperCase(text).ends_with('M')) return parseDays(text);
  return std::chrono::minutes(parseNumber(trim(text.substr(0, text.size() - 1)), 1, kMaxDays));
}

// Warns if a scheduler describes the hosts, so that the line has no effect.
bool describesLocalHost(const ClusterLine& line) {
  if (line.config.adapter.queuesJobs)
    line.warn(line.entry.key + " is for the local adapter; it is ignored");
  return !line.config.adapter.queuesJobs;
}

void readFeatures(const ClusterLine& line) {
  std::vector<std::string> features;
  for (const std::string_view word : parseWords(line.value)) features.push_back(parseName(word));
  if (!describesLocalHost(line)) return;
  line.tolerate("bsub cannot ask for it", [&] { std::ranges::for_each(features, parseFeature); });
  line.config.features = std::move(features);
}

void readLogFormat(const ClusterLine& line) {
  line.config.logsJson = sameWord(line.value, "json");
  if (!line.config.logsJson && !sameWord(line.value, "text"))
    throw BadValue(fmt::format("{} is neither text nor json", shown(line.value)));
}

std::uint64_t parseGibibytes(std::string_view text) {
  constexpr double kMost = 1e9;
  double number = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool isInRange = number >= 0 && number <= kMost;
  if (end != text.data() + text.size() || !isInRange)
    throw BadValue(fmt::format("{} is not a number of GiB, such as 20 or 0.5", shown(text)));
  return static_cast<std::uint64_t>(number * (1U << 30U));
}

void readRuntimes(const ClusterLine& line) {
  if (sameWord(line.value, "auto")) return;
  std::vector<ContainerRuntime>& runtimes = line.config.runtimes.emplace();
  if (sameWord(line.value, "none")) return;
  for (const std::string_view name : parseWords(line.value)) runtimes.push_back(parseRuntime(name));
}

constexpr auto kGatewayKeys = std::to_array<Key<Config>>({
    {{"CLUSTER", kRequired,
      "This cluster's name: up to 63 letters, digits, `_`, `-` and `.`, with no `-` or `.` first; "
      "not `all`, `allclusters` or `others`"},
     [](const ClusterLine& line) { line.config.cluster = parseClusterName(line.value); }},
    {{"LISTEN", "none: only connect to peers",
      "`host:port` for peers and [login nodes](../admin/login-nodes.md). An IPv6 host goes in "
      "brackets, and `*` is every IPv4 interface"},
     [](const ClusterLine& line) { line.config.listen = parseAddress(line.value); }},
    {{"MUNGE_SOCKET", "MUNGE's default",
      "The socket of the `munged` that authenticates users on other hosts. `none` refuses commands "
      "from other hosts"},
     [](const ClusterLine& line) {
       line.config.mungeSocket = sameWord(line.value, kNoMunge) ? kNoMunge : pathIn(line);
     }},
    {{"STATE_DIR", "`state`", "The store, and the socket that commands use"},
     [](const ClusterLine& line) { line.config.stateDir = pathIn(line); }},
    {{"SPOOL_DIR", "`spool`", "Jobs' working files. Compute nodes must see it"},
     [](const ClusterLine& line) { line.config.spoolDir = pathIn(line); }},
    {{"ADAPTER", "`local`",
      "What runs the jobs: `local` for the gateway's own machine, [`slurm`](../admin/slurm.md), "
      "[`lsf`](../admin/lsf.md) or [`gridengine`](../admin/gridengine.md)"},
     [](const ClusterLine& line) { line.config.adapter = parseAdapter(line.value); }},
    {{"SLOTS", "the machine's cores", "`local` only: tasks that run here at once, 0 to 10,000,000"},
     [](const ClusterLine& line) {
       line.config.slots = parseNumber(line.value, 0, bounds::kTasks);
       describesLocalHost(line);
     }},
    {{"FEATURES", "none", "`local` only: the machine's boolean resources"}, readFeatures},
    {{"GPUS", "`auto`",
      "`local` only: the machine's [GPUs](resources.md#gpus-of-the-local-adapter). `auto` asks "
      "`nvidia-smi`, `none` leaves them alone, and a list has `INDEX[:MODEL[:MEMORY]]` for each"},
     [](const ClusterLine& line) {
       if (!sameWord(line.value, "auto") && describesLocalHost(line))
         line.config.gpus = parseGpus(line.value);
     }},
    {{"BACKEND_BINDIR", "found on `ferryd`'s `PATH`", "The folder of the scheduler's own commands"},
     [](const ClusterLine& line) { line.config.backend.binDir = pathIn(line); }},
    {{"BACKEND_ENVDIR", "see [lsf.md](../admin/lsf.md)",
      "`lsf` only: the folder of LSF's own `lsf.conf`"},
     [](const ClusterLine& line) { line.config.backend.envDir = pathIn(line); }},
    {{"BACKEND_USER", "see [lsf.md](../admin/lsf.md#where-lsf-refuses-root)",
      "`lsf` only: the account in which a gateway that runs as root makes its own calls to LSF"},
     [](const ClusterLine& line) { line.config.backend.user = line.value; }},
    {{"BACKEND_ABILITIES", "none",
      "`lsf` only: the optional features that this version of LSF supports; see "
      "[lsf.md](../admin/lsf.md)"},
     [](const ClusterLine& line) { line.config.backend.abilities = splitQuotedWords(line.value); }},
    {{"BACKEND_TIMEOUT", "30", "Seconds before a command of the back end is killed"},
     [](const ClusterLine& line) {
       line.config.backend.timeout = Seconds(parseNumber(line.value, 1));
     }},
    {{"BACKEND_POLL", "5",
      "Seconds between queries of the back end while nothing is expected to happen"},
     [](const ClusterLine& line) {
       line.config.backend.pollInterval = Seconds(parseNumber(line.value, 1));
     }},
    {{"ADMINS",
      "none",
      "Users and groups who administer, besides the gateway's own user",
      {.guard = Guard::Once}},
     [](const ClusterLine& line) { line.config.admins = listOf(line.entry, ListOf::Users); }},
    {{"MIN_UID",
      "1000",
      "Received jobs never run under a lower uid. The gateway's own user is exempt",
      {.guard = Guard::Rule}},
     [](const ClusterLine& line) { line.config.minUid = Uid{parseNumber(line.value)}; }},
    {{"RUNNER", "as installed", "The runner program, as compute nodes see it"},
     [](const ClusterLine& line) { line.config.runner = pathIn(line); }},
    {{"KEEP_FILES_DAYS", "7",
      "How long private folders and undelivered output are kept, 1 to 36,500"},
     [](const ClusterLine& line) { line.config.keepFilesPeriod = parseDays(line.value); }},
    {{"UNKNOWN_AFTER", "`never`",
      "Seconds that a link is down before the jobs running at that peer show as `UNKWN`, which "
      "[some tools](../user/clients.md#settings-that-all-tools-depend-on) take for success. The "
      "jobs are marked stale in any case"},
     [](const ClusterLine& line) {
       if (!sameWord(line.value, "never"))
         line.config.unknownAfter = Seconds(parseNumber(line.value, 1));
     }},
    {{"HISTORY_DAYS", "63",
      "How long `bhist` and `bacct` know an ended job, 1 to 36,500; `90m` is in minutes"},
     [](const ClusterLine& line) { line.config.historyPeriod = parseDaysOrMinutes(line.value); }},
    {{"HTTP", "none",
      "`host:port` of the [API, the status page and the metrics](../admin/monitoring.md)"},
     [](const ClusterLine& line) {
       // A bad address of the status page is no reason to keep jobs from running.
       line.tolerate("it is ignored", [&] { line.config.http.address = parseAddress(line.value); });
     }},
    {{"HTTP_CERT",
      "none",
      "The site's certificate with its chain, in PEM. `HTTP` then serves [only "
      "TLS](../admin/monitoring.md#other-hosts)",
      {.guard = Guard::Rule}},
     [](const ClusterLine& line) { line.config.http.certificate = pathIn(line); }},
    {{"HTTP_KEY", "`HTTP_CERT`",
      "The file with that certificate's key, in PEM and without a passphrase"},
     [](const ClusterLine& line) { line.config.http.key = pathIn(line); }},
    {{"HTTP_ANONYMOUS",
      "`N`",
      "`Y`: other hosts may read the status page and the metrics without a token",
      {.guard = Guard::Rule}},
     [](const ClusterLine& line) { line.config.http.anonymous = parseYesNo(line.value); }},
    {{"HTTP_NAMES", "none",
      "Further [names](../admin/monitoring.md#other-hosts) by which clients reach `HTTP` without "
      "TLS"},
     [](const ClusterLine& line) {
       std::string names(line.value);
       std::ranges::replace(names, ',', ' ');
       line.config.http.names = syntax::splitWords(names);
     }},
    {{"LOG_FORMAT", "`text`", "Or [`json`](../admin/operations.md#the-log)"}, readLogFormat},
    {{"MIN_FREE_MB", "256",
      "With fewer MiB free on the gateway's disk, new jobs are refused, and a running job that "
      "[writes much to a spool](../internals/spool.md#a-full-disk) on that disk is killed. 0 turns "
      "the floor off"},
     [](const ClusterLine& line) {
       line.config.minFreeBytes = std::uint64_t{parseNumber(line.value)} * bounds::kMiB;
     }},
    {{"CACHE_GB", "20",
      "How many GiB of the spool the [cache](../internals/cache.md) may keep between jobs, for all "
      "users together. Fractions count"},
     [](const ClusterLine& line) { line.config.cacheBytes = parseGibibytes(line.value); }},
    {{"WORKSPACES", "`auto`",
      "`Y` or `N`: whether the nodes allow the user namespaces that a copy of a "
      "[workspace](../user/workspaces.md) needs. `auto` goes by the gateway's own host"},
     [](const ClusterLine& line) {
       if (!sameWord(line.value, "auto")) line.config.workspaces = parseYesNo(line.value);
     }},
    {{"CONTAINER_RUNTIMES", "`auto`",
      "Which of `apptainer` and `podman` the nodes have, or `none`. `auto` goes by the gateway's "
      "`PATH`"},
     readRuntimes},
});

void readGateway(const Record& record, Config& config, Report& report) {
  config.stateDir = absolutePath("state", config.envDir);
  config.spoolDir = absolutePath("spool", config.envDir);
  config.slots = std::max(1U, std::thread::hardware_concurrency());
  Fields fields(record, report);
  readTable(kGatewayKeys, fields, config, config, report);
  fields.refuseTheRest();
  if (config.http.certificate.empty() && !config.http.key.empty())
    report.error(record.place, "HTTP_KEY needs HTTP_CERT");
  if (config.http.key.empty()) config.http.key = config.http.certificate;
  if (config.stateDir == config.spoolDir)
    report.error(record.place, "STATE_DIR and SPOOL_DIR must be different folders");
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

using PeerLine = KeyLine<PeerConfig>;

void readPeerName(const PeerLine& line) {
  if (line.value == line.config.cluster) {
    throw BadValue(fmt::format(
        "{} is this gateway; a card goes into the other gateway's ferry.conf", shown(line.value)));
  }
  line.section.cluster = parseClusterName(line.value);
}

constexpr auto kPeerKeys = std::to_array<Key<PeerConfig>>({
    {{"CLUSTER", kRequired, "The peer's name"}, readPeerName},
    {{"KEY", kRequired, "Its public key. No two clusters may share one"},
     [](const PeerLine& line) {
       line.section.key = parsePeerKey(line.value, line.section.cluster, line.config);
     }},
    {{"ADDRESS", "none: the peer connects", "`host:port`"},
     [](const PeerLine& line) { line.section.address = parseDialledAddress(line.value); }},
    {{"SHARED_FS", "`N`",
      "`Y`: both clusters see the same files, so no [folders are "
      "compared](../user/files.md#what-a-cluster-sees) and no files travel. It takes effect only "
      "when both sides say `Y`"},
     [](const PeerLine& line) { line.section.sharedFiles = parseYesNo(line.value); }},
    {{"SEND_SECRETS", "`N`",
      "`Y`: jobs take their [credentials](../user/files.md#credentials) to this peer, which suits "
      "a site's own clusters"},
     [](const PeerLine& line) { line.section.sendsSecrets = parseYesNo(line.value); }},
    {{"USERS", "`all`",
      "Local accounts that the peer's jobs may run as. `all` leaves out `ADMINS`. Root and "
      "`nobody` are allowed only if they are listed by name, as in `all root`"},
     [](const PeerLine& line) { line.section.users = listOf(line.entry, ListOf::Users); }},
});

void readPeer(const Record& record, Config& config, Report& report) {
  PeerConfig peer{.source = record.place.source};
  Fields fields(record, report);
  readTable(kPeerKeys, fields, peer, config, report);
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

std::vector<KeyInfo> gatewayKeys() { return infoOf(kGatewayKeys); }

std::vector<KeyInfo> peerKeys() { return infoOf(kPeerKeys); }

std::optional<ServerConfig> readFerryConf(Config& config, Report& report) {
  const std::string path = config.envDir + "/ferry.conf";
  const std::size_t errorsBefore = report.errors();
  const Records records = recordsOf(
      readLines(path, report),
      {.sections = {"Gateway", "Peer", "Server", "Elastic", "Profile", "BackendResources"},
       .strict = true},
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
               record.section != "Profile" && record.section != "BackendResources" &&
               &record != &earliest) {
      report.error(record.place, fmt::format("there is already a {} section at {}", record.section,
                                             earliest.place.source));
    }
  }
  readElastic(records, config, report);
  readBackendResources(records, config, report);
  if (server == records.end()) return std::nullopt;
  return readServer(*server, config, report);
}

}  // namespace ferry::conf
