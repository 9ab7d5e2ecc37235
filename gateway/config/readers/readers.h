// One reader for each configuration file. Each adds to `config`, and may rely on what the readers
// above it have added. A file that is absent has no records.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/config/parse/key_table.h"

namespace ferry::conf {

using Records = std::vector<Record>;
// This is a line of a section that describes the whole cluster.
using ClusterLine = KeyLine<Config>;

// Returns the Server section, if there is one. A host with no gateway has only that, and gets no
// `stateDir`.
std::optional<ServerConfig> readFerryConf(Config& config, Report& report);
void readLsfConf(Config& config, Report& report);
void readElastic(const Records& records, Config& config, Report& report);
void readBackendResources(const Records& records, Config& config, Report& report);
void readLsbHosts(Config& config, Report& report);
// Reads the part of lsb.params that queues build on.
void readPolicyParams(const Records& records, Config& config, Report& report);
void readQueues(const Records& records, Config& config, Report& report);
void readUsers(const Records& records, Config& config, Report& report);
void readResources(const Records& records, Config& config, Report& report);
void readApplications(const Records& records, Config& config, Report& report);
void readParams(const Records& records, Config& config, Report& report);

// Returns the `NAME=value` lines of the folder's lsf.conf, without checking their values.
Record lsfConfRecord(const std::string& envDir, Report& report);

// Adds a copy of `scopes` that caps `resource`, if the entry sets a cap.
void addCap(const Entry& entry, Resource resource, const LimitConfig& scopes, Config& config);
// Calls addCap() for a key of a section that has no table.
void readCap(Fields& fields, std::string_view key, Resource resource, const LimitConfig& scopes,
             Config& config);

// Returns the line's value as an absolute path. A relative one starts at the configuration folder.
std::string pathIn(const ClusterLine& line);

// Parses the value of GPUS, other than `auto`.
std::vector<GpuDevice> parseGpus(std::string_view text);

// Returns a scope that covers one user, group or queue.
LimitScope scopeOf(const std::string& name, bool each = false);

// Returns whether the queue exists. A missing queue is a warning, or an error if its name resembles
// another queue's.
bool checkQueue(std::string_view queue, const Entry& entry, const Config& config, Report& report);
// Warns unless the cluster has a Peer section or is this one. It is an error instead if the cluster
// has never been a peer, and its name resembles a peer's.
void checkPeer(const std::string& cluster, const Entry& entry, const Config& config,
               Report& report);
// Parses a list of clusters, and calls checkPeer() for each.
NameList readClusterList(const Entry& entry, const Config& config, Report& report);

// Returns each name in a list of users, a share or a priority that is not an lsb.users group, with
// the place where it is first written.
std::map<std::string, Source> systemNamesIn(const Config& config);

}  // namespace ferry::conf
