// What a transfer asks of one read, and what it gets.
#pragma once

#include <functional>
#include <memory>

#include "cluster_adapter/cluster_driver.h"
#include "gateway/core/turn.h"
#include "schema/bounds.h"

namespace ferry {

// Output of up to this size is never made to wait behind larger transfers. A killed job, which ends
// only once its output is home, seldom has more.
inline constexpr std::size_t kSmallReadBytes = 4 * bounds::kKiB;

struct ChunkQuery {
  std::uint64_t offset = 0;
  std::size_t bytes = bounds::kChunkBytes;  // The answer may have fewer, or from 0.2.0 more.
  // These three are as in ReadChunk.
  std::uint64_t listsUpTo = 0;
  ListingId staleListing;
  std::optional<ReadBlocks> blocks;
};

struct ChunkOutcome {
  std::string bytes;
  std::string problem;       // Empty if it worked.
  bool unreachable = false;  // The peer did not answer; try again later.
  bool damaged = false;      // The chunk's checksum or size is wrong.
  bool missing = false;      // There is no such file.
  // These two are as in Chunk.
  bool listed = false;
  bool stale = false;
  FileFacts file;  // Set only for a user's file.
  // Set by Chunks::readAhead(). The chunk takes room in the read window while this lives.
  std::shared_ptr<const void> permit;
};

using ChunkDone = std::function<void(ChunkOutcome)>;

inline ChunkOutcome chunkOutcomeOf(FileOutcome read) {
  return {.bytes = std::move(read.bytes),
          .problem = std::move(read.problem),
          .missing = read.missing,
          .stale = read.cache.stale,
          .file = read.file};
}

inline std::size_t mostBytesOf(const ReadChunk& request) {
  return request.mostBytes == 0 ? bounds::kChunkBytes
                                : std::min<std::size_t>(request.mostBytes, bounds::kChunkBytes);
}

inline Piece pieceOf(const ReadChunk& request) { return {request.part, request.copy}; }

inline LinkLane laneForChunk(std::size_t bytes) {
  return bytes <= kSmallReadBytes ? LinkLane::SmallChunks : LinkLane::LargeChunks;
}

std::string chunkChecksumOf(std::string_view bytes);

}  // namespace ferry
