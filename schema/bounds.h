// The largest sizes that Ferry accepts from users, peers and configuration files.
// docs/reference/commands.md and docs/reference/configuration.md state them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ferry::bounds {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

inline constexpr std::size_t kScriptBytes = 16 * kMiB;
inline constexpr std::size_t kEnvironmentBytes = 4 * kMiB;
// LSF's own bound on a command line, a job name and a path.
inline constexpr std::size_t kTextBytes = 4094;
// A name made from the command is cut to this, since names stay in memory.
inline constexpr std::size_t kDefaultNameBytes = 255;
// The name of a user, group, queue, project, host or cluster.
inline constexpr std::size_t kNameBytes = 511;
// The entries of one list in a submission, such as -q or -clusters.
inline constexpr std::size_t kListEntries = 256;
inline constexpr std::uint32_t kTasks = 10'000'000;
// A resource requirement: its text, and how deeply it nests.
inline constexpr std::size_t kExpressionBytes = 64 * kKiB;
inline constexpr std::size_t kExpressionDepth = 64;
// The hosts of one cluster.
inline constexpr std::size_t kHosts = 100'000;
// The partitions of one Slurm cluster, and the sum of their numbers of nodes.
inline constexpr std::size_t kPartitions = 1000;
inline constexpr std::size_t kPartitionMembers = 1'000'000;
inline constexpr std::uint32_t kArrayElements = 1'000'000;
inline constexpr std::uint32_t kArrayIndex = 2'147'483'646;
// The jobs and elements that one dependency names.
inline constexpr std::size_t kDependedOn = 100'000;
// The jobs and elements that all of one user's waiting dependencies name. A set of jobs that
// several of them share counts once.
inline constexpr std::size_t kDependedOnPerUser = 5'000'000;
// Jobs named in one request; a client with more sends several.
inline constexpr std::size_t kJobsPerRequest = 1000;
// The attempts whose use one request to a helper reads.
inline constexpr std::size_t kUsesPerRead = 500;
// The most that is copied back automatically from a private folder. If a job leaves more, the files
// stay at the executor for `ferry fetch`.
inline constexpr std::size_t kLeftoverEntries = 10'000;
inline constexpr std::uint64_t kLeftoverBytes = 1024 * kMiB;

// An input of this size counts in placement, and a job names this many at most.
inline constexpr std::uint64_t kDatasetBytes = 4 * kMiB;
inline constexpr std::size_t kDatasetsPerJob = 4;
// The datasets that a peer says it holds.
inline constexpr std::size_t kCachedDatasets = 1000;
inline constexpr std::size_t kConfigFileBytes = 64 * kMiB;
inline constexpr std::size_t kIncludeDepth = 16;
// A summary names each receiving queue, and with this many it still fits in a frame.
inline constexpr std::size_t kQueues = 2000;
inline constexpr std::size_t kUserGroups = 100'000;
inline constexpr std::size_t kHostGroups = 10'000;
// The stored job groups of one owner.
inline constexpr std::size_t kJobGroupsPerUser = 10'000;
// A site's own numeric resources in one cluster. Each takes two of the cluster's abilities.
inline constexpr std::size_t kCountedResources = 64;
inline constexpr std::size_t kGpusPerHost = 1000;

inline constexpr std::size_t kClientFrameBytes = kScriptBytes + kEnvironmentBytes + kMiB;
// The body of a request to the HTTP API. JSON's escapes make a script longer.
inline constexpr std::size_t kApiBodyBytes = 24 * kMiB;
inline constexpr std::size_t kPeerFrameBytes = 4 * kMiB;
// Small enough that a control message never waits long behind one.
inline constexpr std::size_t kChunkBytes = 256 * kKiB;
// One piece of an interactive job's input.
inline constexpr std::size_t kInputEventBytes = 64 * kKiB;

}  // namespace ferry::bounds
