#include "gateway/daemon/transfers/chunks.h"

#include <fmt/core.h>

#include <algorithm>

#include "schema/bounds.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

// These bound the unanswered requests to one peer, in all and for each user. A user whose files
// hang there can then tie up only a share of them.
constexpr std::ptrdiff_t kCredit = 24;
constexpr std::ptrdiff_t kCreditPerUser = 4;
constexpr std::ptrdiff_t kMaxHangingPerUser = 32;
constexpr Millis kOverdueCheck{500};
constexpr Seconds kIdleLink{2};
constexpr std::size_t kMaxQueuedPerUser = 4096;
// A peer drops the requests past kMaxServing, and each of those would stall its transfer. Once
// kMaxHanging requests hang, a user who has one of them is given no more.
constexpr std::ptrdiff_t kMaxReadAhead = 2 * kCredit;
constexpr std::ptrdiff_t kMaxHanging = 2 * kCredit;
static_assert(std::cmp_less(2 * kCredit + kMaxReadAhead + kMaxHanging, kMaxServing));
// This is longer than a whole chunk takes at 16 KiB/s.
constexpr Seconds kTimeout{25};
// This is longer than the time after which a helper gives up, so that a file that hangs is reported
// as a failure and not requested for ever.
constexpr Seconds kFileTimeout{45};

ChunkOutcome unreachable(const std::string& peer) {
  return {.problem = fmt::format("cluster <{}> does not answer", peer), .unreachable = true};
}

ChunkOutcome damaged(std::string problem) {
  return {.problem = std::move(problem), .damaged = true};
}

ChunkOutcome outcomeOf(const ReadChunk& request, Chunk chunk) {
  if (!chunk.problem.empty()) {
    return {.problem = chunk.problem.substr(0, bounds::kTextBytes),
            .missing = chunk.missing,
            .stale = chunk.stale};
  }
  if (chunk.bytes.size() > bounds::kChunkBytes) return damaged("the chunk is too large");
  if (!request.blocks && chunk.checksum != chunkChecksumOf(chunk.bytes))
    return damaged("a chunk does not match its checksum");
  return {.bytes = std::move(chunk.bytes),
          .listed = chunk.listed && request.listsUpTo > 0,
          .file = {chunk.fileBytes, chunk.fileMode, chunk.fileVersion}};
}

ReadChunk requestFor(const AttemptKey& key, Piece piece, ChunkQuery query) {
  return {.request = Nonce{randomNumber()},
          .key = key,
          .part = piece.part,
          .offset = query.offset,
          .copy = piece.copy,
          .mostBytes = static_cast<std::uint32_t>(query.bytes),
          .listsUpTo = query.listsUpTo,
          .staleListing = query.staleListing,
          .blocks = std::move(query.blocks)};
}

}  // namespace

std::size_t Chunks::chunkBytes(const OutputSource& source) {
  if (source.peer.empty()) return bounds::kChunkBytes;
  Peer& state = peers_[source.peer];
  state.window.expire(steadyNow());
  // Each transfer has one request with a reader, and the rest are read ahead.
  const auto transfers = std::ranges::count_if(
      state.open, [](const auto& read) { return read.second.reader && !read.second.hangs; });
  return state.window.chunkBytes(static_cast<std::size_t>(transfers));
}

void Chunks::read(const OutputSource& source, Piece piece, ChunkQuery query, Done done) {
  ask(source, requestFor(source.key, piece, std::move(query)), std::move(done));
}

void Chunks::feed(const OutputSource& target, InputEvent inputEvent, Done done) {
  ReadChunk request = requestFor(target.key, {Part::Output}, {});
  request.inputEvent = std::move(inputEvent);
  ask(target, std::move(request), std::move(done));
}

void Chunks::ask(const OutputSource& source, ReadChunk request, Done done) {
  if (source.peer.empty()) return server_.readHere(source, request, std::move(done));
  Reader reader{source.account.uid, ReadKind::Output};
  if (pieceOf(request).isUserFile()) {
    reader.kind = ReadKind::Files;
  } else if (request.inputEvent || request.mostBytes <= kSmallReadBytes) {
    reader.kind = ReadKind::Small;
  }
  std::deque<Read>& queued = peers_[source.peer].queued[reader];
  if (queued.size() >= kMaxQueuedPerUser) {
    return loop_.post([done = std::move(done), peer = source.peer] { done(unreachable(peer)); });
  }
  queued.push_back({reader, std::move(request), std::move(done)});
  sendQueued(source.peer);
}

bool Chunks::readAhead(const OutputSource& source, Piece piece, ChunkQuery query, Done done) {
  if (source.peer.empty()) return false;
  const auto isAhead = [](const auto& read) { return !read.second.reader; };
  if (std::ranges::count_if(peers_[source.peer].open, isAhead) >= kMaxReadAhead) return false;
  std::shared_ptr<const void> permit = peers_[source.peer].window.take(query.bytes);
  if (!permit) return false;
  send(source.peer,
       {.request = requestFor(source.key, piece, std::move(query)),
        .done = [permit = std::move(permit), done = std::move(done)](ChunkOutcome read) {
          read.permit = permit;
          done(std::move(read));
        }});
  return true;
}

