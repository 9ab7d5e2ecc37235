// Carries messages between origins and executors. A job that runs in its own cluster takes the
// same steps as a forwarded one, but its messages arrive within the turn and need no outbox.
#pragma once

#include <deque>
#include <map>

#include "gateway/core/peers/channel.h"

namespace ferry {

class MessageRouter {
 public:
  using Channels = std::map<std::string, Channel, std::less<>>;

  MessageRouter(const Context& context, Turn& turn, Ledger& ledger, SchedulingTables& tables)
      : context_(context), turn_(turn), ledger_(ledger), tables_(tables) {}

  // A channel is kept when its peer leaves the configuration, since jobs may still be there.
  void open(PeerRecord record) {
    const std::string cluster = record.cluster;
    channels_.try_emplace(cluster, context_, turn_, ledger_, tables_, std::move(record));
  }

  [[nodiscard]] Channels& channels() { return channels_; }
  [[nodiscard]] const Channels& channels() const { return channels_; }

  // Null for this cluster itself.
  [[nodiscard]] Channel* find(std::string_view cluster) {
    const auto found = channels_.find(cluster);
    return found == channels_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] const Channel* find(std::string_view cluster) const {
    const auto found = channels_.find(cluster);
    return found == channels_.end() ? nullptr : &found->second;
  }

  void send(const std::string& cluster, MessageBody body) {
    if (cluster == context_.cluster()) {
      local_.push_back(std::move(body));
    } else {
      channels_.at(cluster).send(std::move(body));
    }
  }

  [[nodiscard]] bool hasLocal() const { return !local_.empty(); }

  // The next message from this cluster to itself.
  std::optional<MessageBody> takeLocal() {
    if (local_.empty()) return std::nullopt;
    std::optional<MessageBody> body = std::move(local_.front());
    local_.pop_front();
    return body;
  }

  [[nodiscard]] std::optional<SteadyTime> deadline() const {
    std::optional<SteadyTime> first;
    for (const auto& [peer, channel] : channels_) first = earlier(first, channel.deadline());
    return first;
  }

 private:
  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  Channels channels_;
  std::deque<MessageBody> local_;
};

}  // namespace ferry
