#include "gateway/core/peers/channel.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <utility>

#include "gateway/core/state/life_cycle.h"
#include "schema/bounds.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

constexpr Seconds kHeartbeat{1};
constexpr Seconds kSilence{10};
// A lost frame is noticed only at the next one of its lane, so the lane of summaries has a
// heartbeat too.
constexpr Seconds kStateHeartbeat{5};
// How many messages may be on the link, not yet acknowledged.
constexpr std::uint64_t kWindow = 256;
constexpr std::size_t kMaxEarlyKills = kWindow;
constexpr std::uint64_t kMaxWithoutAcknowledgement = 16 * kWindow;
// Larger scripts and environments are fetched in chunks, so that they delay no message.
constexpr std::size_t kInlineBytes = 32 * bounds::kKiB;

// How many Controls or Reports for one attempt may wait in the outbox before they are merged.
constexpr std::size_t kMaxUpdatesWaiting = 4;

const AttemptKey* updatedKey(const MessageBody& body) {
  if (const auto* control = std::get_if<Control>(&body)) return &control->key;
  if (const auto* report = std::get_if<Report>(&body)) return &report->key;
  return nullptr;
}

void putVerdictsInWords(FrameBody& body) {
  if (auto* reasons = std::get_if<WaitReasons>(&body)) {
    for (WaitReason& reason : reasons->reasons) addGivenWords(reason.verdict);
  } else if (auto* delivery = std::get_if<Delivery>(&body)) {
    auto* report = std::get_if<Report>(&delivery->message.body);
    if (report != nullptr && report->execution.refusal) addGivenWords(*report->execution.refusal);
  }
}

// The later intent wins, except that a kill is final and a recall does not replace an earlier
// intent. If both Controls carry a signal, only one of the signals is kept.
Control merged(Control earlier, const Control& later) {
  const bool givesWay = later.intent == Intent::Unchanged ||
                        (later.intent == Intent::Recall && earlier.intent != Intent::Unchanged);
  if (earlier.intent != Intent::Kill && !givesWay) {
    earlier.intent = later.intent;
    earlier.reason = later.reason;
  }
  earlier.paused = later.paused;
  if (later.signal != 0 && earlier.signal != kSignalKill) earlier.signal = later.signal;
  return earlier;
}

// Whether the two sides' numbers can both be true: the receiver must have applied all that it
// acknowledged, and nothing that was never sent.
bool agree(const Progress& sender, const Progress& receiver) {
  return sender.era && sender.era == receiver.era && sender.acknowledged <= receiver.applied &&
         receiver.applied <= sender.transmitted;
}

// Whether `side` may have lost something that `other` knows it had.
bool mayLag(const Progress& side, const Progress& other) {
  return other.era && (other.era != side.era || other.applied > side.transmitted ||
                       other.acknowledged > side.applied);
}

std::uint32_t newestVersionOf(const Frame& frame) {
  const auto* hello = std::get_if<Hello>(&frame.body);
  return std::max(frame.version, hello == nullptr ? 0 : hello->newestVersion);
}

std::string versionProblem(const Frame& frame) {
  const std::uint32_t theirs = newestVersionOf(frame);
  return fmt::format(
      "it speaks version {} of the protocol, and this gateway version {}, which is more than one "
      "apart; upgrade {}",
      theirs, kPeerProtocolVersion, theirs < kPeerProtocolVersion ? "it" : "this gateway");
}

// In a burst of jobs, a script or an environment is sent once for each queue and user, since the
// peer takes or refuses those jobs alike. A job that finds it missing fetches it before it starts.
using SentContents = std::set<std::tuple<ContentHash, std::string, std::string>>;

std::vector<Content> smallContents(const Ledger& ledger, const Message& message, SentContents& sent,
                                   std::size_t& room) {
  std::vector<Content> contents;
  const auto* forward = std::get_if<Forward>(&message.body);
  if (forward == nullptr || forward->withdrawn || forward->mayHaveRun) return contents;
  for (const ContentRef& content : {*forward->spec.script, *forward->spec.environment}) {
    if (content.bytes == 0 || content.bytes > std::min(kInlineBytes, room) ||
        !sent.emplace(content.hash, forward->queue, forward->spec.jobClass->user).second)
      continue;
    room -= content.bytes;
    if (auto bytes = ledger.findContent(content))
      contents.push_back({content.hash, std::move(*bytes)});
  }
  return contents;
}

}  // namespace

