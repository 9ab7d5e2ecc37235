// What gateways say to each other. docs/internals/architecture.md describes the protocol.
#pragma once

#include <variant>

#include "schema/attempt.h"

namespace ferry {

// A gateway speaks its own version and the one before. It greets in the older, and then uses the
// newest that both sides speak.
inline constexpr std::uint32_t kPeerProtocolVersion = 1;
inline constexpr std::uint32_t kOldestPeerProtocolVersion = 1;
static_assert(kPeerProtocolVersion == 1 || kOldestPeerProtocolVersion == kPeerProtocolVersion - 1);

// Origin to executor: run this attempt.
struct Forward {
  AttemptKey key;
  JobSpec spec;
  JobDetails details;
  std::string queue;               // At the executor.
  std::vector<std::string> runAs;  // The origin's UserMap exports; empty for the same name.
  bool sharedFiles = false;        // The origin's SHARED_FS for this peer.
  bool withdrawn = false;          // Overtaken in the outbox: give it back unstarted.
  bool mayHaveRun = false;  // The executor lost its record: look in the spool, start nothing.
  Mobility mobility = Mobility::Unstated;
};

// Origin to executor.
struct Control {
  AttemptKey key;
  Intent intent = Intent::Run;
  EndReason reason = EndReason::None;  // With Kill.
  std::int32_t signal = 0;             // To send once; with Kill, SIGKILL skips the gentler ones.
  bool paused = false;                 // The origin's RUN_WINDOW is closed.
};

// Origin to executor: the result and the output are safe here, so forget the attempt.
struct Release {
  AttemptKey key;
  bool keepOutput = false;     // The origin could not copy it, so the folder stays for a while.
  bool tookLeftovers = false;  // All that the private folder holds is home.
};

// Executor to origin, on each change of phase.
struct Report {
  AttemptKey key;
  Execution execution;
  Intent askedThere = Intent::Run;  // With Returned: what a user at the executor asked for.
  EndReason killedBy = EndReason::None;
  std::uint64_t capacityGeneration =
      0;  // The executor's Summary::capacityGeneration when it refused.
};

// Executor to origin, while they reconcile: an attempt that the executor has.
struct Holding {
  AttemptKey key;
  JobSpec spec;
  JobDetails details;
  std::string queue;
  Execution execution;
};

// Origin to executor, before its own HoldingsEnd: send a Holding for each of these in the history.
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

// Changes a job, so it travels through the outbox.
struct Message {
  MessageBody body;
};

// How far the two outboxes between a pair of gateways have got, as one of them has it stored.
struct Progress {
  Nonce era;              // Names the numbering; both sides start anew when they reconcile.
  Sequence transmitted;   // The highest of ours that may have left.
  Sequence acknowledged;  // The highest of ours that the peer has stored.
  Sequence applied;       // The highest of the peer's that we have stored.
};

struct Hello {
  std::string cluster;
  Epoch epoch;
  Progress progress;
  bool established = false;  // The sender needs no answer.
  bool receiverBehind =
      false;            // The sender has begun a new era, and found the receiver's store lacking.
  JobId highestIdSeen;  // Among the receiver's jobs.
  std::uint32_t newestVersion = 0;  // Of the protocol. 0: that of the frame.
  std::string release;
  std::uint16_t revision = 0;  // As in Summary.
};

// Sent after messages were stored, and when the link has been quiet.
struct Acknowledge {
  Sequence applied;
};

struct Delivery {
  Sequence sequence;
  Message message;
  std::vector<Content> contents;  // A Forward's script and environment, where they are small.
};

// What a receiving queue offers to one peer.
struct QueueOffer {
  std::string queue;
  std::vector<HostClass> hosts;
  bool hasBacklog = false;         // Jobs may wait here.
  std::uint64_t backlogJobs = 0;   // How many more may.
  std::uint64_t backlogTasks = 0;  // How many more tasks may.
  bool allowsExclusive = false;
  RunLimits ceilings;
  std::uint64_t waitingTasks = 0;  // In its back end. They have first call on workers that wake.

  auto operator<=>(const QueueOffer&) const = default;
};

// What a job or a reservation takes of a cluster, and for how long at most.
struct Hold {
  WallTime from;   // Never: it has begun.
  WallTime until;  // Never: there is no telling.
  std::uint64_t slots = 0;
  std::uint64_t memoryBytes = 0;
  std::uint64_t gpus = 0;

  auto operator<=>(const Hold&) const = default;
};

// Sent when it changes; the latest wins.
struct Summary {
  std::string host;
  std::string admin;
  std::vector<HostClass> hosts;  // The whole cluster.
  std::vector<QueueOffer> queues;
  Sequence applied;  // Forwards after this one are not yet counted above.
  // Grows whenever a refused job might now be taken: a job ended, or the rules changed.
  std::uint64_t capacityGeneration = 0;
  std::uint64_t rulesVersion = 0;      // Grows when the configuration or a group changes.
  std::vector<std::string> abilities;  // See abilities.h.
  std::string problem;  // Not empty: the back end does not answer, so the hosts are as last seen.
  bool plannable = false;  // Its gateway alone decides what starts, so `holds` tell the future.
  std::vector<Hold> holds;
  std::uint16_t revision = 0;  // 0 from a gateway of revision 1 too.
  bool sharedFiles = false;    // The sender's SHARED_FS for the receiver.
  bool drained = false;        // The sender is drained, or has drained the receiver.

  auto operator<=>(const Summary&) const = default;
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

// Sent when it changes; the latest wins.
struct WaitReasons {
  std::vector<WaitReason> reasons;
};

// Asks for one chunk. The reader keeps few requests open, which is the transfer's credit.
struct ReadChunk {
  Nonce request;
  AttemptKey key;
  Part part = Part::Unset;
  std::uint64_t offset = 0;
  std::uint32_t copy = 0;  // For a part of a FileCopy: its place in JobDetails::copies.
  // If present, nothing is read: the attempt is fed this. `missing` answers that it was not taken.
  std::optional<InputEvent> inputEvent;
};

struct Chunk {
  Nonce request;
  std::string bytes;     // Empty at the end.
  std::string problem;   // Not empty: the read failed.
  std::string checksum;  // The ContentHash of `bytes`.
  // With Input and CopyIn, of the whole file.
  std::uint64_t fileBytes = 0;
  std::uint32_t fileMode = 0;
  std::uint64_t fileVersion = 0;  // Differs once the file has been changed or replaced.
  bool missing = false;           // With a problem: there is no such file.
};

using FrameBody =
    std::variant<Hello, Acknowledge, Delivery, Summary, WaitReasons, ReadChunk, Chunk, UnknownKind>;

// Frames of one session are counted, so that a lost one is noticed. ReadChunk and Chunk stand
// outside sessions and are asked for again instead.
struct Frame {
  std::uint32_t version = kOldestPeerProtocolVersion;
  Nonce senderSession;
  Nonce receiverSession;
  std::uint64_t count = 0;
  FrameBody body;
  WallTime sent;  // Only to tell a person that the clocks differ.
};

}  // namespace ferry
