#include "cluster_adapter/cache/block_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "cluster_adapter/cache/byte_format.h"
#include "cluster_adapter/spool/files.h"
#include "platform/host.h"

namespace ferry {
namespace {

// A pack is removed as a whole. So a large transfer has packs of its own, and only small ones
// share.
constexpr std::uint64_t kSharedPackBytes = 512 * bounds::kKiB;
constexpr std::uint64_t kFullPackBytes = 32 * bounds::kMiB;
constexpr std::size_t kBufferedPackBytes = bounds::kMiB;

struct IndexRecord {
  Block block;
  std::uint32_t offset = 0;
  std::uint64_t checksum = 0;
};

// It depends on the block's name too, so that damage to the index shows.
std::uint64_t checksumOfBlock(const Block& block, std::string_view bytes) {
  return checksumOf(bytes, checksumOf({reinterpret_cast<const char*>(&block), sizeof block}));
}

std::string indexOfPack(const CacheFolder& folder, PackId pack) {
  return folder.pack(pack).append(kIndexEnd);
}

std::uint64_t bytesInPack(const CacheFolder& folder, PackId pack) {
  const std::optional<struct stat> status = pack ? statusAt(folder.pack(pack)) : std::nullopt;
  return status ? static_cast<std::uint64_t>(status->st_size) : UINT64_MAX;
}

}  // namespace

void BlockCache::refresh() {
  std::set<PackId> packs;
  for (const std::string& name : namesIn(folder_.packs())) {
    if (const PackId pack{numberOfName(name)}) packs.insert(pack);
  }
  // A block of a pack that has gone may be in another too, so all are read again.
  if (!std::ranges::all_of(indexBytesRead_,
                           [&](const auto& known) { return packs.contains(known.first); })) {
    indexBytesRead_.clear();
    places_.clear();
  }
  openPack_ = {};
  openFile_ = Fd();
  for (const PackId pack : packs) readIndex(pack);
}

void BlockCache::readIndex(PackId pack) {
  const std::string path = indexOfPack(folder_, pack);
  const std::optional<struct stat> status = statusAt(path);
  std::uint64_t& read = indexBytesRead_[pack];
  if (status && std::cmp_less(status->st_size, read)) read = 0;  // It was damaged.
  if (!status || std::cmp_equal(status->st_size, read)) return;
  const std::string records = readAt(openSpooled(path), read, kFullPackBytes);
  for (ByteReader in(records); in.rest().size() >= sizeof(IndexRecord);
       read += sizeof(IndexRecord)) {
    const auto record = in.take<IndexRecord>();
    places_[record.block.hash] = {pack, record.offset, record.block.bytes, record.checksum};
  }
}

PackId BlockCache::packOf(const Block& block) const {
  const auto place = places_.find(block.hash);
  return place == places_.end() || place->second.bytes != block.bytes ? PackId()
                                                                      : place->second.pack;
}

bool BlockCache::append(const Block& block, std::string& bytes) {
  if (!packOf(block)) return false;
  const Place& place = places_.at(block.hash);
  if (std::exchange(openPack_, place.pack) != place.pack)
    openFile_ = openSpooled(folder_.pack(place.pack));
  const std::size_t before = bytes.size();
  if (openFile_ && appendFromFile(openFile_, place.offset, block.bytes, bytes) &&
      checksumOfBlock(block, std::string_view(bytes).substr(before)) == place.checksum)
    return true;
  bytes.resize(before);
  removePack(folder_, place.pack);
  return false;
}

void PackWriter::add(const Block& block, std::string_view bytes) {
  blocks_.push_back(block);
  bytes_ += bytes;
  if (bytes_.size() >= kBufferedPackBytes) flush();
}

void PackWriter::choosePack() {
  if (bytesInPack(folder_, pack_) < kFullPackBytes) return;
  const std::string latest = pathIn(folder_.root, "latest-pack");
  pack_ = {numberOfName(readNote(latest).value_or(""))};
  if (bytesInPack(folder_, pack_) < kSharedPackBytes) return;
  pack_ = {randomNumber()};
  makeFolders(folder_.packs(), S_IRWXU);
  ::unlink(latest.c_str());
  makeNote(latest, hexName(pack_.value));
}

void PackWriter::flush() {
  if (blocks_.empty()) return;
  choosePack();
  constexpr int kFlags = O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK;
  const Fd data = openFile(folder_.pack(pack_), kFlags, S_IRUSR | S_IWUSR);
  ::flock(data.get(), LOCK_EX);
  const Fd index = openFile(indexOfPack(folder_, pack_), kFlags, S_IRUSR | S_IWUSR);
  const auto start = static_cast<std::uint32_t>(checked(::lseek(data.get(), 0, SEEK_END), "lseek"));
  ByteWriter records;
  std::uint32_t offset = 0;
  for (const Block& block : std::exchange(blocks_, {})) {
    const std::string_view bytes = std::string_view(bytes_).substr(offset, block.bytes);
    records.put(IndexRecord{block, start + offset, checksumOfBlock(block, bytes)});
    offset += block.bytes;
  }
  writeAll(data.get(), bytes_);
  bytes_.clear();
  flushFile(data);
  // A record that a crash cut short is written over.
  const std::uint64_t whole = sizeOf(index) - sizeOf(index) % sizeof(IndexRecord);
  checked(::lseek(index.get(), static_cast<off_t>(whole), SEEK_SET), "lseek");
  writeAll(index.get(), records.bytes);
  flushFile(index);
  noteUsed(folder_.pack(pack_));
  if (written_.empty() || written_.back() != pack_) written_.push_back(pack_);
}

void removePack(const CacheFolder& folder, PackId pack) {
  ::unlink(indexOfPack(folder, pack).c_str());
  ::unlink(folder.pack(pack).c_str());
}

}  // namespace ferry