Channel::Channel(const Context& context, Turn& turn, Ledger& ledger, SchedulingTables& tables,
                 PeerRecord record)
    : context_(context),
      turn_(turn),
      ledger_(ledger),
      tables_(tables),
      record_(std::move(record)),
      mySession_{context.random()} {
  if (record_.progress.era && record_.silentSince == WallTime{}) {
    record_.silentSince = context_.now().wall;
    recordChanged_ = true;
  }
}

void Channel::restore(OutboxEntry entry) {
  assert(entry.sequence.value == record_.progress.acknowledged.value + outbox_.size() + 1);
  index(entry.message.body, entry.sequence);
  outbox_.push_back(std::move(entry.message));
}

Channel::Arrival Channel::receive(const Frame& frame) {
  if (newestVersionOf(frame) < kOldestPeerProtocolVersion || frame.version > kPeerProtocolVersion) {
    noteProblem({ClusterFault::ProtocolVersion, versionProblem(frame)});
    return Arrival::Nothing;
  }
  if (const auto* hello = std::get_if<Hello>(&frame.body)) return greet(frame, *hello);
  if (!up_ || frame.senderSession != theirSession_ || frame.receiverSession != mySession_) {
    helloOwed_ |= !up_;
    return Arrival::Nothing;
  }
  if (frame.count != ++framesReceived_.at(static_cast<std::size_t>(frame.lane))) {
    goDown({ClusterFault::NoContact, "a frame was lost"});
    return Arrival::Nothing;
  }
  lastHeard_ = context_.now().steady;
  // A frame that had to wait for the link would make the peer's clock seem behind.
  if (frame.lane != LinkLane::State) noteClock(frame);
  if (const auto* delivery = std::get_if<Delivery>(&frame.body)) return accept(*delivery);
  if (const auto* acknowledgement = std::get_if<Acknowledge>(&frame.body)) {
    acknowledge(acknowledgement->applied);
    return Arrival::Nothing;
  }
  return Arrival::News;
}

Channel::Arrival Channel::greet(const Frame& frame, const Hello& hello) {
  if (hello.cluster != record_.cluster) {
    noteProblem(
        {ClusterFault::WrongPeer,
         fmt::format("its key belongs to a gateway that calls itself <{:.100}>", hello.cluster)});
    return Arrival::Nothing;
  }
  if (up_ && frame.senderSession == theirSession_) {
    helloOwed_ |= !hello.established;
    return Arrival::Nothing;
  }
  if (up_) {
    goDown({ClusterFault::NoContact,
            hello.lastDrop.empty()
                ? "it began a new session"
                : fmt::format("it began a new session, and says of this gateway: {:.300}",
                              hello.lastDrop)});
    lastDrop_.clear();
  }
  theirSession_ = frame.senderSession;
  version_ = std::min(newestVersionOf(frame), kPeerProtocolVersion);
  release_ = hello.release.substr(0, bounds::kNameBytes);
  revision_ = hello.revision;
  noteClock(frame);
  // Only a Hello that echoes our present session number is known not to be a stale one.
  const bool answersMine = frame.receiverSession == mySession_;
  helloOwed_ = !answersMine || !hello.established;
  return answersMine ? establish(hello) : Arrival::Nothing;
}

Channel::Arrival Channel::establish(const Hello& hello) {
  const bool anew =
      !agree(record_.progress, hello.progress) || !agree(hello.progress, record_.progress);
  if (anew) {
    startAnew(hello);
  } else {
    acknowledge(hello.progress.applied);
  }
  transmittedBefore_ = anew ? Sequence{} : hello.progress.transmitted;
  up_ = true;
  framesSent_ = framesReceived_ = {};
  sentInSession_ = record_.progress.acknowledged;
  lastHeard_ = lastSpoke_ = lastStateSent_ = context_.now().steady;
  upSince_ = context_.now().wall;
  problem_ = {};
  record_.epoch = hello.epoch;
  record_.silentSince = {};
  recordChanged_ = true;
  turn_.inform(fmt::format("link to {} is up", record_.cluster), {.peer = record_.cluster});

  PeerCapacity& capacity = tables_.capacity.peers[record_.cluster];
  capacity.forgetSent();
  Sequence sequence = record_.progress.acknowledged;
  for (const Message& message : outbox_) {
    sequence = sequence.next();
    if (const auto* forward = std::get_if<Forward>(&message.body)) {
      capacity.noteSent(sequence, forward->queue, forward->spec.jobClass, true);
    }
  }
  return anew ? Arrival::LinkUpAnew : Arrival::LinkUp;
}

