// What gateways say to each other. docs/internals/architecture.md describes the protocol.
#pragma once

#include <variant>

#include "schema/attempt.h"
#include "schema/job_view.h"
#include "schema/link.h"
#include "schema/live_use.h"

namespace ferry {

// A gateway speaks its own version of the protocol and the one before. It sends Hello in the older,
// and then uses the newest that both sides speak.
inline constexpr std::uint32_t kPeerProtocolVersion = 1;
inline constexpr std::uint32_t kOldestPeerProtocolVersion = 1;
static_assert(kPeerProtocolVersion == 1 || kOldestPeerProtocolVersion == kPeerProtocolVersion - 1);

// Origin to executor: run this attempt.
struct Forward {
  AttemptKey key;
  JobSpec spec;
  CopyOnWrite<JobDetails> details;
  std::string queue;               // At the executor.
  std::vector<std::string> runAs;  // The origin's UserMap exports; empty for the same name.
  bool sharedFiles = false;        // The origin's SHARED_FS for this peer.
  // The job was killed, held or recalled while this message was in the outbox, so the executor must
  // give it back without starting it.
  bool withdrawn = false;
  // The executor has lost its record of the attempt. It must answer from its spool, and start
  // nothing.
  bool mayHaveRun = false;
  Mobility mobility = Mobility::Unstated;
  // The executor's nodes were lately found not to see the job's folders, whatever its gateway sees.
  bool foldersUnseen = false;
};

// Origin to executor.
struct Control {
  AttemptKey key;
  Intent intent = Intent::Run;
  EndReason reason = EndReason::None;  // With Kill.
  std::int32_t signal = 0;  // To be sent once. With Kill, SIGKILL skips the gentler signals.
  bool paused = false;      // The origin's RUN_WINDOW is closed.
};

// Origin to executor: the result and the output are safe here, so forget the attempt. If the
// attempt's number is 0, it only brings the conclusion of a job that has run there before.
struct Release {
  AttemptKey key;
  bool keepOutput = false;     // The origin has no full copy, so keep the attempt's folder.
  bool tookLeftovers = false;  // The origin has copied everything in the private folder.
  Conclusion conclusion;
};

// Executor to origin, on each change of phase.
struct Report {
  AttemptKey key;
  Execution execution;
  Intent askedThere = Intent::Run;  // With Returned: what a user at the executor asked for.
  EndReason killedBy = EndReason::None;
  // With a refusal: the executor's Summary::capacityGeneration at that time.
  std::uint64_t capacityGeneration = 0;
};

// Executor to origin, while they reconcile: an attempt that the executor has.
struct Holding {
  AttemptKey key;
  JobSpec spec;
  CopyOnWrite<JobDetails> details;
  std::string queue;
  Execution execution;
};

// Origin to executor, while they reconcile and before the origin's own HoldingsEnd: send a Holding
// for each of these jobs that is in your history.
struct Inquiry {
  std::vector<JobId> jobs;
};

// Follows the last Holding.
struct HoldingsEnd {};

// Origin to executor: every Holding has had its answer, so attempts may start again.
struct Reconciled {};

// Stands for a message or a frame of a kind that only a newer peer knows. It is never sent.
struct UnknownKind {};

using MessageBody = std::variant<Forward, Control, Release, Report, Holding, HoldingsEnd,
                                 Reconciled, Inquiry, UnknownKind>;

// A message changes a job, so it travels through the outbox, which delivers it once and in order.
struct Message {
  MessageBody body;
};

// How far the two outboxes between a pair of gateways have got, as one of the gateways has stored
// it. "Ours" are that gateway's messages.
struct Progress {
  Nonce era;              // Names this run of sequence numbers. Reconciling begins a new one.
  Sequence transmitted;   // The highest of ours that may have been sent.
  Sequence acknowledged;  // The highest of ours that the peer has stored.
  Sequence applied;       // The highest of the peer's that we have stored.
};

// Opens a session. Each side repeats it until it gets one that echoes its own session number.
struct Hello {
  std::string cluster;
  Epoch epoch;
  Progress progress;
  bool established = false;  // The sender needs no answer.
  // The sender has begun a new era, and has found that the receiver's store may have lost
  // something.
  bool receiverBehind = false;
  JobId highestIdSeen;  // The highest of the receiver's job ids that the sender has seen.
  // The newest protocol version that the sender speaks. 0: the version of this frame.
  std::uint32_t newestVersion = 0;
  std::string release;
  std::uint16_t revision = 0;  // As in Summary.
  std::string lastDrop;        // Why the sender ended its previous session, for a person to read.
};

// Sent after messages were stored, and when the link has been quiet.
struct Acknowledge {
  Sequence applied;
};

// Carries one message of the outbox.
struct Delivery {
  Sequence sequence;
  Message message;
  std::vector<Content> contents;  // A Forward's script and environment, where they are small.
};

// Hosts that each have this much free, as a large cluster states it.
struct FreeHosts {
  std::uint32_t hosts = 0;
  std::uint32_t slots = 0;
  std::uint32_t mebibytes = 0;
  std::uint16_t gpus = 0;
  bool idle = false;
  std::string gpuModel;  // If a host has several models free, their names with commas between.

