// A gateway's validated configuration. It is plain data that the loader makes and nobody changes.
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

// A source says where a rule is written, as `file:line`.
using Source = std::string;
using CurveKey = std::array<std::uint8_t, 32>;

inline constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

// `all ~a b`: a name is in the list if it is included and not excluded, in any order.
// In a list of users, a name may be a user, an lsb.users group or a UNIX group; `name/` is a group.
struct NameList {
  bool all = false;
  std::vector<std::string> included;
  std::vector<std::string> excluded;
  std::string text;  // It is kept as written for display, and is empty if the key was left out.
  Source source;
};

struct PeerConfig {
  std::string cluster;
  std::string address;  // It is `host:port`, or empty if the peer dials this gateway.
  CurveKey key{};
  NameList users{.all = true};
  bool sharedFiles = false;
  bool sendsSecrets = false;
  Source source;
};

// A target is one entry of SNDJOBS_TO. `allclusters` has been expanded to one for each peer.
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
  // They are in the order written. A target's cluster may lack a Peer section.
  std::vector<Target> targets;
  std::string targetsText;
  Source targetsSource;
  NameList forwardUsers{.all = true};
  NameList receiveFrom;  // It lists clusters, and `all` stands for `allclusters`.
  // IMPT_JOBBKLG and IMPT_TASKBKLG; `infinit` is kUnlimited.
  std::optional<std::uint64_t> jobBacklog;
  std::optional<std::uint64_t> taskBacklog;
  std::uint64_t rescheduleTurns = 20;  // MAX_RSCHED_TIME, in units of Config::turnLength.
  bool rerunnable = false;
  bool portableJobs = false;
  // INTERACTIVE says whether its jobs must be interactive or must not be. If unset, both are taken.
  std::optional<bool> interactive;
  std::string backendQueue;
  std::vector<std::string> backendOptions;  // %P and %G have not been replaced yet.
  bool allowsExclusive = false;             // EXCLUSIVE.
  ResourceRules resources;
  QueuePolicy policy;
  Source source;
};

struct UserGroupConfig {
  std::string name;
  NameList members;       // Groups named here are defined earlier, so there are no loops.
  bool external = false;  // The members are written as `(!)`, so egroup lists them.
  std::string admins;
  std::vector<Share> shares;  // USER_SHARES.
};

// Pairs a local and a remote account of a UserMap row. A row with lists gives every pair.
struct UserMapping {
  std::string local;
  std::string remote;
  std::string cluster;  // If it is empty, the mapping applies to every peer.
  bool exports = false;
  Source source;
};

// A scope says which users, queues, projects or clusters a limit covers.
struct LimitScope {
  NameList names{.all = true};
  bool each = false;  // It is set by the PER_ form, in which each member has a counter of its own.
  // These users are left out by their own name, which unlike `~name` never stands for a group's
  // members. The `default` row of lsb.users leaves out those who have a row, but not the members of
  // groups that have one.
  std::set<std::string, std::less<>> exceptUsers;
};

// This is one cap on one resource. Limit sections, QJOB_LIMIT, UJOB_LIMIT, MAX_JOBS, MAX_PEND_JOBS
// and MAX_PEND_SLOTS all become these, and a section with two resources becomes two.
struct LimitConfig {
  std::string name;     // The section's NAME, the queue, the lsb.users row, or the cluster.
  std::string keyword;  // SLOTS, JOBS, FWD_TASKS, FWD_JOBS, QJOB_LIMIT, MAX_JOBS and so on.
  Resource resource = Resource::Unset;
  std::uint64_t max = 0;
  LimitScope users;
  LimitScope queues;
  LimitScope projects;
  LimitScope clusters;  // Only ForwardedTasks and ForwardedJobs use it.
  Source source;
};

// How a gateway reaches its cluster's scheduler.
struct BackendConfig {
  std::string binDir;  // BACKEND_BINDIR. If it is empty, the commands are sought on ferryd's PATH.
  std::string envDir;  // BACKEND_ENVDIR: the scheduler's own configuration.
  std::string user;    // BACKEND_USER.
  std::vector<std::string> abilities;  // BACKEND_ABILITIES.
  Seconds timeout{30};                 // BACKEND_TIMEOUT.
  Seconds pollInterval{5};             // BACKEND_POLL.
};

// The API, the status page and the metrics.
struct HttpConfig {
  std::string address;      // `host:port`, or empty.
  std::string certificate;  // Empty: no TLS.
  std::string key;
  bool anonymous = false;          // Other hosts may read without a token.
  std::vector<std::string> names;  // Further names by which clients know this host.
};

namespace conf {
struct BatchText;
}

