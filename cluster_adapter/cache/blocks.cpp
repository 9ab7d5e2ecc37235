#include "cluster_adapter/cache/blocks.h"

#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "cluster_adapter/cache/byte_format.h"
#include "platform/hash.h"

namespace ferry {
namespace {

// A block has 48 KiB on average. Only the bytes after the least size are searched for its end.
// These values and the table below are part of the protocol: with others, equal files would seem to
// differ.
constexpr std::size_t kLeastBlockBytes = 32 * bounds::kKiB;
constexpr unsigned kBoundaryBits = 14;
constexpr std::size_t kWindowBytes = 64;

// A fixed random number for each byte, from the SplitMix64 generator.
constexpr auto kGear = [] {
  std::array<std::uint64_t, 256> table{};
  std::uint64_t state = 0;
  for (std::uint64_t& number : table) {
    number = state += 0x9e3779b97f4a7c15;
    number = (number ^ number >> 30U) * 0xbf58476d1ce4e5b9;
    number = (number ^ number >> 27U) * 0x94d049bb133111eb;
    number ^= number >> 31U;
  }
  return table;
}();

// The block ends where the gear hash of the last 64 bytes has its top bits clear.
std::string_view firstBlock(std::string_view bytes) {
  bytes = bytes.substr(0, kMostBlockBytes);
  std::uint64_t hash = 0;
  for (std::size_t at = kLeastBlockBytes - kWindowBytes; at < bytes.size(); ++at) {
    hash = 2 * hash + kGear[static_cast<unsigned char>(bytes[at])];
    if (hash >> (kWindowBytes - kBoundaryBits) == 0 && at >= kLeastBlockBytes)
      return bytes.substr(0, at + 1);
  }
  return bytes;
}

enum class Packing : std::uint8_t { Plain, Zstd };

}  // namespace

Block blockOf(std::string_view bytes) {
  return {hashOf(bytes), static_cast<std::uint32_t>(bytes.size())};
}

Blocks splitBytes(std::string_view bytes) {
  Blocks blocks;
  for (; !bytes.empty(); bytes.remove_prefix(blocks.back().bytes))
    blocks.push_back(blockOf(firstBlock(bytes)));
  return blocks;
}

Blocks splitFile(const Fd& file, std::uint64_t bytes, const BlockVisitor& visit) {
  constexpr std::uint64_t kBytesPerRead = 4 * kMostBlockBytes;
  Blocks blocks;
  std::string buffer;
  for (std::uint64_t offset = 0; offset < bytes || !buffer.empty();) {
    const std::size_t count = std::min(bytes - offset, kBytesPerRead);
    if (appendFromFile(file, offset, count, buffer)) {
      offset += count;
    } else {
      bytes = std::clamp(sizeOf(file), offset, offset + count - 1);
    }
    std::string_view rest = buffer;
    while (rest.size() >= (offset < bytes ? kMostBlockBytes : 1)) {
      const std::string_view block = firstBlock(rest);
      visit(blocks.emplace_back(blockOf(block)), block);
      rest.remove_prefix(block.size());
    }
    buffer.erase(0, buffer.size() - rest.size());
  }
  return blocks;
}

std::uint64_t bytesOf(std::span<const Block> blocks) {
  std::uint64_t bytes = 0;
  for (const Block& block : blocks) bytes += block.bytes;
  return bytes;
}

ContentHash contentHashOf(std::span<const Block> blocks) {
  return hashOf({reinterpret_cast<const char*>(blocks.data()), blocks.size_bytes()});
}

std::uint64_t checksumOf(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

bool appendFromFile(const Fd& file, std::uint64_t offset, std::size_t count, std::string& bytes) {
  const std::size_t before = bytes.size();
  bytes.resize(before + count);
  for (std::size_t filled = 0; filled < count;) {
    const ssize_t got = TEMP_FAILURE_RETRY(::pread(
        file.get(), &bytes[before + filled], count - filled, static_cast<off_t>(offset + filled)));
    if (got <= 0) bytes.resize(before);
    if (checked(got, "read") == 0) return false;
    filled += static_cast<std::size_t>(got);
  }
  return true;
}

bool BlockBatch::hasRoomFor(std::size_t more) const {
  return bytes.size() + more + sizeof(std::uint32_t) * (sizes.size() + 3) <= bounds::kChunkBytes;
}

std::string packBatch(const BlockBatch& batch) {
  constexpr std::size_t kTenths = 10;
  ByteWriter packed;
  packed.putCount(batch.sizes.size());
  for (const std::uint32_t size : batch.sizes) packed.put(size);
  std::string compressed(batch.bytes.size() - batch.bytes.size() / kTenths, '\0');
  const std::size_t size = ZSTD_compress(compressed.data(), compressed.size(), batch.bytes.data(),
                                         batch.bytes.size(), 1);
  const bool pays = ZSTD_isError(size) == 0;
  packed.put(pays ? Packing::Zstd : Packing::Plain);
  packed.bytes += pays ? std::string_view(compressed).substr(0, size) : batch.bytes;
  return std::move(packed.bytes);
}

void unpackBatch(std::string_view packed, const BlockVisitor& visit) {
  ByteReader reader(packed);
  ByteReader sizes(reader.takeBytes(std::size_t{reader.takeCount()} * sizeof(std::uint32_t)));
  std::string unpacked;
  if (reader.take<Packing>() == Packing::Zstd) {
    unpacked.resize(bounds::kChunkBytes);
    const std::size_t size = ZSTD_decompress(unpacked.data(), unpacked.size(), reader.rest().data(),
                                             reader.rest().size());
    if (ZSTD_isError(size) != 0) throw DecodeError("the data cannot be decompressed");
    reader = ByteReader(std::string_view(unpacked).substr(0, size));
  }
  while (!sizes.rest().empty()) {
    const std::string_view bytes = reader.takeBytes(sizes.takeCount());
    visit(blockOf(bytes), bytes);
  }
}

}  // namespace ferry
