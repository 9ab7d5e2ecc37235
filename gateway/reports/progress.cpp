#include "gateway/reports/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "gateway/reports/display.h"

namespace ferry {

std::string progressBar(double part) {
  constexpr std::size_t kWidth = 20;
  const auto filled = static_cast<std::size_t>(std::clamp(part, 0.0, 1.0) * kWidth);
  return fmt::format("[{:.<{}}]", std::string(filled, '#'), kWidth);
}

std::string progressText(Copied copied) {
  if (copied.totalBytes == 0) return shortMemorySize(copied.bytes);
  const std::uint64_t bytes = std::min(copied.bytes, copied.totalBytes);
  const double part = static_cast<double>(bytes) / static_cast<double>(copied.totalBytes);
  return fmt::format("{} {:3}%  {} of {}", progressBar(part), static_cast<int>(100 * part),
                     shortMemorySize(bytes), shortMemorySize(copied.totalBytes));
}

ProgressLine::ProgressLine(std::string label, std::function<Copied()> measure) {
  if (::isatty(STDERR_FILENO) == 0) return;
  thread_ = std::jthread(
      [label = std::move(label), measure = std::move(measure)](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any never;
        const auto goesOnAfter = [&](Millis time) {
          never.wait_for(lock, stop, time, [] { return false; });
          return !stop.stop_requested();
        };
        if (!goesOnAfter(Millis(500))) return;
        do {
          std::fputs(fmt::format("\r{} {}\x1b[K", label, progressText(measure())).c_str(), stderr);
        } while (goesOnAfter(Millis(200)));
        std::fputs("\r\x1b[K", stderr);
      });
}

}  // namespace ferry
