#include "gateway/daemon/chunks.h"

#include <fmt/core.h>

#include <algorithm>

#include "schema/bounds.h"
#include "schema/codec.h"

namespace ferry {
namespace {

// Open requests to one peer. A user whose files hang there ties up only a share of them.
constexpr std::size_t kCredit = 24;
constexpr std::ptrdiff_t kCreditPerUser = 4;
constexpr std::size_t kMaxQueuedPerUser = 4096;
// Above the credit, since a reader that has given up on an answer asks again.
constexpr std::size_t kMaxServing = 8 * kCredit;
constexpr std::size_t kMaxCachedContents = 8;
constexpr Seconds kTimeout{20};
constexpr Seconds kContentKeptFor{5};

ChunkOutcome unreachable(const std::string& peer) {
  return {.problem = fmt::format("cluster <{}> does not answer", peer), .unreachable = true};
}

}  // namespace

void Chunks::read(const OutputSource& source, Part part, std::uint64_t offset, Done done) {
  if (source.peer.empty()) return readHere(source, part, offset, std::move(done));
  std::deque<Read>& queued = peers_[source.peer].queued[source.account.uid];
  if (queued.size() >= kMaxQueuedPerUser) {
    return loop_.post([done = std::move(done), peer = source.peer] { done(unreachable(peer)); });
  }
  queued.push_back(
      {source.account.uid, {Nonce{randomNumber()}, source.key, part, offset}, std::move(done)});
  sendQueued(source.peer);
}

void Chunks::readHere(const OutputSource& source, Part part, std::uint64_t offset, Done done) {
  site_.readOutput(source.account, source.key,
                   source.keptCopy ? OutputPlace::KeptCopy : OutputPlace::AttemptFolder, part,
                   offset, [done = std::move(done)](FileOutcome outcome) {
                     done({std::move(outcome.bytes), std::move(outcome.problem)});
                   });
}

// Users take turns.
void Chunks::sendQueued(const std::string& peer) {
  Peer& state = peers_[peer];
  const auto hasCredit = [&](const auto& user) {
    return std::ranges::count(state.open, user.first,
                              [](const auto& open) { return open.second.reader; }) < kCreditPerUser;
  };
  while (state.open.size() < kCredit) {
    auto next =
        std::find_if(state.queued.upper_bound(state.lastServed), state.queued.end(), hasCredit);
    if (next == state.queued.end()) next = std::ranges::find_if(state.queued, hasCredit);
    if (next == state.queued.end()) return;
    state.lastServed = next->first;
    send(peer, std::move(next->second.front()));
    next->second.pop_front();
    if (next->second.empty()) state.queued.erase(next);
  }
}

void Chunks::send(const std::string& peer, Read read) {
  const Nonce request = read.request.request;
  const bool up = core_->isLinkUp(peer);
  if (up) links_.send(peer, encode(Frame{.body = read.request}));
  read.timeout = std::make_unique<Timer>(loop_);
  read.timeout->start(up ? kTimeout : Seconds(0),
                      [this, peer, request] { finish(peer, request, unreachable(peer)); });
  peers_[peer].open[request] = std::move(read);
}

void Chunks::receive(const std::string& peer, Chunk chunk) {
  if (chunk.bytes.size() > bounds::kChunkBytes)
    chunk = {chunk.request, "", "the chunk is too large"};
  finish(peer, chunk.request,
         {std::move(chunk.bytes), chunk.problem.substr(0, bounds::kTextBytes)});
}

void Chunks::interrupt(const std::string& peer) {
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

void Chunks::serve(const std::string& peer, const ReadChunk& request) {
  // Before the handshake this store may not know its jobs. The reader asks again.
  if (!core_->isLinkUp(peer)) return;
  const ChunkSource source = core_->authorise(peer, request);
  const auto answer = [this, peer](Chunk chunk) {
    links_.send(peer, encode(Frame{.body = std::move(chunk)}));
  };
  if (const auto* content = std::get_if<ContentRef>(&source))
    return answer(contentChunk(*content, request));
  const auto* output = std::get_if<OutputSource>(&source);
  if (output == nullptr)
    return answer({.request = request.request, .problem = "the cluster has no such job"});
  std::size_t& serving = peers_[peer].serving;
  if (serving >= kMaxServing) return;
  ++serving;
  readHere(*output, request.part, request.offset,
           [answer, &serving, id = request.request](ChunkOutcome outcome) {
             --serving;
             answer({id, std::move(outcome.bytes), std::move(outcome.problem)});
           });
}

Chunk Chunks::contentChunk(const ContentRef& content, const ReadChunk& request) {
  if (!contents_.contains(content.hash)) {
    if (contents_.size() == kMaxCachedContents) contents_.erase(contents_.begin());
    contents_[content.hash] = archive_.findContent(content.hash).value_or("");
  }
  contentExpiry_.start(kContentKeptFor, [this] { contents_.clear(); });
  const std::string& bytes = contents_[content.hash];
  return {request.request,
          bytes.substr(std::min<std::uint64_t>(request.offset, bytes.size()), bounds::kChunkBytes)};
}

}  // namespace ferry
