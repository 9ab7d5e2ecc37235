#include "gateway/daemon/transfers/order_queue.h"

#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr std::size_t kSmallContentBytes = 256 * bounds::kKiB;
// Bounds the content of unanswered orders in each lane. A larger order is sent once its lane is
// empty.
constexpr std::size_t kBytesPerLane = 8 * bounds::kMiB;

std::size_t contentBytesOf(const Order& order) {
  const JobSpec& spec = order.manifest->spec;
  return std::size_t{spec.script->bytes} + spec.environment->bytes;
}

}  // namespace

// The core gives an attempt no further order while one is unanswered, so delaying an order here
// cannot reorder those of one attempt.
void OrderQueue::execute(std::vector<Order> orders) {
  std::vector<OrderWithContent> ready;
  for (Order& order : orders) {
    if (order.manifest) {
      lanes_.at(contentBytesOf(order) > kSmallContentBytes ? 1 : 0)
          .waiting.push_back(std::move(order));
    } else {
      ready.push_back({.order = std::move(order)});
    }
  }
  for (Lane& lane : lanes_) admit(lane, ready);
  if (!ready.empty()) driver_.execute(std::move(ready));
}

void OrderQueue::observe(const Observation& seen) {
  if (seen.answers != OrderKind::Prepare) return;
  for (Lane& lane : lanes_) {
    if (const auto sent = lane.sent.extract(seen.key)) lane.sentBytes -= sent.mapped();
  }
}

void OrderQueue::admit(Lane& lane, std::vector<OrderWithContent>& ready) const {
  for (; !lane.waiting.empty(); lane.waiting.pop_front()) {
    Order& order = lane.waiting.front();
    const std::size_t bytes = contentBytesOf(order);
    if (!lane.sent.empty() && lane.sentBytes + bytes > kBytesPerLane) return;
    const auto load = [this](const ContentRef& content) {
      return content.bytes == 0 ? std::string() : archive_.findContent(content.hash);
    };
    std::optional<std::string> script = load(order.manifest->spec.script);
    std::optional<std::string> environment = load(order.manifest->spec.environment);
    // The content is gone if the attempt was given up while its order waited. The order is then
    // sent without its manifest, so that it creates no folder.
    if (!script || !environment) {
      order.manifest = nullptr;
      ready.push_back({.order = std::move(order)});
      continue;
    }
    lane.sent[order.key] += bytes;
    lane.sentBytes += bytes;
    ready.push_back({std::move(order), std::move(*script), std::move(*environment)});
  }
}

}  // namespace ferry
