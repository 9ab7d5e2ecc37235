#include "gateway/daemon/transfers/pull.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr int kMaxVersions = 4;

}  // namespace

Pull::Pull(EventLoop& loop, ClusterDriver& driver, Chunks& chunks, Plan plan)
    : driver_(driver), chunks_(chunks), plan_(std::move(plan)), pause_(loop) {
  askAgain({});
}

void Pull::advance() {
  if (writing_) return;
  if (!plan_.wanted()) return finish({"it is no longer wanted"});
  if (const auto next = requests_.find(written_); next != requests_.end() && next->second)
    return take(*std::move(requests_.extract(next).mapped()));
  if (asked_ == written_) {
    const ChunkQuery range = nextRange();
    chunks_.read(plan_.source, plan_.piece, range, handlerFor(asked_));
    noteAsked(range);
  }
  askAhead();
}

ChunkQuery Pull::nextRange() const {
  const std::size_t most = chunks_.chunkBytes(plan_.source);
  return {asked_, plan_.size > asked_ ? std::min<std::size_t>(*plan_.size - asked_, most) : most,
          asked_ == 0 ? plan_.listsUpTo : 0, plan_.staleListing};
}

void Pull::noteAsked(const ChunkQuery& range) {
  requests_.try_emplace(range.offset);
  asked_ = range.offset + range.bytes;
}

// Reading ahead starts only after the first chunk has arrived, so that a file that hangs ties up
// only one request.
void Pull::askAhead() {
  while (written_ > 0 && asked_ < plan_.size.value_or(0)) {
    const ChunkQuery range = nextRange();
    if (!chunks_.readAhead(plan_.source, plan_.piece, range, handlerFor(asked_))) return;
    noteAsked(range);
  }
}

Chunks::Done Pull::handlerFor(std::uint64_t offset) {
  return [alive = weak_from_this(), generation = generation_, offset](ChunkOutcome chunk) {
    const std::shared_ptr<Pull> self = alive.lock();
    if (!self || self->generation_ != generation) return;
    self->requests_[offset] = std::move(chunk);
    self->advance();
  };
}

void Pull::take(ChunkOutcome chunk) {
  // An unreachable peer does not count as a failure, since the file will still be there when the
  // link comes back.
  if (chunk.unreachable) return askAgain(kFileRetryDelay);
  if (chunk.missing && written_ == 0) return finish({std::move(chunk.problem), true});
  if (plan_.piece.isUserFile()) return takeUserFile(std::move(chunk));
  takeBytes(std::move(chunk));
}

void Pull::takeUserFile(ChunkOutcome chunk) {
  if (!chunk.problem.empty()) return retryOrFail(std::move(chunk.problem));
  if (chunk.listed && !chunk.bytes.empty())
    return finish({.root = std::move(chunk.bytes), .file = chunk.file});
  if (plan_.mustBeListed || S_ISDIR(chunk.file.mode)) return finish({"its sender did not list it"});
  if (written_ > 0 && chunk.file != file_) {
    if (++versions_ > kMaxVersions) return finish({"it kept changing while it was copied"});
    written_ = 0;
    return askAgain(kFileRetryDelay);
  }
  file_ = chunk.file;
  if (plan_.piece.part == Part::Leftovers && file_.bytes > bounds::kLeftoverBytes)
    return finish(
        {fmt::format("they are larger than {} MiB", bounds::kLeftoverBytes / bounds::kMiB)});
  plan_.size = file_.bytes;
  takeBytes(std::move(chunk));
}

void Pull::takeBytes(ChunkOutcome chunk) {
  if (!chunk.bytes.empty() || plan_.size == 0) return write(std::move(chunk));
  if (!plan_.size && !chunk.damaged) return finish({});
  retryOrFail(chunk.problem.empty() ? "part of it is gone" : std::move(chunk.problem));
}

void Pull::write(ChunkOutcome chunk) {
  if (plan_.size) chunk.bytes.resize(std::min(chunk.bytes.size(), *plan_.size - written_));
  writing_ = true;
  ClusterDriver::Done done = [alive = weak_from_this(), end = written_ + chunk.bytes.size(),
                              permit = std::move(chunk.permit)](const FileOutcome& outcome) {
    if (const std::shared_ptr<Pull> self = alive.lock()) self->onWritten(outcome, end);
  };
  const AttemptKey& key = plan_.source.key;
  if (plan_.piece.isUserFile()) {
    driver_.transfer(plan_.owner, key,
                     StageFile{plan_.piece, file_, written_, std::move(chunk.bytes)},
                     std::move(done));
  } else {
    driver_.stage(plan_.owner, key, plan_.piece.part, written_, std::move(chunk.bytes),
                  std::move(done));
  }
}

void Pull::onWritten(const FileOutcome& outcome, std::uint64_t end) {
  writing_ = false;
  if (outcome.final) return finish({outcome.problem});
  if (!outcome.problem.empty()) return retryOrFail(outcome.problem);
  failures_ = 0;
  const std::uint64_t expected = requests_.empty() ? asked_ : requests_.begin()->first;
  written_ = std::max(end, outcome.arrived);
  if (plan_.size && written_ >= *plan_.size) return finish({});
  // The chunks that were read ahead have the wrong offsets after a chunk of another size, or after
  // a jump to where an earlier transfer stopped.
  if (written_ != expected) return askAgain({});
  askAhead();
  advance();
}

void Pull::askAgain(Millis delay) {
  ++generation_;
  requests_.clear();
  asked_ = written_;
  pause_.start(delay, [this] { advance(); });
}

void Pull::retryOrFail(std::string problem) {
  if (++failures_ >= kFileTries) return finish({std::move(problem)});
  askAgain(kFileRetryDelay);
}

void Pull::finish(Pulled outcome) {
  ++generation_;
  requests_.clear();
  const std::shared_ptr<Pull> survivesItsOwner = shared_from_this();
  plan_.done(std::move(outcome));
}

}  // namespace ferry
