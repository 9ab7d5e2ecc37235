// What every part of the core reads: the time, the rules in force, and facts about this gateway.
// Parts hold it as const. Only Core sets the time, and only the parts that are given the Rules
// themselves change those.
#pragma once

#include <functional>
#include <optional>

#include "gateway/policy/access/rules.h"

namespace ferry {

class Context {
 public:
  Context(const Rules& rules, std::string host, std::string release,
          std::function<std::uint64_t()> random, Now now)
      : rules_(rules),
        host_(std::move(host)),
        release_(std::move(release)),
        random_(std::move(random)),
        now_(now) {}

  // The time that now() returns does not change between two calls of this.
  void setTime(Now now) { now_ = now; }
  [[nodiscard]] const Now& now() const { return now_; }

  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] const Config& config() const { return *rules_.config; }
  [[nodiscard]] const std::string& cluster() const { return config().cluster; }
  // Empty if the queue uses the back end's default, or has left the configuration.
  [[nodiscard]] std::string backendQueueOf(std::string_view queue) const {
    const QueueConfig* found = config().findQueue(queue);
    return found == nullptr ? "" : found->backendQueue;
  }

  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] const std::string& release() const { return release_; }
  // Never zero, since zero means "none" in an epoch or a nonce.
  [[nodiscard]] std::uint64_t random() const { return random_() | 1U; }

 private:
  const Rules& rules_;
  std::string host_;
  std::string release_;
  std::function<std::uint64_t()> random_;
  Now now_;
};

inline std::optional<SteadyTime> earlier(std::optional<SteadyTime> a, std::optional<SteadyTime> b) {
  return a && (!b || *a < *b) ? a : b;
}

// The first time at which any of the parts needs a turn, if any does.
template <class... Parts>
std::optional<SteadyTime> earliestDeadline(const Parts&... parts) {
  std::optional<SteadyTime> first;
  ((first = earlier(first, parts.deadline())), ...);
  return first;
}

}  // namespace ferry
