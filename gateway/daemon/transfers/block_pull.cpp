#include "gateway/daemon/transfers/block_pull.h"

#include "gateway/daemon/transfers/pull.h"

namespace ferry {
namespace {

// What a batch needs besides its blocks' bytes, in all and for each block.
constexpr std::size_t kBatchHeadBytes = 64;
constexpr std::size_t kBytesPerBlockSize = 4;
// Requests stay small enough not to delay the messages that share their lane.
constexpr std::size_t kMostBlocksPerBatch = 1000;

}  // namespace

BlockPull::BlockPull(EventLoop& loop, ClusterDriver& driver, Chunks& chunks, Plan plan)
    : driver_(driver), chunks_(chunks), plan_(std::move(plan)), pause_(loop) {
  pause_.start({}, [this] { advance(); });
}

void BlockPull::advance() {
  if (finished_) return;
  if (!plan_.wanted()) return finish({"it is no longer wanted"});
  if (!storing_ && !arrived_.empty()) store();
  if (!pause_.running()) askForMore();
  if (!storing_ && open_ == 0 && again_.empty() && asked_ == plan_.blocks.size()) finish({});
}

BlockPull::Batch BlockPull::nextBatch() {
  if (!again_.empty()) return again_.front();
  const std::size_t most =
      std::min(chunks_.chunkBytes(plan_.source), bounds::kChunkBytes - kBatchHeadBytes);
  Batch batch{asked_, asked_};
  for (; batch.end < std::min(plan_.blocks.size(), asked_ + kMostBlocksPerBatch); ++batch.end) {
    const std::size_t grown = batch.bytes + plan_.blocks[batch.end].bytes;
    if (batch.end > batch.first && grown + kBytesPerBlockSize * (batch.end - batch.first) > most)
      break;
    batch.bytes = grown;
  }
  return batch;
}

// Reading ahead starts only after an answer, so that a file that hangs ties up only one request.
void BlockPull::askForMore() {
  while (!again_.empty() || asked_ < plan_.blocks.size()) {
    const Batch batch = nextBatch();
    ChunkQuery query{.bytes = batch.bytes, .blocks = ReadBlocks{plan_.listing}};
    for (std::size_t at = batch.first; at < batch.end; ++at)
      query.blocks->numbers.push_back(plan_.blocks[at].number);
    // An answer that takes no room in the window must be stored before the next is asked for.
    const bool ahead = readIsOpen_ || !arrived_.empty();
    ChunkDone done = [alive = weak_from_this(), batch, ahead](ChunkOutcome chunk) {
      if (const std::shared_ptr<BlockPull> self = alive.lock())
        self->take(batch, ahead, std::move(chunk));
    };
    if (!ahead) {
      chunks_.read(plan_.source, plan_.request.piece, std::move(query), std::move(done));
      readIsOpen_ = true;
    } else if (!hasAnswered_ || !chunks_.readAhead(plan_.source, plan_.request.piece,
                                                   std::move(query), std::move(done))) {
      return;
    }
    ++open_;
    if (again_.empty()) {
      asked_ = batch.end;
    } else {
      again_.pop_front();
    }
  }
}

void BlockPull::take(Batch batch, bool wasAhead, ChunkOutcome chunk) {
  if (finished_) return;
  --open_;
  if (!wasAhead) readIsOpen_ = false;
  hasAnswered_ = chunk.problem.empty();
  if (hasAnswered_) {
    failures_ = 0;
    arrivedBytes_ += batch.bytes;
    arrived_.push_back(std::move(chunk));
    return advance();
  }
  // An unreachable peer does not count as a failure, since it will have the blocks when it is back.
  if (chunk.stale || (!chunk.unreachable && !wasAhead && ++failures_ >= kFileTries))
    return finish({std::move(chunk.problem), chunk.stale});
  again_.push_back(batch);
  pause_.start(kFileRetryDelay, [this] { advance(); });
}

void BlockPull::store() {
  storing_ = true;
  StoreBlocks step{pack_};
  for (ChunkOutcome& chunk : arrived_) step.batches.push_back(std::move(chunk.bytes));
  CacheRequest request = plan_.request;
  request.step = std::move(step);
  driver_.transfer(
      plan_.owner, plan_.source.key, std::move(request),
      [alive = weak_from_this(),
       permits = std::make_shared<std::vector<ChunkOutcome>>(std::exchange(arrived_, {})),
       bytes = std::exchange(arrivedBytes_, 0)](const FileOutcome& outcome) {
        permits->clear();
        const std::shared_ptr<BlockPull> self = alive.lock();
        if (!self || self->finished_) return;
        self->storing_ = false;
        // What a helper did not finish shows as missing in the next plan.
        if (outcome.final) return self->finish({outcome.problem});
        if (!outcome.cache.packs.empty()) self->pack_ = outcome.cache.packs.back();
        self->plan_.stored(bytes, outcome.cache.packs);
        self->advance();
      });
}

void BlockPull::finish(BlocksPulled outcome) {
  finished_ = true;
  arrived_.clear();
  const std::shared_ptr<BlockPull> survivesItsOwner = shared_from_this();
  plan_.done(std::move(outcome));
}

}  // namespace ferry
