// Splits bytes into blocks at places that the bytes themselves choose, so that an insertion changes
// only the blocks around it. It also packs blocks for the link.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "platform/fd.h"
#include "schema/bounds.h"
#include "schema/types.h"

namespace ferry {

inline constexpr std::size_t kMostBlockBytes = 128 * bounds::kKiB;

struct Block {
  ContentHash hash{};
  std::uint32_t bytes = 0;

  bool operator==(const Block&) const = default;
};

using Blocks = std::vector<Block>;
using BlockVisitor = std::function<void(const Block& block, std::string_view bytes)>;

Block blockOf(std::string_view bytes);
Blocks splitBytes(std::string_view bytes);
// Reads the first `bytes` of the file, or all if it has fewer. Throws std::system_error.
Blocks splitFile(const Fd& file, std::uint64_t bytes, const BlockVisitor& visit);

std::uint64_t bytesOf(std::span<const Block> blocks);
// Two files have the same hash if, and only if, they have the same contents.
ContentHash contentHashOf(std::span<const Block> blocks);

// A quick hash that shows damage, and is no defence against intent.
std::uint64_t checksumOf(std::string_view bytes, std::uint64_t seed = 0);

// Appends `count` bytes from that place in the file. If there are fewer, it appends none and
// returns false.
bool appendFromFile(const Fd& file, std::uint64_t offset, std::size_t count, std::string& bytes);

// Some blocks on their way over a link, without their names.
struct BlockBatch {
  std::string bytes;
  std::vector<std::uint32_t> sizes;

  // Whether it would still fit in a chunk with one more block of that size.
  [[nodiscard]] bool hasRoomFor(std::size_t more) const;
};

// It is compressed if that saves a tenth.
std::string packBatch(const BlockBatch& batch);
// Throws DecodeError.
void unpackBatch(std::string_view packed, const BlockVisitor& visit);

}  // namespace ferry
