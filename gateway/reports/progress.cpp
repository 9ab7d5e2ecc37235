#include "gateway/reports/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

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

ProgressLine::ProgressLine(std::string label, std::function<std::optional<Copied>()> measure) {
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
        bool isShown = false;
        const auto show = [&](const std::optional<Copied>& copied) {
          if (!std::exchange(isShown, copied.has_value()) && !copied) return;
          std::fputs(
              fmt::format("\r{}\x1b[K", copied ? label + ' ' + progressText(*copied) : "").c_str(),
              stderr);
        };
        do {
          show(measure());
        } while (goesOnAfter(Millis(isShown ? 200 : 1000)));
        show(std::nullopt);
      });
}

}  // namespace ferry
