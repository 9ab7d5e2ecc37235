// Decides how many bytes may be on their way over one connection.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "schema/bounds.h"
#include "schema/types.h"

namespace ferry::link {

// Bytes that have left cannot be overtaken, and routers and relays may buffer minutes of them. So
// the window follows the one-way delay: it grows while that is near its lowest, and shrinks when it
// is more than 400 ms above. Traffic in the other direction does not affect it.
class SendWindow {
 public:
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  // How long the latest piece spent in queues.
  [[nodiscard]] Millis queueing() const { return queueing_; }

  // `delay` is as in PieceHeader. The window grows only if it `wasFull`.
  void noteReceipt(std::size_t received, std::uint32_t delay, bool wasFull);
  void noteInFlight(std::size_t inFlight);
  // Call once a second. A window that is not used shrinks, since the link may have changed.
  void tick();

 private:
  static constexpr std::size_t kInitialBytes = 16 * bounds::kKiB;

  std::size_t bytes_ = kInitialBytes;
  std::size_t peakInFlight_ = 0;
  std::optional<std::uint32_t> lowestDelay_;
  Millis queueing_{};
};

}  // namespace ferry::link