void Channel::startAnew(const Hello& hello) {
  if (record_.epoch && record_.epoch != hello.epoch) {
    turn_.warn(fmt::format("{} has a new store; reconciling jobs with it", record_.cluster),
               {.peer = record_.cluster});
  } else if (record_.epoch) {
    turn_.warn(fmt::format("this store or that of {} was rewound; reconciling jobs with it",
                           record_.cluster),
               {.peer = record_.cluster});
  }
  for (Sequence last = record_.progress.acknowledged; last < record_.queued; last = last.next()) {
    ledger_.write(DropOutboxEntry{record_.cluster, last.next()});
  }
  outbox_.clear();
  forwards_.clear();
  updates_.clear();
  // Both sides come to the same era without another round trip.
  const Nonce era{(mySession_.value ^ theirSession_.value) | 1U};
  // The side that establishes the session second sees only the other's numbers of the new era. It
  // cannot tell from those which store is behind, so the Hello tells it.
  const bool second = hello.progress.era == era;
  mayBeBehind_ = second ? hello.receiverBehind : mayLag(record_.progress, hello.progress);
  peerBehind_ = !second && mayLag(hello.progress, record_.progress);
  record_.progress = {.era = era};
  record_.queued = {};
  record_.reconciling = true;
}

Channel::Arrival Channel::accept(const Delivery& delivery) {
  if (delivery.sequence != record_.progress.applied.next()) {
    goDown({ClusterFault::BadFrames, "a message came out of order"});
    return Arrival::Nothing;
  }
  // Each message may need an answer, so a peer that sends and never acknowledges would make our
  // outbox grow without bound.
  if (record_.progress.acknowledged < record_.progress.transmitted &&
      ++appliedSinceAcknowledged_ > kMaxWithoutAcknowledgement) {
    goDown({ClusterFault::BadFrames, "it sends messages and acknowledges none"});
    return Arrival::Nothing;
  }
  record_.progress.applied = delivery.sequence;
  recordChanged_ = acknowledgementOwed_ = true;
  return Arrival::News;
}

void Channel::acknowledge(Sequence applied) {
  Progress& progress = record_.progress;
  if (applied > progress.transmitted) {
    goDown({ClusterFault::BadFrames, "it acknowledged a message that was never sent"});
    return;
  }
  for (; progress.acknowledged < applied; outbox_.pop_front()) {
    progress.acknowledged = progress.acknowledged.next();
    appliedSinceAcknowledged_ = 0;
    if (const auto* forward = std::get_if<Forward>(&outbox_.front().body))
      forwards_.erase(forward->key);
    ledger_.write(DropOutboxEntry{record_.cluster, progress.acknowledged});
    recordChanged_ = true;
  }
  sentInSession_ = std::max(sentInSession_, progress.acknowledged);
}

void Channel::connected() { (up_ ? acknowledgementOwed_ : helloOwed_) = true; }

void Channel::broken(const ClusterProblem& problem) {
  if (up_) return goDown(problem);
  noteProblem(problem);
  if (problem.fault >= ClusterFault::Silent) drops_.noteCause(problem, context_.now().steady);
}

// After a stall this gateway may well speak before it reads that the peer has given up.
void Channel::noteStall() {
  const SteadyTime now = context_.now().steady;
  if (up_ && now >= lastSpoke_ + kSilence)
    stall_ = {now, std::chrono::floor<Seconds>(now - lastSpoke_)};
}

