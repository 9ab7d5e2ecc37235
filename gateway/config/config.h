// A gateway's validated configuration. Plain data: the loader makes it, and nobody changes it.
#pragma once

#include <array>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gateway/config/elastic_rules.h"
#include "gateway/config/policy_rules.h"
#include "gateway/config/resource_rules.h"
#include "schema/bounds.h"
#include "schema/client.h"
#include "schema/orders.h"

namespace ferry {

// Where a rule is written, as `file:line`.
using Source = std::string;
using CurveKey = std::array<std::uint8_t, 32>;

inline constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

// `all ~a b`: a name is in the list if it is included and not excluded, in any order.
// In a list of users, a name may be a user, an lsb.users group or a UNIX group; `name/` is a group.
struct NameList {
  bool all = false;
  std::vector<std::string> included;
  std::vector<std::string> excluded;
  std::string text;  // As written, for display; empty if the key was left out.
  Source source;
};

struct PeerConfig {
  std::string cluster;
  std::string address;  // `host:port`; empty if the peer dials.
  CurveKey key{};
  NameList users{.all = true};
  bool sharedFiles = false;
  bool sendsSecrets = false;
  Source source;
};

// One entry of SNDJOBS_TO, with `allclusters` already expanded to every peer.
struct Target {
  std::string queue;
  std::string cluster;
  std::uint32_t preference = 0;
};

struct QueueConfig {
  std::string name;
  std::string description;
  std::int32_t priority = 1;
  NameList users{.all = true};
  bool remoteOnly = false;  // HOSTS=none.
  std::string hostsText;
  Source hostsSource;
  std::vector<Target> targets;  // In the order written. A cluster may lack a Peer section.
  std::string targetsText;
  Source targetsSource;
  NameList forwardUsers{.all = true};
  NameList receiveFrom;  // Clusters; `all` stands for `allclusters`.
  // IMPT_JOBBKLG and IMPT_TASKBKLG; `infinit` is kUnlimited.
  std::optional<std::uint64_t> jobBacklog;
  std::optional<std::uint64_t> taskBacklog;
  std::uint64_t rescheduleTurns = 20;  // MAX_RSCHED_TIME, in units of Config::turnLength.
  bool rerunnable = false;
  bool portableJobs = false;
  std::optional<bool> interactive;  // INTERACTIVE: what its jobs must be. None: either.
  std::string backendQueue;
  std::vector<std::string> backendOptions;  // Words, with %P and %G still in them.
  bool allowsExclusive = false;             // EXCLUSIVE.
  ResourceRules resources;
  QueuePolicy policy;
  Source source;
};

struct UserGroupConfig {
  std::string name;
  NameList members;       // Groups named here are defined earlier, so there are no loops.
  bool external = false;  // `(!)`: egroup lists the members.
  std::string admins;
  std::vector<Share> shares;  // USER_SHARES.
};

// One local and one remote account of a UserMap row; rows with lists give every pair.
struct UserMapping {
  std::string local;
  std::string remote;
  std::string cluster;  // Empty: every peer.
  bool exports = false;
  Source source;
};

// Whom one kind of consumer covers in a limit.
struct LimitScope {
  NameList names{.all = true};
  bool each = false;  // The PER_ form: each member has a counter of its own.
  // Users left out by their own name: unlike `~name`, this never stands for a group's members.
  // The `default` row of lsb.users leaves out those who have a row, but not their groups' members.
  std::set<std::string, std::less<>> exceptUsers;
};

// One cap on one resource. Limit sections, QJOB_LIMIT, UJOB_LIMIT, MAX_JOBS, MAX_PEND_JOBS and
// MAX_PEND_SLOTS all become these; a section with two resources becomes two.
struct LimitConfig {
  std::string name;     // The section's NAME, the queue, the lsb.users row, or the cluster.
  std::string keyword;  // SLOTS, JOBS, FWD_TASKS, FWD_JOBS, QJOB_LIMIT, MAX_JOBS and so on.
  Resource resource = Resource::Unset;
  std::uint64_t max = 0;
  LimitScope users;
  LimitScope queues;
  LimitScope projects;
  LimitScope clusters;  // Only with ForwardedTasks and ForwardedJobs.
  Source source;
};

// How a gateway reaches its cluster's scheduler.
struct BackendConfig {
  std::string binDir;                  // BACKEND_BINDIR. Empty: found on ferryd's PATH.
  std::string envDir;                  // BACKEND_ENVDIR: the scheduler's own configuration.
  std::vector<std::string> abilities;  // BACKEND_ABILITIES.
  Seconds timeout{30};                 // BACKEND_TIMEOUT.
  Seconds pollInterval{5};             // BACKEND_POLL.
};

namespace conf {
struct BatchText;
}

struct Config {
  // ferry.conf. Paths are absolute.
  std::string envDir;
  std::string cluster;
  std::string listen;       // `host:port`; empty to dial only.
  std::string mungeSocket;  // MUNGE_SOCKET. Empty: MUNGE's default.
  std::string http;         // `host:port` of the status page and the metrics, or empty.
  bool logsJson = false;    // LOG_FORMAT.
  std::string stateDir;
  std::string spoolDir;
  std::string runner;  // Empty: as installed.
  BackendTraits adapter = defaultBackend();
  std::uint32_t slots = 1;
  std::vector<std::string> features;
  BackendConfig backend;
  ElasticRules elastic;
  NameList admins;
  Uid minUid{1000};
  std::optional<Seconds> unknownAfter;  // UNKNOWN_AFTER. None: never.
  // HISTORY_DAYS. Two months of 31 days, and a day for a change of summer time.
  Seconds historyPeriod = std::chrono::days(63);
  Seconds keepFilesPeriod = std::chrono::days(7);  // KEEP_FILES_DAYS: scratch, undelivered output.
  std::uint64_t minFreeBytes = std::uint64_t{256} << 20U;  // MIN_FREE_MB.
  CurveKey publicKey{};
  CurveKey secretKey{};
  std::map<std::string, PeerConfig, std::less<>> peers;
  std::set<std::string, std::less<>> knownPeers;  // Also former ones; see known_peers.h.