// Small reads have a total of their own.
bool Chunks::hasCredit(const Peer& state, Reader reader) {
  std::ptrdiff_t all = 0;
  std::ptrdiff_t own = 0;
  std::ptrdiff_t hanging = 0;
  std::ptrdiff_t allHanging = 0;
  for (const auto& [request, read] : state.open) {
    if (!read.reader) continue;
    if (read.hangs) ++allHanging;
    if (read.reader == reader) ++(read.hangs ? hanging : own);
    if (!read.hangs && (read.reader->kind == ReadKind::Small) == (reader.kind == ReadKind::Small))
      ++all;
  }
  return all < kCredit && own < kCreditPerUser && hanging < kMaxHangingPerUser &&
         (hanging == 0 || allHanging < kMaxHanging);
}

// Sends queued requests while there is credit, serving the readers round-robin.
void Chunks::sendQueued(const std::string& peer) {
  Peer& state = peers_[peer];
  const auto mayAsk = [&](const auto& queue) { return hasCredit(state, queue.first); };
  while (true) {
    auto next =
        std::find_if(state.queued.upper_bound(state.lastServed), state.queued.end(), mayAsk);
    if (next == state.queued.end()) next = std::ranges::find_if(state.queued, mayAsk);
    if (next == state.queued.end()) return;
    if (next->first.kind != ReadKind::Small) state.lastServed = next->first;
    send(peer, std::move(next->second.front()));
    next->second.pop_front();
    if (next->second.empty()) state.queued.erase(next);
  }
}

void Chunks::send(const std::string& peer, Read read) {
  const Nonce request = read.request.request;
  read.timeout = std::make_unique<Timer>(loop_);
  read.sent = read.progressed = steadyNow();
  if (core_.view().isLinkUp(peer)) {
    std::string frame = encode(Frame{.body = read.request});
    const LinkLane lane = read.request.inputEvent ? laneForChunk(frame.size()) : LinkLane::Urgent;
    links_.send(peer, std::move(frame), lane);
    read.timeout->start(kOverdueCheck, [this, peer, request] { checkOverdue(peer, request); });
  } else {
    read.timeout->start({}, [this, peer, request] { finish(peer, request, unreachable(peer)); });
  }
  peers_[peer].open[request] = std::move(read);
}

// A request is not late while the link is busy with the answers to earlier ones. Asking again would
// only send its chunk twice.
void Chunks::checkOverdue(const std::string& peer, Nonce request) {
  Peer& state = peers_[peer];
  Read& read = state.open.at(request);
  const SteadyTime now = steadyNow();
  const bool overtaken = state.lastAnsweredWasSent > read.sent + kOverdueCheck;
  if (!overtaken) read.progressed = std::max(read.progressed, state.lastAnswer);
  const Piece piece = pieceOf(read.request);
  if (now >= read.progressed + (piece.isUserFile() ? kFileTimeout : kTimeout))
    return finish(peer, request, unreachable(peer));
  read.timeout->start(kOverdueCheck, [this, peer, request] { checkOverdue(peer, request); });
  if (read.hangs || !piece.isInput() || state.window.getsWholeChunks()) return;
  read.hangs = overtaken || now >= state.lastAnswer + kIdleLink;
  if (read.hangs) sendQueued(peer);
}

void Chunks::receive(const std::string& peer, Chunk chunk) {
  Peer& state = peers_[peer];
  const Nonce request = chunk.request;
  const auto read = state.open.find(request);
  if (read == state.open.end()) return;
  const SteadyTime now = steadyNow();
  const Millis taken = now - read->second.sent;
  const std::size_t asked = mostBytesOf(read->second.request);
  // The window counts blocks at their full size. A listing's root may be larger than was asked.
  std::size_t got = chunk.listed ? std::min(chunk.bytes.size(), asked) : chunk.bytes.size();
  if (read->second.request.blocks && got > 0) got = asked;
  state.window.noteAnswer(asked, got, taken - std::clamp(chunk.readTime, Millis(0), taken), now);
  // Small chunks overtake the others on the link, so they say nothing of its queue.
  if (chunk.bytes.size() > kSmallReadBytes) {
    state.lastAnswer = now;
    state.lastAnsweredWasSent = read->second.sent;
  }
  finish(peer, request, outcomeOf(read->second.request, std::move(chunk)));
}

void Chunks::interrupt(const std::string& peer) {
  peers_[peer].window.reset();
  for (auto& [request, read] : peers_[peer].open) {
    read.timeout->start({}, [this, peer, id = request] { finish(peer, id, unreachable(peer)); });
  }
}

void Chunks::finish(const std::string& peer, Nonce request, ChunkOutcome outcome) {
  const auto read = peers_[peer].open.extract(request);
  if (!read) return;
  sendQueued(peer);
  read.mapped().done(std::move(outcome));
}

}  // namespace ferry
