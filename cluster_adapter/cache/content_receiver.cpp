#include "cluster_adapter/cache/content_receiver.h"

#include <fcntl.h>

#include <algorithm>
#include <unordered_set>

#include "cluster_adapter/cache/checkout.h"
#include "cluster_adapter/cache/working_copy.h"
#include "cluster_adapter/spool/spool_room.h"
#include "cluster_adapter/spool/spooled_file.h"

namespace ferry {
namespace {

constexpr std::size_t kBlocksPerPlan = 100'000;

using HashSet = std::unordered_set<ContentHash, HashOfContentHash>;

SpooledFile arrivalOf(const CacheCall& call) {
  return {makeArrivalFolder(call.spool, call.key, call.request.piece), call.request.piece};
}

std::string recordPathOf(const CacheCall& call) {
  return pathIn(call.cache().datasets(), hexName(digestOf(call.request.path)));
}

bool copyIsCurrent(const CacheCall& call, const std::string& root) {
  return call.request.piece.isWorkingCopy() &&
         WorkingCopy(arrivalOf(call).path()).listingId() == listingIdOf(root);
}

void addMissing(FetchPlan& plan, std::uint32_t number, const Block& block) {
  if (plan.blocks.size() < kBlocksPerPlan) plan.blocks.push_back({number, block.bytes});
  plan.missingBytes += block.bytes;
}

std::uint64_t lackingRoom(const CacheCall& call, std::uint64_t bytes) {
  const std::optional<FreeRoom> room = freeRoomAt(call.spool.root);
  if (!room || bytes <= allowanceOf(room->bytes, call.floorBytes)) return 0;
  return bytes + call.floorBytes - room->bytes;
}

std::vector<PackId> usePacks(const CacheCall& call, const DatasetRecord& held) {
  std::vector<PackId> packs;
  const CacheFolder cache = call.cache();
  for (const auto& [pack, bytes] : held.bytesByPack) noteUsed(cache.pack(packs.emplace_back(pack)));
  return packs;
}

// Copies the wanted blocks of one of the user's own files into the cache, if it still has them.
void takeFromFile(const std::string& path, const Blocks& blocks, HashSet& wanted,
                  const std::function<void(const Block&, std::string_view)>& take) {
  Fd file;
  std::string bytes;
  std::uint64_t end = 0;
  for (const Block& block : blocks) {
    const std::uint64_t offset = std::exchange(end, end + block.bytes);
    if (!wanted.contains(block.hash)) continue;
    if (!file) file = Fd(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    bytes.clear();
    if (!file || !S_ISREG(statusOf(file).st_mode) ||
        !appendFromFile(file, offset, block.bytes, bytes))
      return;
    if (blockOf(bytes) != block) continue;
    take(block, bytes);
    wanted.erase(block.hash);
  }
}

}  // namespace

std::string makeArrivalFolder(const UserSpool& spool, const AttemptKey& key, Piece piece) {
  std::string folder = piece.isInput() ? spool.attempt(key) : spool.kept(key);
  if (piece.isInput() && !exists(folder)) folder = spool.staging(key);
  makeFolders(folder, S_IRWXU);
  return folder;
}

void ContentReceiver::takeCopy(const CacheCall& call) {
  WorkingCopy(arrivalOf(call).path())
      .take(call.cache(), digestOf(call.request.path), call.heartbeat);
}

BlockCache& ContentReceiver::freshCache(const CacheCall& call) {
  if (!cache_ || cache_->folder().root != call.cache().root) {
    cache_.emplace(call.cache());
    listingId_ = {};
  }
  cache_->refresh();
  return *cache_;
}

bool ContentReceiver::loadListing(const std::string& root) {
  if (listingId_ == listingIdOf(root)) return true;
  std::string encoded;
  for (const Block& block : blocksOfRoot(root)) {
    if (!cache_->append(block, encoded)) return false;
  }
  listingId_ = {};
  listing_ = decodeListing(encoded);
  listingId_ = listingIdOf(root);
  return true;
}

CacheReply ContentReceiver::plan(const CacheCall& call, const PlanFetch& step) {
  if (copyIsCurrent(call, step.root)) {
    noteUsed(recordPathOf(call));
    return {.packs =
                usePacks(call, DatasetRecord::load(recordPathOf(call)).value_or(DatasetRecord()))};
  }
  BlockCache& cache = freshCache(call);
  const bool hasListing = loadListing(step.root);
  if (!hasListing) cache.refresh();
  CacheReply reply;
  DatasetRecord held{call.request.scope};
  const Blocks ownBlocks = blocksOfRoot(step.root);
  std::uint32_t number = 0;
  for (const Block& block : ownBlocks) {
    if (const PackId pack = cache.packOf(block)) held.bytesByPack.try_emplace(pack);
    if (!hasListing && !cache.packOf(block)) addMissing(reply.plan, number, block);
    ++number;
  }
  if (hasListing) {
    DatasetRecord before = held;
    reply.plan = findMissing(call, number, held);
    if (reply.plan.missingBytes > bounds::kChunkBytes && reply.plan.lackingBytes == 0 &&
        !step.inputs.empty()) {
      takeFromInputs(call, step);
      reply.plan = findMissing(call, number, held = std::move(before));
    }
    const bool isDataset =
        call.request.piece.part == Part::Workspace ||
        (call.request.piece.isInput() && reply.plan.totalBytes >= bounds::kDatasetBytes);
    if (isDataset && reply.plan.blocks.empty()) held.save(recordPathOf(call));
  }
  reply.packs = usePacks(call, held);
  return reply;
}

FetchPlan ContentReceiver::findMissing(const CacheCall& call, std::uint32_t firstNumber,
                                       DatasetRecord& held) {
  constexpr std::uint64_t kDiskBytesPerEntry = 2 * bounds::kKiB;
  const TreeListing copy = call.request.piece.isWorkingCopy()
                               ? WorkingCopy(arrivalOf(call).path()).listing()
                               : TreeListing();
  EntryFinder present(copy.entries);
  FetchPlan plan;
  HashSet asked;
  std::uint64_t bytesToWrite = 0;
  std::uint32_t number = firstNumber;
  for (const TreeEntry& entry : listing_.entries) {
    const bool isThere = canKeep(present.find(entry.path), entry);
    if (!isThere) bytesToWrite += kDiskBytesPerEntry + bytesOf(entry.blocks);
    for (const Block& block : entry.blocks) {
      plan.totalBytes += block.bytes;
      if (const PackId pack = cache_->packOf(block)) {
        held.bytesByPack[pack] += block.bytes;
      } else if (!isThere && asked.insert(block.hash).second) {
        addMissing(plan, number, block);
      }
      ++number;
    }
  }
  plan.lackingBytes = lackingRoom(call, plan.missingBytes + bytesToWrite);
  return plan;
}

void ContentReceiver::takeFromInputs(const CacheCall& call, const PlanFetch& step) {
  HashSet wanted;
  for (const TreeEntry& entry : listing_.entries) {
    for (const Block& block : entry.blocks) {
      if (!cache_->packOf(block)) wanted.insert(block.hash);
    }
  }
  PackWriter writer(call.cache(), {});
  for (const std::string& input : step.inputs) {
    const ListedSource source = latestListingOf(call.cache(), input).value_or(ListedSource());
    for (const TreeEntry& entry : source.listing.tree.entries) {
      takeFromFile(pathBelow(source.top, entry.path), entry.blocks, wanted,
                   [&](const Block& block, std::string_view bytes) {
                     writer.add(block, bytes);
                     call.heartbeat();
                   });
    }
  }
  writer.flush();
  cache_->refresh();
}

CacheReply ContentReceiver::store(const CacheCall& call, const StoreBlocks& step) {
  PackWriter writer(call.cache(), step.pack);
  for (const std::string& batch : step.batches)
    unpackBatch(batch, std::bind_front(&PackWriter::add, &writer));
  writer.flush();
  return {.packs = writer.packs()};
}

CacheReply ContentReceiver::assemble(const CacheCall& call, const Assemble& step) try {
  const Piece piece = call.request.piece;
  const SpooledFile arrival = arrivalOf(call);
  if (copyIsCurrent(call, step.root)) {
    arrival.noteWhole(step.file);
    return {};
  }
  // A result may have been written to its destination, and removed here, before a crash.
  if (!piece.isWorkingCopy() && arrival.whole() == step.file) return {};
  BlockCache& cache = freshCache(call);
  if (!loadListing(step.root)) throw BlockMissing();
  if (S_ISDIR(step.file.mode) != (listing_.entries.front().kind == EntryKind::Folder))
    throw std::runtime_error("its listing is of another kind of file");
  TreeListing wanted = std::exchange(listing_, {});
  listingId_ = {};
  if (piece.isWorkingCopy()) {
    WorkingCopy(arrival.path()).update(std::move(wanted), cache, call.heartbeat);
  } else {
    arrival.discard(call.heartbeat);
    checkOut({.path = arrival.path(),
              .openToOwner = !piece.isInput() || !S_ISDIR(step.file.mode),
              .heartbeat = call.heartbeat},
             wanted.entries, cache);
    if (!piece.isInput() && S_ISDIR(step.file.mode))
      SealedListing::of(std::move(wanted))
          .save(arrival.path() + std::string(kListingEnd), SealedListing::Sync::Yes);
  }
  arrival.noteWhole(step.file);
  return {};
} catch (const BlockMissing&) {
  dropDamagedPacks(call, step.root);
  return {.stale = true};
}

// A power cut may damage many packs, and one more round of the fetch must replace them all.
void ContentReceiver::dropDamagedPacks(const CacheCall& call, const std::string& root) {
  if (!loadListing(root)) return;
  std::string bytes;
  for (const TreeEntry& entry : listing_.entries) {
    for (const Block& block : entry.blocks) {
      call.heartbeat();
      bytes.clear();
      cache_->append(block, bytes);
    }
  }
}

}  // namespace ferry