  // lsf.conf.
  bool rootMayRunJobs = false;                     // LSF_ROOT_USER.
  bool exitIfNoWorkDir = false;                    // LSB_EXIT_IF_CWD_NOTEXIST.
  std::uint32_t launchRetries = 5;                 // LSB_MC_INITFAIL_RETRY.
  std::string serverDir;                           // LSF_SERVERDIR.
  MemoryControl memoryControl;                     // LSB_MEMLIMIT_ENF_CONTROL.
  std::string mailProgram = "/usr/sbin/sendmail";  // LSB_MAILPROG.
  std::string mailTo = "!U";                       // LSB_MAILTO.

  // lsb.params.
  std::vector<std::string> defaultQueues;  // Never empty, and each exists.
  std::string defaultProject = "default";
  Seconds cleanPeriod = std::chrono::hours(1);
  Seconds terminateInterval{10};                          // JOB_TERMINATE_INTERVAL.
  Seconds turnLength{60};                                 // MBD_SLEEP_TIME.
  Seconds submitRetryInterval{60};                        // SUB_TRY_INTERVAL.
  Seconds groupUpdateInterval = std::chrono::minutes(1);  // EGROUP_UPDATE_INTERVAL.
  std::uint32_t maxArraySize = bounds::kArrayElements;    // MAX_JOB_ARRAY_SIZE.
  bool dependsOnLatest = false;                           // JOB_DEP_LAST_SUB.
  std::uint32_t preExecRetries = 5;                       // MAX_PREEXEC_RETRY.
  std::uint32_t maxRequeues = 0;                          // MAX_JOB_REQUEUE. 0: no bound.
  std::vector<Setting> parameters;                        // What `bparams` lists.

  ClusterResources resources;
  ClusterPolicy policy;
  std::vector<QueueConfig> queues;  // In the order written; never empty.
  std::map<std::string, UserGroupConfig, std::less<>> userGroups;
  std::vector<UserMapping> userMap;
  std::vector<LimitConfig> limits;
  // Names in user lists that are not lsb.users groups, as written: users or UNIX groups.
  std::set<std::string> systemNames;
  // What jobs that run here get in place of the origin's `FERRY_*` and `LSF_*`, as `NAME=value`.
  std::vector<std::string> siteEnvironment;
  // What it was made from, and which of the text's phases. See batch_text.h.
  std::shared_ptr<const conf::BatchText> text;
  std::size_t phase = 0;

  [[nodiscard]] const QueueConfig* findQueue(std::string_view name) const {
    for (const QueueConfig& queue : queues) {
      if (queue.name == name) return &queue;
    }
    return nullptr;
  }

  // The queue whose priority, formula and shares order the jobs of this one.
  [[nodiscard]] const QueueConfig& leaderOf(const QueueConfig& queue) const {
    return queue.policy.master.empty() ? queue : *findQueue(queue.policy.master);
  }
  void leaderOf(QueueConfig&& queue) const = delete;

  [[nodiscard]] const PeerConfig* findPeer(std::string_view name) const {
    const auto found = peers.find(name);
    return found == peers.end() ? nullptr : &found->second;
  }
};

}  // namespace ferry
