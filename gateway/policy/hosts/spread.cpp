#include "gateway/policy/hosts/spread.h"

#include <algorithm>
#include <set>
#include <utility>

namespace ferry {
namespace {

class TaskDistributor {
 public:
  TaskDistributor(Layout room, std::uint64_t tasks) : room_(std::move(room)), left_(tasks) {}

  // Gives `share(host)` tasks to each host that has room for so many, and the remainder to one last
  // host.
  template <class Share>
  void distribute(Share share) {
    std::uint64_t restTried = 0;
    for (HostRange& hosts : room_) {
      if (left_ == 0) return;
      const std::uint32_t each = share(hosts);
      if (each == 0) continue;
      if (each <= hosts.tasks) give(hosts, left_ / each, each);
      if (left_ < each && std::exchange(restTried, left_) != left_) giveRest();
    }
  }

  void giveRest() {
    for (HostRange& hosts : room_) {
      if (left_ == 0) return;
      if (left_ <= hosts.tasks) give(hosts, 1, static_cast<std::uint32_t>(left_));
    }
  }

  void stripe(std::uint32_t most) {
    const auto filledTo = [&](std::uint32_t level) {
      std::uint64_t tasks = 0;
      for (const HostRange& hosts : room_)
        tasks += std::uint64_t{hosts.count} * std::min(hosts.tasks, level);
      return tasks;
    };
    const std::uint32_t level =
        highest(most, [&](std::uint32_t one) { return filledTo(one) <= left_; });
    std::uint64_t extra = level == most ? 0 : left_ - filledTo(level);
    for (HostRange& hosts : room_) {
      if (hosts.tasks > level) extra -= give(hosts, extra, level + 1);
      give(hosts, hosts.count, std::min(hosts.tasks, level));
    }
  }

  Layout take() && { return left_ == 0 ? std::move(layout_) : Layout{}; }

 private:
  std::uint32_t give(HostRange& hosts, std::uint64_t wanted, std::uint32_t each) {
    const auto count = static_cast<std::uint32_t>(std::min<std::uint64_t>(wanted, hosts.count));
    if (count == 0 || each == 0) return 0;
    layout_.push_back({hosts.kind, hosts.first, count, each, hosts.preference});
    hosts.first += count;
    hosts.count -= count;
    left_ -= std::uint64_t{count} * each;
    return count;
  }

  Layout room_;
  Layout layout_;
  std::uint64_t left_;
};

std::uint64_t dividedUp(std::uint64_t tasks, std::uint64_t parts) {
  return (tasks + parts - 1) / parts;
}

Layout spreadExactly(const Layout& room, std::span<const HostClass> classes, std::uint64_t tasks,
                     Span span) {
  TaskDistributor distributor(room, tasks);
  const std::uint32_t block = std::max(span.tasks, 1U);
  switch (span.kind) {
    case SpanKind::Any:
      distributor.distribute([](const HostRange& hosts) { return hosts.tasks; });
      break;
    case SpanKind::OneHost:
      distributor.giveRest();
      break;
    case SpanKind::Tile:
      distributor.distribute([&](const HostRange& hosts) {
        return span.tasks == 0 ? classes[hosts.kind].slots : span.tasks;
      });
      break;
    case SpanKind::Block:
      distributor.distribute([&](const HostRange& hosts) { return hosts.tasks / block * block; });
      break;
    case SpanKind::Stripe:
      distributor.stripe(span.tasks == 0 ? static_cast<std::uint32_t>(tasks) : span.tasks);
      break;
  }
  return std::move(distributor).take();
}

Layout inWholeTiles(const Layout& room, std::uint64_t tasks, std::uint32_t tile) {
  if (tasks > tile) tasks = dividedUp(tasks, tile) * tile;
  return spreadExactly(room, {}, tasks, {SpanKind::Tile, tile});
}

// For a back end with whole tiles. The exact stripe is used if it is even, or has just one task
// over. Otherwise every host must have room for the same number of tasks, so the smallest tile that
// fits is used.
Layout inWholeStripes(const Layout& room, std::uint64_t tasks, Span span) {
  Layout exact = spreadExactly(room, {}, tasks, span);
  if (exact.empty()) return exact;
  const auto [fewest, most] = std::ranges::minmax(exact, {}, &HostRange::tasks);
  std::uint64_t hosts = 0;
  for (const HostRange& some : exact) hosts += some.count;
  if (most.tasks - fewest.tasks <= 1 && tasks % hosts <= 1) return exact;
  std::set<std::uint32_t> tiles{most.tasks};
  for (const HostRange& some : room)
    tiles.insert(span.tasks == 0 ? some.tasks : std::min(some.tasks, span.tasks));
  for (auto tile = tiles.find(most.tasks); tile != tiles.end(); ++tile) {
    if (Layout layout = inWholeTiles(room, tasks, *tile); !layout.empty()) return layout;
  }
  return {};
}

}  // namespace

Layout spread(const Layout& room, const Hosts& hosts, std::uint64_t tasks, Span span) {
  if (hosts.traits.wholeTiles && span.kind == SpanKind::Tile && span.tasks > 0)
    return inWholeTiles(room, tasks, span.tasks);
  if (hosts.traits.wholeTiles && span.kind == SpanKind::Stripe)
    return inWholeStripes(room, tasks, span);
  return spreadExactly(room, hosts.classes, tasks, span);
}

}  // namespace ferry
