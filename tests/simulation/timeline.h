// Simulated time and chance. One seed decides everything, so a run can be repeated exactly.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "schema/job.h"

namespace ferry::sim {

// A Friday, at midnight.
inline constexpr WallTime kFirstMorning{std::chrono::days(20'000)};

// A broken promise. `subject` is the job that it is about, as the trace names it, or empty.
struct Violation : std::runtime_error {
  Violation(std::string about, const std::string& what)
      : std::runtime_error(what), subject(std::move(about)) {}
  std::string subject;
};

using Counts = std::map<std::string, std::uint64_t, std::less<>>;

// `east/12 `, which is no prefix of another job's label.
inline std::string label(std::string_view origin, JobId id) {
  return fmt::format("{}/{} ", origin, id.value);
}
inline std::string label(std::string_view origin, JobKey job) {
  return label(origin, job.id) + (job.index == 0 ? "" : fmt::format("[{}] ", job.index));
}
inline std::string label(const AttemptKey& key) {
  return fmt::format("{}attempt {}", label(key.origin, JobKey{key.id, key.index}),
                     key.attempt.value);
}

class Timeline {
 public:
  Timeline(std::uint64_t seed, bool tracing) : random_(seed), tracing_(tracing) {}

  [[nodiscard]] Millis now() const { return now_; }
  void after(Millis delay, std::function<void()> event) {
    events_.emplace(now_ + std::max(delay, Millis(0)), std::move(event));
  }
  void runFor(Millis duration) {
    const Millis end = now_ + duration;
    while (!events_.empty() && events_.begin()->first <= end) {
      const auto event = events_.extract(events_.begin());
      now_ = event.key();
      event.mapped()();
    }
    now_ = end;
  }

  // The standard's distributions differ between libraries, so these do their own arithmetic.
  std::uint64_t number() { return random_(); }
  std::uint32_t between(std::uint32_t least, std::uint32_t most) {
    return least + static_cast<std::uint32_t>(number() % (most - least + 1));
  }
  Millis millis(std::uint32_t least, std::uint32_t most) { return Millis(between(least, most)); }
  bool percent(std::uint32_t chance) { return between(1, 100) <= chance; }
  template <class Range>
  auto& oneOf(Range& range) {
    return *std::next(std::begin(range), static_cast<std::ptrdiff_t>(number() % std::size(range)));
  }

  // `text` is called only while tracing.
  template <class Text>
  void trace(std::string_view who, Text text) {
    if (tracing_)
      lines_.push_back(
          fmt::format("{:9.3f} {:8} {}", static_cast<double>(now_.count()) / 1000, who, text()));
  }
  [[nodiscard]] const std::vector<std::string>& lines() const { return lines_; }

  // Call when the fault takes effect, not when it is planned.
  void fault(const std::string& kind, std::string_view where) {
    ++faults[kind];
    trace(where, [&] { return "FAULT " + kind; });
  }

  // For a fault that lasts until `until` and may strike often: it counts once.
  bool strikes(Millis until, const std::string& kind, const std::string& where) {
    if (now_ >= until) return false;
    if (std::exchange(lastStruck_[{kind, where}], until) != until) fault(kind, where);
    return true;
  }

  Counts faults;
  Counts transitions;

 private:
  std::mt19937_64 random_;
  bool tracing_;
  Millis now_{};
  std::multimap<Millis, std::function<void()>> events_;
  std::vector<std::string> lines_;
  std::map<std::pair<std::string, std::string>, Millis> lastStruck_;
};

}  // namespace ferry::sim
