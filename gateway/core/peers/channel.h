// The conversation with one peer: a session over a link that may lose frames, and on top of it an
// outbox that delivers each message once and in order. docs/internals/architecture.md describes the
// protocol.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <set>

#include "gateway/core/peers/link_drops.h"
#include "gateway/core/state/scheduling_tables.h"
#include "gateway/core/turn.h"

namespace ferry {

class Channel {
 public:
  // What the caller must do about a frame that receive() was given.
  enum class Arrival : std::uint8_t {
    Nothing,
    LinkUp,
    // The link is up, but one of the two stores is new or was rewound. Both outboxes were dropped,
    // so the caller must reconcile.
    LinkUpAnew,
    News,  // The frame holds the next Delivery, or something from outside the outbox.
  };

  Channel(const Context& context, Turn& turn, Ledger& ledger, SchedulingTables& tables,
          PeerRecord record);
  void restore(OutboxEntry entry);

  Arrival receive(const Frame& frame);
  void connected();
  void broken(const ClusterProblem& problem);
  // A kill has overtaken the attempt's Forward, which is then to be taken as withdrawn.
  void noteKillAhead(const AttemptKey& key);
  [[nodiscard]] bool takeKillAhead(const AttemptKey& key) { return killsAhead_.erase(key) > 0; }
  void setLinkState(const LinkState& state) { link_ = state; }

  // Adds a message to the outbox, and returns its number. A Control or Report may be merged into an
  // unsent one for the same attempt, so that the outbox of a dead peer grows only with the number
  // of jobs that are there.
  Sequence send(MessageBody body);
  // Marks the attempt's Forward as withdrawn, if the peer has not yet acknowledged it. A peer that
  // gets it from now on gives the job back without starting it.
  void withdraw(const AttemptKey& key);
  // Sends a frame that is not stored and is never sent again. The link must be up.
  void sendUnstored(FrameBody body);

  void noteSummary(Summary summary);
  void noteReconciled();
  void noteJobId(JobId id);
  void setAwaited(bool awaited);

  // Takes the link down if the peer has been silent for too long, or is no longer a peer.
  void checkSilence();
  // Ends the turn: emits the frames that are due, and stores what changed.
  void flush();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

  // After LinkUpAnew: whether the store that lost something may be this one.
  [[nodiscard]] bool mayBeBehind() const { return mayBeBehind_; }
  // Whether the peer may also have sent the message that was just applied in an earlier session.
  [[nodiscard]] bool isResending() const { return record_.progress.applied <= transmittedBefore_; }
  [[nodiscard]] bool up() const { return up_; }
  // Whether the link is up, the two sides have reconciled, and the peer's summary has arrived.
  [[nodiscard]] bool settled() const { return up_ && summarised_ && !record_.reconciling; }
  [[nodiscard]] const PeerRecord& record() const { return record_; }
  [[nodiscard]] WallTime since() const { return up_ ? upSince_ : record_.silentSince; }
  [[nodiscard]] const ClusterProblem& problem() const { return problem_; }
  [[nodiscard]] const LinkDrops& drops() const { return drops_; }
  // Whether an earlier summary or the like is still waiting for the link. A newer one would only
  // grow stale behind it.
  [[nodiscard]] bool stateWaits() const { return link_.stateWaits; }
  [[nodiscard]] const std::string& release() const { return release_; }
  [[nodiscard]] std::uint16_t revision() const { return revision_; }
  // How far the peer's clock was ahead of ours at its last frame. The time that the frame took to
  // arrive makes this a little too low.
  [[nodiscard]] Millis clockAhead() const { return clockAhead_; }
  [[nodiscard]] std::size_t outboxDepth() const { return outbox_.size(); }

 private:
  // A time in which this gateway said nothing, for so long that its peer would give up.
  struct Stall {
    SteadyTime ended;
    Seconds length;
  };

  Arrival greet(const Frame& frame, const Hello& hello);
  Arrival establish(const Hello& hello);
  void startAnew(const Hello& hello);
  Arrival accept(const Delivery& delivery);
  void acknowledge(Sequence applied);
  void noteStall();
  void goDown(ClusterProblem problem);
  void noteClock(const Frame& frame);
  void noteProblem(const ClusterProblem& problem);
  void refreshUsable();
  void transmit();
  void sendEarlyKills();
  void sendIn(LinkLane lane, FrameBody body);
  void index(const MessageBody& body, Sequence sequence);
  std::optional<Sequence> supersede(const MessageBody& body);
  void emit(LinkLane lane, std::uint64_t count, FrameBody body);
  [[nodiscard]] Message& queued(Sequence sequence);
  [[nodiscard]] bool configured() const;

  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  PeerRecord record_;
  bool recordChanged_ = false;
  std::deque<Message> outbox_;               // The messages that are not yet acknowledged.
  std::map<AttemptKey, Sequence> forwards_;  // The Forwards in the outbox.

  // The Controls and Reports in the outbox that have never been sent, and so may still be merged.
  std::map<AttemptKey, std::vector<Sequence>> updates_;

  Nonce mySession_;  // Drawn anew each time the link goes down.
  Nonce theirSession_;
  bool up_ = false;
  bool summarised_ = false;
  bool mayBeBehind_ = false;
  bool peerBehind_ = false;
  // How many of the peer's messages have been applied since it last acknowledged one of ours. It
  // counts only while some of ours are unacknowledged.
  std::uint64_t appliedSinceAcknowledged_ = 0;
  bool helloOwed_ = true;
  bool acknowledgementOwed_ = false;
  std::array<std::uint64_t, kLinkLanes> framesSent_{};
  std::array<std::uint64_t, kLinkLanes> framesReceived_{};
  std::vector<Control> newKills_;  // Those of this turn.
  std::set<AttemptKey> killsAhead_;
  LinkState link_;
  LinkDrops drops_;
  std::optional<Stall> stall_;
  Sequence sentInSession_;
  Sequence transmittedBefore_;  // The last message that the peer may have sent before this session.
  SteadyTime lastHeard_;
  SteadyTime lastSpoke_;
  SteadyTime lastStateSent_;
  WallTime upSince_;
  ClusterProblem problem_;
  std::string lastDrop_;  // Why this side ended the previous session, if it was the first to.
  std::uint32_t version_ = kOldestPeerProtocolVersion;  // The one that this session uses.
  std::string release_;
  std::uint16_t revision_ = 0;  // The peer's.
  Millis clockAhead_{};
};

}  // namespace ferry