  auto operator<=>(const FreeHosts&) const = default;
};

// The hosts of one back-end queue of a large cluster, without their names and in rounded figures.
struct RoundedHosts {
  std::uint32_t set = 0;  // Its number in the host list.
  std::uint64_t slots = 0;
  std::vector<FreeHosts> free;

  auto operator<=>(const RoundedHosts&) const = default;
};

// What a summary says in the place of its host classes, if those would make it too large. The
// hosts themselves are then fetched with ReadHosts.
struct HostDigest {
  std::uint64_t hosts = 0;
  std::uint64_t slots = 0;
  std::uint64_t freeSlots = 0;
  // It changes when a host comes, goes or is altered, but not with what is free on it.
  std::uint64_t sizes = 0;
  std::vector<RoundedHosts> sets;

  auto operator<=>(const HostDigest&) const = default;
};

// Copies of kills that wait in the outbox behind other messages. A kill is final, so it may be
// applied early and twice.
struct EarlyKills {
  std::vector<Control> kills;
};

// What a receiving queue offers to one peer.
struct QueueOffer {
  std::string queue;
  std::vector<HostClass> hosts;
  bool hasBacklog = false;         // Jobs may wait here.
  std::uint64_t backlogJobs = 0;   // How many more jobs may wait.
  std::uint64_t backlogTasks = 0;  // How many more tasks may wait.
  bool allowsExclusive = false;
  RunLimits ceilings;
  // The tasks that wait in its back end's queue. They get any workers that wake before a new job
  // does.
  std::uint64_t waitingTasks = 0;
  std::uint32_t hostSet = 0;  // With a HostDigest: the RoundedHosts::set of its hosts.

  auto operator<=>(const QueueOffer&) const = default;
};

// What a job or a reservation takes of a cluster, and for how long at most.
struct ResourceHold {
  WallTime from;   // Zero: it has already begun.
  WallTime until;  // Zero: its end is not known.
  std::uint64_t slots = 0;
  std::uint64_t memoryBytes = 0;
  std::uint64_t gpus = 0;

  auto operator<=>(const ResourceHold&) const = default;
};

// What a cluster offers to one peer. It is sent whenever it changes, and replaces the previous one.
struct Summary {
  std::string host;
  std::string admin;
  std::vector<HostClass> hosts;  // The whole cluster.
  std::vector<QueueOffer> queues;
  Sequence applied;  // The receiver's last message that the figures above allow for.
  // Grows whenever a refused job might now be taken: a job ended, or the rules changed.
  std::uint64_t capacityGeneration = 0;
  std::uint64_t rulesVersion = 0;      // Grows when the configuration or a group changes.
  std::vector<std::string> abilities;  // See abilities.h.
  std::string problem;  // Not empty: the back end does not answer, so the hosts are as last seen.
  // The sender's gateway alone decides when jobs start, so the receiver can plan from `holds`.
  bool plannable = false;
  std::vector<ResourceHold> holds;
  std::uint16_t revision = 0;        // The sender's kRevision. 0.2.0 sends none, which reads as 0.
  bool sharedFiles = false;          // The sender's SHARED_FS for the receiver.
  bool drained = false;              // The sender is drained, or has drained the receiver.
  std::optional<HostDigest> digest;  // If it is present, no host class is.

  auto operator<=>(const Summary&) const = default;
};

// Asks for one page of the host list. The first page fixes the figures of all that follow.
struct ReadHosts {
  std::uint32_t page = 0;
};

// The part of a HostClass that changes as jobs come and go.
struct HostFigures {
  std::string names;
  std::uint32_t hosts = 0;
  std::uint32_t freeSlots = 0;
  std::uint64_t freeMemoryBytes = 0;
  std::uint32_t freeGpus = 0;
  HostState state = HostState::Open;
};

// A back-end queue that has a host, and how many of the host's slots it may use.
struct HostMembership {
  std::uint32_t set = 0;
  std::uint32_t slots = 0;

