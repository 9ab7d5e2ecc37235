#include "gateway/daemon/transfers/chunk_server.h"

#include <algorithm>

#include "schema/logic/content.h"
#include "schema/logic/job_paths.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

constexpr std::size_t kMaxCachedBytes = 2 * bounds::kScriptBytes;
constexpr Seconds kContentKeptFor{5};
// A smaller file takes less time to send than to list.
constexpr std::uint64_t kLeastListedBytes = 16 * bounds::kKiB;

Chunk chunkOf(const ReadChunk& request, ChunkOutcome read, Millis readTime) {
  if (!read.listed && !request.blocks)
    read.bytes.resize(std::min(read.bytes.size(), mostBytesOf(request)));
  std::string checksum = request.blocks ? "" : chunkChecksumOf(read.bytes);
  return {.request = request.request,
          .bytes = std::move(read.bytes),
          .problem = std::move(read.problem),
          .checksum = std::move(checksum),
          .fileBytes = read.file.bytes,
          .fileMode = read.file.mode,
          .fileVersion = read.file.version,
          .missing = read.missing,
          .readTime = readTime,
          .listed = read.listed,
          .stale = read.stale};
}

ListedSizes listedSizesOf(const ReadChunk& request) {
  if (request.part == Part::Image) return {0, UINT64_MAX};
  return {kLeastListedBytes, request.listsUpTo};
}

}  // namespace

std::string chunkChecksumOf(std::string_view bytes) {
  const ContentHash hash = contentRefOf(bytes).hash;
  return {hash.begin(), hash.end()};
}

void ChunkServer::serve(const std::string& peer, const ReadChunk& request) {
  // Until the handshake is complete, this store may not know all of its jobs. The request is
  // dropped, and the reader asks again.
  if (!core_.view().isLinkUp(peer)) return;
  const ChunkSource source = core_.view().authorise(peer, request);
  const ChunkDone answer = [this, peer, request, asked = steadyNow()](ChunkOutcome read) {
    Chunk chunk = chunkOf(request, std::move(read), steadyNow() - asked);
    const LinkLane lane = laneForChunk(chunk.bytes.size());
    links_.send(peer, encode(Frame{.body = std::move(chunk)}), lane);
  };
  if (const auto* content = std::get_if<ContentRef>(&source))
    return answer({contentChunk(*content, request)});
  if (std::holds_alternative<std::monostate>(source))
    return answer({.problem = "the cluster has no such job"});
  const Permit& permits = serving_.try_emplace(peer, std::make_shared<bool>()).first->second;
  if (std::cmp_greater(permits.use_count(), kMaxServing)) return;
  if (const auto* input = std::get_if<InputSource>(&source))
    return readInput(*input, request, permits, answer);
  readSpool(std::get<OutputSource>(source), request, permits, answer);
}

void ChunkServer::readHere(const OutputSource& source, const ReadChunk& request, ChunkDone done) {
  readSpool(source, request, nullptr, std::move(done));
}

void ChunkServer::readInput(const InputSource& source, const ReadChunk& request, Permit permit,
                            ChunkDone done) {
  const Piece piece = pieceOf(request);
  std::optional<FileRequest> plain;
  if (piece.part != Part::Workspace)
    plain = ReadInput{source.path, request.offset, piece.isFolder(), source.patternDepth,
                      listedSizesOf(request)};
  readUserFile({source.owner,
                source.key,
                {{source.key.origin, source.owner.name}, piece, source.path, source.patternDepth},
                source.look},
               request, std::move(plain), std::move(permit), std::move(done));
}

void ChunkServer::readSpool(const OutputSource& source, const ReadChunk& request, Permit permit,
                            ChunkDone done) {
  if (request.part == Part::CopyBack || request.part == Part::Changes) {
    std::optional<FileRequest> plain;
    if (request.part == Part::CopyBack)
      plain = ReadGathered{request.copy, request.offset, listedSizesOf(request)};
    return readUserFile({source.account,
                         source.key,
                         {{source.key.origin, source.originUser}, pieceOf(request)},
                         attemptName(source.key)},
                        request, std::move(plain), std::move(permit), std::move(done));
  }
  ClusterDriver::Done answer = [lease = std::make_shared<Permit>(std::move(permit)),
                                done = std::move(done)](FileOutcome read) {
    lease->reset();
    done(chunkOutcomeOf(std::move(read)));
  };
  if (request.inputEvent)
    return driver_.transfer(source.account, source.key, *request.inputEvent, std::move(answer));
  if (request.part == Part::Leftovers)
    return driver_.transfer(source.account, source.key, ReadLeftovers{request.offset},
                            std::move(answer));
  driver_.readOutput(source.account, source.key,
                     source.keptCopy ? OutputPlace::KeptCopy : OutputPlace::AttemptFolder,
                     request.part, request.offset, std::move(answer));
}

// A request that waits for a listing holds no permit, since the listing serves all who ask.
void ChunkServer::readUserFile(Scans::Subject subject, const ReadChunk& request,
                               std::optional<FileRequest> plain, Permit permit, ChunkDone done) {
  if (request.blocks) {
    CacheRequest blocks = subject.request;
    blocks.step = *request.blocks;
    plain = std::move(blocks);
    if (!pieceOf(request).isInput()) cache_.noteUse(subject.account);
  }
  if (!plain) return scans_.list(subject, request.staleListing, std::move(done));
  driver_.transfer(subject.account, subject.key, std::move(*plain),
                   [this, subject, stale = request.staleListing,
                    lease = std::make_shared<Permit>(std::move(permit)),
                    done = std::move(done)](FileOutcome read) {
                     lease->reset();
                     if (read.cache.listable) return scans_.list(subject, stale, done);
                     done(chunkOutcomeOf(std::move(read)));
                   });
}

std::string ChunkServer::contentChunk(const ContentRef& content, const ReadChunk& request) {
  if (!contents_.contains(content.hash)) {
    std::size_t cached = content.bytes;
    std::erase_if(contents_,
                  [&](const auto& one) { return (cached += one.second.size()) > kMaxCachedBytes; });
    contents_[content.hash] = archive_.findContent(content.hash).value_or("");
  }
  contentExpiry_.start(kContentKeptFor, [this] { contents_.clear(); });
  const std::string& bytes = contents_[content.hash];
  return bytes.substr(std::min<std::uint64_t>(request.offset, bytes.size()), mostBytesOf(request));
}

}  // namespace ferry