struct Config {
  // These come from ferry.conf. Paths are absolute.
  std::string envDir;
  std::string cluster;
  std::string listen;       // It is `host:port`, or empty if the gateway only dials.
  std::string mungeSocket;  // MUNGE_SOCKET. If it is empty, MUNGE's default applies.
  HttpConfig http;
  bool logsJson = false;  // LOG_FORMAT.
  std::string stateDir;
  std::string spoolDir;
  std::string runner;  // If it is empty, the installed runner is used.
  BackendTraits adapter = defaultBackend();
  std::uint32_t slots = 1;
  std::vector<std::string> features;
  std::optional<std::vector<GpuDevice>> gpus;  // GPUS. It is unset for `auto`.
  std::vector<ResourceMapping> resourceMappings;
  BackendConfig backend;
  ElasticRules elastic;
  NameList admins;
  Uid minUid{1000};
  std::optional<Seconds> unknownAfter;  // UNKNOWN_AFTER. It is unset for `never`.
  // HISTORY_DAYS. The default covers two months of 31 days, plus a day for a change of summer time.
  Seconds historyPeriod = std::chrono::days(63);
  // KEEP_FILES_DAYS says how long private folders and undelivered output are kept.
  Seconds keepFilesPeriod = std::chrono::days(7);
  std::uint64_t minFreeBytes = std::uint64_t{256} << 20U;  // MIN_FREE_MB.
  std::uint64_t cacheBytes = std::uint64_t{20} << 30U;     // CACHE_GB.
  // WORKSPACES and CONTAINER_RUNTIMES. They are unset for `auto`.
  std::optional<bool> workspaces;
  std::optional<std::vector<ContainerRuntime>> runtimes;
  CurveKey publicKey{};
  CurveKey secretKey{};
  std::map<std::string, PeerConfig, std::less<>> peers;
  std::set<std::string, std::less<>> knownPeers;  // It includes former peers; see known_peers.h.

  // These come from lsf.conf.
  bool rootMayRunJobs = false;      // LSF_ROOT_USER.
  bool exitIfNoWorkDir = false;     // LSB_EXIT_IF_CWD_NOTEXIST.
  std::uint32_t launchRetries = 5;  // LSB_MC_INITFAIL_RETRY.
  std::string serverDir;            // LSF_SERVERDIR.
  MemoryControl memoryControl;      // LSB_MEMLIMIT_ENF_CONTROL.
  TemporaryFolders temporaryFolders;
  std::string mailProgram = "/usr/sbin/sendmail";  // LSB_MAILPROG.
  std::string mailTo = "!U";                       // LSB_MAILTO.

  // These come from lsb.params.
  std::vector<std::string> defaultQueues;  // There is at least one, and each exists.
  std::string defaultProject = "default";
  std::string defaultJobGroup;   // DEFAULT_JOBGROUP, with its %u and %p.
  std::string defaultOutputDir;  // DEFAULT_JOB_OUTDIR.
  Seconds cleanPeriod = std::chrono::hours(1);
  Seconds terminateInterval{10};                          // JOB_TERMINATE_INTERVAL.
  Seconds turnLength{60};                                 // MBD_SLEEP_TIME.
  Seconds submitRetryInterval{60};                        // SUB_TRY_INTERVAL.
  Seconds groupUpdateInterval = std::chrono::minutes(1);  // EGROUP_UPDATE_INTERVAL.
  std::uint32_t maxArraySize = bounds::kArrayElements;    // MAX_JOB_ARRAY_SIZE.
  bool dependsOnLatest = false;                           // JOB_DEP_LAST_SUB.
  std::uint32_t preExecRetries = 5;                       // MAX_PREEXEC_RETRY.
  std::uint32_t maxRequeues = 0;                          // MAX_JOB_REQUEUE. 0 means no bound.
  std::vector<Setting> parameters;                        // `bparams` lists these.

  ClusterResources resources;
  ClusterPolicy policy;
  std::vector<QueueConfig> queues;  // There is at least one, in the order written.
  std::map<std::string, UserGroupConfig, std::less<>> userGroups;
  std::vector<UserMapping> userMap;
  std::vector<HostGroup> hostGroups;  // They come from lsb.hosts, in the order written.
  std::vector<LimitConfig> limits;
  // These names in user lists are not lsb.users groups, so they should be users or UNIX groups.
  // They are kept as written.
  std::set<std::string> systemNames;
  // Jobs that run here get these `NAME=value` entries in place of their origin's `FERRY_*` and
  // `LSF_*` variables.
  std::vector<std::string> siteEnvironment;
  // These are the text that the configuration was made from, and its phase. See batch_text.h.
  std::shared_ptr<const conf::BatchText> text;
  std::size_t phase = 0;

  [[nodiscard]] const QueueConfig* findQueue(std::string_view name) const {
    for (const QueueConfig& queue : queues) {
      if (queue.name == name) return &queue;
    }
    return nullptr;
  }

  // Returns the queue whose priority, formula and shares order the jobs of this one.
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