void Channel::goDown(ClusterProblem problem) {
  const SteadyTime now = context_.now().steady;
  noteStall();
  const bool isSilence =
      problem.fault == ClusterFault::NoContact || problem.fault == ClusterFault::Silent;
  if (isSilence && stall_ && now < stall_->ended + kSilence) {
    problem = {ClusterFault::Stalled, fmt::format("the gateway of {} stood still for {} seconds",
                                                  context_.cluster(), stall_->length.count())};
  }
  stall_.reset();
  drops_.add(now);
  drops_.noteCause(problem, now);
  lastDrop_ = problem.words;
  up_ = summarised_ = false;
  mySession_ = {context_.random()};
  theirSession_ = {};
  helloOwed_ = true;
  record_.silentSince = context_.now().wall;
  recordChanged_ = true;
  problem_ = problem;
  turn_.warn(fmt::format("link to {} is down: {}", record_.cluster, problem.words),
             {.peer = record_.cluster});
  refreshUsable();
}

void Channel::noteClock(const Frame& frame) {
  clockAhead_ = frame.sent == WallTime() ? Millis(0) : frame.sent - context_.now().wall;
}

void Channel::noteProblem(const ClusterProblem& problem) {
  if (std::exchange(problem_, problem) != problem) {
    turn_.warn(fmt::format("no link to {}: {}", record_.cluster, problem.words),
               {.peer = record_.cluster});
  }
}

void Channel::refreshUsable() {
  tables_.capacity.peers[record_.cluster].usable = settled();
  tables_.changes.reschedule();
}

void Channel::index(const MessageBody& body, Sequence sequence) {
  if (const auto* forward = std::get_if<Forward>(&body)) {
    forwards_[forward->key] = sequence;
    updates_.erase(forward->key);
  } else if (const AttemptKey* key = updatedKey(body);
             key != nullptr && sequence > record_.progress.transmitted) {
    updates_[*key].push_back(sequence);
  }
}

std::optional<Sequence> Channel::supersede(const MessageBody& body) {
  const AttemptKey* key = updatedKey(body);
  const auto waiting = key == nullptr ? updates_.end() : updates_.find(*key);
  if (waiting == updates_.end() || waiting->second.size() < kMaxUpdatesWaiting) return std::nullopt;
  const Sequence last = waiting->second.back();
  Message& message = queued(last);
  const auto* control = std::get_if<Control>(&body);
  const auto* earlier = std::get_if<Control>(&message.body);
  message.body = control != nullptr && earlier != nullptr ? merged(*earlier, *control) : body;
  ledger_.write(OutboxEntry{record_.cluster, last, message});
  return last;
}

Sequence Channel::send(MessageBody body) {
  if (const auto* control = std::get_if<Control>(&body);
      control != nullptr && control->intent == Intent::Kill && newKills_.size() < kMaxEarlyKills &&
      (control->signal == 0 || control->signal == kSignalKill))
    newKills_.push_back(*control);
  if (const std::optional<Sequence> place = supersede(body)) return *place;
  record_.queued = record_.queued.next();
  recordChanged_ = true;
  index(body, record_.queued);
  outbox_.push_back({std::move(body)});
  ledger_.write(OutboxEntry{record_.cluster, record_.queued, outbox_.back()});
  return record_.queued;
}

void Channel::withdraw(const AttemptKey& key) {
  const auto forward = forwards_.extract(key);
  if (!forward) return;
  Message& message = queued(forward.mapped());
  std::get<Forward>(message.body).withdrawn = true;
  ledger_.write(OutboxEntry{record_.cluster, forward.mapped(), message});
}

void Channel::sendUnstored(FrameBody body) {
  const bool isState =
      std::holds_alternative<Summary>(body) || std::holds_alternative<WaitReasons>(body) ||
      std::holds_alternative<HostPage>(body) || std::holds_alternative<CacheContents>(body) ||
      std::holds_alternative<UseReport>(body);
  sendIn(isState ? LinkLane::State : LinkLane::Messages, std::move(body));
}

void Channel::sendIn(LinkLane lane, FrameBody body) {
  assert(up_);
  if (lane == LinkLane::State) lastStateSent_ = context_.now().steady;
  if (revision_ < kLaneRevision) lane = LinkLane::Messages;
  emit(lane, ++framesSent_.at(static_cast<std::size_t>(lane)), std::move(body));
}

void Channel::sendEarlyKills() {
  const bool waits =
      link_.messagesWait || record_.queued.value > record_.progress.acknowledged.value + kWindow;
  if (newKills_.empty() || !waits || revision_ < kLaneRevision || record_.reconciling) return;
  sendIn(LinkLane::Urgent, EarlyKills{newKills_});
}