  auto operator<=>(const HostMembership&) const = default;
};

// Hosts that are built alike, and belong to the same back-end queues.
struct HostKind {
  HostClass kind;                    // Without the members of HostFigures.
  std::vector<HostMembership> sets;  // Set 0 is the whole cluster, and is not listed.
  std::vector<HostFigures> hosts;
};

struct HostPage {
  std::uint32_t page = 0;
  bool last = false;
  std::uint64_t sizes = 0;  // As in HostDigest.
  std::vector<HostKind> kinds;
};

// Why the receiver's jobs of this class wait at the sender.
struct WaitReason {
  std::string user;  // At the origin.
  std::string project;
  std::uint32_t tasks = 0;
  Verdict verdict;
  std::vector<JobId> jobs;  // Some of those that it applies to.

  auto operator<=>(const WaitReason&) const = default;
};

// It is sent whenever it changes, and replaces the previous one.
struct WaitReasons {
  std::vector<WaitReason> reasons;
};

// How much of one of the receiver's datasets the sender's cache holds.
struct CachedDataset {
  std::string user;      // At the receiver.
  std::uint64_t id = 0;  // As in Dataset.
  std::uint64_t bytes = 0;
  WallTime used;

  auto operator<=>(const CachedDataset&) const = default;
};

// It is sent whenever it changes, and replaces the previous one.
struct CacheContents {
  std::vector<CachedDataset> datasets;  // The most recently used.
  std::uint64_t bytesPerSecond = 0;     // How fast files have come from the receiver. 0: not known.

  bool operator==(const CacheContents&) const = default;
};

// The latest use of some of the receiver's jobs.
struct UseReport {
  WallTime sent;  // By the same clock as the times in `uses`.
  std::vector<AttemptUse> uses;
};

// The digest of a listing's root; see cache.h.
using ListingId = Strong<struct ListingIdTag>;

// The blocks of a listing are numbered from 0: first its own, and then those of each of its files.
// The answer has as many of these as fit in a chunk.
struct ReadBlocks {
  ListingId listing;
  std::vector<std::uint32_t> numbers;
};

// Asks for one chunk. The reader keeps only a few requests open at a time, which limits how much
// data is in flight.
struct ReadChunk {
  Nonce request;
  AttemptKey key;
  Part part = Part::Unset;
  std::uint64_t offset = 0;
  std::uint32_t copy = 0;  // For a part of a FileCopy: its index in JobDetails::copies.
  // If this is present, nothing is read, and the event is passed to the interactive attempt. The
  // answer has Chunk::missing set if the attempt did not take it.
  std::optional<InputEvent> inputEvent;
  std::uint32_t mostBytes = 0;  // 0: bounds::kChunkBytes, which 0.2.0 sends in any case.
  // Unless this is 0, the sender may answer with a listing's root: for a folder or a pattern, and
  // for a file of up to this size.
  std::uint64_t listsUpTo = 0;
  ListingId staleListing;            // The reader could not get all of that one's blocks.
  std::optional<ReadBlocks> blocks;  // If this is present, `offset` is unused.
};

struct Chunk {
  Nonce request;
  std::string bytes;     // Empty at the end.
  std::string problem;   // Not empty: the read failed.
  std::string checksum;  // The ContentHash of `bytes`. Blocks need none, having their own.
  // With Input and CopyIn, the next three describe the whole file.
  std::uint64_t fileBytes = 0;
  std::uint32_t fileMode = 0;
  std::uint64_t fileVersion = 0;  // Differs once the file has been changed or replaced.
  bool missing = false;           // With a problem: there is no such file.
  Millis readTime{};    // How long the sender took to read it, which says nothing about the link.
  bool listed = false;  // The bytes are a listing's root.
  bool stale = false;   // With a problem: the listing is out of date.
};

using FrameBody =
    std::variant<Hello, Acknowledge, Delivery, Summary, WaitReasons, ReadChunk, Chunk, EarlyKills,
                 ReadHosts, HostPage, CacheContents, UseReport, UnknownKind>;

// The frames of a session are counted in each lane, so that a lost one is noticed. ReadChunk and
// Chunk belong to no session, since the reader asks again for a chunk that does not come.
struct Frame {
  std::uint32_t version = kOldestPeerProtocolVersion;
  Nonce senderSession;
  Nonce receiverSession;
  std::uint64_t count = 0;
  FrameBody body;
  WallTime sent;  // Only to tell a person that the clocks differ.
  LinkLane lane = LinkLane::Messages;
};

}  // namespace ferry
