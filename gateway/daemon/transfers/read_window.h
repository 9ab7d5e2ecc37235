// Decides how large the chunks from one peer are, and how many bytes may be requested before they
// are needed.
#pragma once

#include <cstddef>
#include <memory>

#include "schema/bounds.h"
#include "schema/types.h"

namespace ferry {

// Large chunks and reading ahead hide the link's latency, but on a slow link they make each other
// transfer wait for minutes. So the window grows with each prompt answer, and shrinks with each
// late one.
class ReadWindow {
 public:
  // `transfers` is how many wait for an answer.
  [[nodiscard]] std::size_t chunkBytes(std::size_t transfers) const;
  // Returns a permit to read ahead, or null if the window is full. The room is given back when the
  // permit's last copy is destroyed.
  std::shared_ptr<const void> take(std::size_t bytes);

  // `after` leaves out the time that the peer took to read the chunk.
  void noteAnswer(std::size_t asked, std::size_t got, Millis after, SteadyTime now);
  // Forgets what it has learnt if no answer has come for a while, since the link may have changed.
  void expire(SteadyTime now);
  // Call when the link is set up again.
  void reset();

  // True of 0.2.0, once it has sent more than was asked.
  [[nodiscard]] bool getsWholeChunks() const { return wholeChunks_; }

 private:
  static constexpr std::size_t kLeastBytes = 32 * bounds::kKiB;

  std::size_t bytes_ = kLeastBytes;
  std::shared_ptr<std::size_t> ahead_ = std::make_shared<std::size_t>();
  Millis quickest_ = Millis::max();
  SteadyTime lastAnswer_;
  bool wholeChunks_ = false;
};

}  // namespace ferry