void Channel::noteKillAhead(const AttemptKey& key) {
  // The Forward of a kill that came late never comes, so the oldest job's key makes room.
  if (killsAhead_.size() == kMaxEarlyKills) killsAhead_.erase(killsAhead_.begin());
  killsAhead_.insert(key);
}

void Channel::noteSummary(Summary summary) {
  tables_.capacity.peers[record_.cluster].update(std::move(summary), record_.cluster);
  summarised_ = true;
  refreshUsable();
}

void Channel::noteReconciled() {
  record_.reconciling = false;
  recordChanged_ = true;
  refreshUsable();
}

void Channel::noteJobId(JobId id) {
  record_.highestIdSeen = std::max(record_.highestIdSeen, id);
  recordChanged_ = true;
}

void Channel::setAwaited(bool awaited) {
  recordChanged_ |= std::exchange(record_.awaited, awaited) != awaited;
}

void Channel::checkSilence() {
  if (up_ && !configured()) goDown({ClusterFault::NoPeerSection, "it has left the configuration"});
  if (up_ && context_.now().steady >= std::max(lastHeard_, link_.heard) + kSilence)
    goDown({ClusterFault::NoContact, fmt::format("no word for {} seconds", kSilence.count())});
}

void Channel::flush() {
  const bool quiet = context_.now().steady >= lastSpoke_ + kHeartbeat;
  if (configured() && (helloOwed_ || (quiet && !up_))) {
    // No frame of a session may overtake its Hello.
    emit(LinkLane::Urgent, 0,
         Hello{context_.cluster(), ledger_.identity().epoch, record_.progress, up_, peerBehind_,
               record_.highestIdSeen, kPeerProtocolVersion, context_.release(), kRevision,
               lastDrop_});
  }
  if (up_) {
    sendEarlyKills();
    transmit();
    const Acknowledge acknowledgement{record_.progress.applied};
    if (acknowledgementOwed_ || quiet) sendIn(LinkLane::Messages, acknowledgement);
    if (revision_ >= kLaneRevision && !link_.stateWaits &&
        context_.now().steady >= lastStateSent_ + kStateHeartbeat)
      sendIn(LinkLane::State, acknowledgement);
  }
  newKills_.clear();
  helloOwed_ = acknowledgementOwed_ = false;
  if (std::exchange(recordChanged_, false)) ledger_.write(record_);
}

void Channel::transmit() {
  SentContents contentsSent;
  Progress& progress = record_.progress;
  while (sentInSession_ < record_.queued &&
         sentInSession_.value < progress.acknowledged.value + kWindow) {
    sentInSession_ = sentInSession_.next();
    const Message& message = queued(sentInSession_);
    const AttemptKey* key = updatedKey(message.body);
    if (const auto waiting = key == nullptr ? updates_.end() : updates_.find(*key);
        waiting != updates_.end()) {
      std::erase(waiting->second, sentInSession_);
      if (waiting->second.empty()) updates_.erase(waiting);
    }
    sendUnstored(Delivery{sentInSession_, message,
                          smallContents(ledger_, message, contentsSent, link_.contentBytes)});
  }
  if (sentInSession_ > progress.transmitted) {
    progress.transmitted = sentInSession_;
    recordChanged_ = true;
  }
}

void Channel::emit(LinkLane lane, std::uint64_t count, FrameBody body) {
  noteStall();
  lastSpoke_ = context_.now().steady;
  if (revision_ < kCauseRevision) putVerdictsInWords(body);
  const bool greets = std::holds_alternative<Hello>(body);
  turn_.frames.push_back({record_.cluster,
                          {.version = greets ? kOldestPeerProtocolVersion : version_,
                           .senderSession = mySession_,
                           .receiverSession = theirSession_,
                           .count = count,
                           .body = std::move(body),
                           .sent = context_.now().wall,
                           .lane = lane}});
}

std::optional<SteadyTime> Channel::deadline() const {
  if (!configured()) return std::nullopt;
  return lastSpoke_ + kHeartbeat;
}

Message& Channel::queued(Sequence sequence) {
  return outbox_.at(sequence.value - record_.progress.acknowledged.value - 1);
}

bool Channel::configured() const { return context_.config().findPeer(record_.cluster) != nullptr; }

}  // namespace ferry
