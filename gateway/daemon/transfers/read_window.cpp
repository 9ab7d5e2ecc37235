#include "gateway/daemon/transfers/read_window.h"

#include <algorithm>

namespace ferry {
namespace {

constexpr std::size_t kLeastChunkBytes = 8 * bounds::kKiB;
constexpr std::size_t kMostAheadBytes = 8 * bounds::kMiB;
constexpr std::size_t kChunksPerWindow = 4;
// An answer that takes this much longer than the quickest has met no queue worth the name. With
// 0.2.0 a later one is already late, since messages wait in the same queue.
constexpr Millis kPromptAnswer{100};
constexpr Millis kLateAnswer{1000};
constexpr std::size_t kPromptGrowth = 7;
constexpr Seconds kWindowKeptFor{10};

}  // namespace

std::size_t ReadWindow::chunkBytes(std::size_t transfers) const {
  if (wholeChunks_) return bounds::kChunkBytes;
  const std::size_t share = bytes_ / std::max(transfers, kChunksPerWindow);
  return std::clamp(share - share % kLeastChunkBytes, kLeastChunkBytes, bounds::kChunkBytes);
}

std::shared_ptr<const void> ReadWindow::take(std::size_t bytes) {
  if (*ahead_ + bytes > bytes_) return nullptr;
  *ahead_ += bytes;
  return {ahead_.get(), [ahead = ahead_, bytes](const void*) { *ahead -= bytes; }};
}

void ReadWindow::noteAnswer(std::size_t asked, std::size_t got, Millis after, SteadyTime now) {
  lastAnswer_ = now;
  wholeChunks_ |= got > asked;
  quickest_ = std::min(quickest_, after);
  const Millis queueing = after - quickest_;
  if (queueing > (wholeChunks_ ? kPromptAnswer : kLateAnswer)) {
    bytes_ = std::max(kLeastBytes, bytes_ - std::min(bytes_, wholeChunks_ ? got : got / 2));
  } else if (got >= kLeastChunkBytes) {
    // The quickest answer may itself have been slow, so only its whole time shows a fast link.
    const bool fast = !wholeChunks_ && queueing <= kPromptAnswer && after <= 2 * kPromptAnswer;
    bytes_ = std::min(kMostAheadBytes, bytes_ + (fast ? kPromptGrowth * got : got));
  }
}

void ReadWindow::expire(SteadyTime now) {
  if (now > lastAnswer_ + kWindowKeptFor) bytes_ = kLeastBytes;
}

void ReadWindow::reset() {
  bytes_ = kLeastBytes;
  quickest_ = Millis::max();
  wholeChunks_ = false;
}

}  // namespace ferry
