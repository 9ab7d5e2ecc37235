// A peer's last summary and host list, less what is on its way there.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "gateway/policy/hosts/room.h"
#include "gateway/policy/placement/peer_cache.h"
#include "schema/peer.h"

namespace ferry {

class PeerCapacity {
 public:
  // Jobs are placed only while this is set: over a live, reconciled link with a fresh summary.
  bool usable = false;
  PeerCache cache;

  void update(Summary summary, const std::string& cluster);
  // Takes the whole host list of a peer whose summaries have a HostDigest.
  void updateHosts(std::vector<HostKind> kinds, std::uint64_t sizes);
  void noteSent(Sequence sequence, const std::string& queue,
                std::shared_ptr<const JobClass> jobClass, bool toWait);
  void forgetSent();
  // Keeps or frees the room for a job that is about to be sent.
  void reserve(const std::string& queue, std::shared_ptr<const JobClass> jobClass, bool toWait,
               Sign sign) {
    count({{}, queue, std::move(jobClass), toWait}, sign);
  }

  [[nodiscard]] const std::optional<Summary>& summary() const { return summary_; }
  // Whether the host list is missing, or is of other hosts than the summary.
  [[nodiscard]] bool lacksHosts() const;
  // Nothing if there is no summary yet, or it offers no such queue.
  [[nodiscard]] std::optional<Room> room(std::string_view queue) const;

  // There must be a summary for the rest.

  // The room of the whole cluster, to judge a queue that the peer does not offer.
  [[nodiscard]] Room wholeRoom() const;
  // The whole cluster's hosts, from the summary or else from the host list.
  [[nodiscard]] std::span<const HostClass> hosts() const;
  [[nodiscard]] HostTotals totals() const;
  // The summary's holds, and those of the jobs on their way there.
  [[nodiscard]] std::vector<ResourceHold> allHolds(WallTime now) const;

 private:
  struct Sent {
    Sequence sequence;
    std::string queue;
    std::shared_ptr<const JobClass> jobClass;
    bool toWait = false;
  };

  void count(const Sent& sent, Sign sign);
  void countInListedPools(const std::shared_ptr<const JobClass>& jobClass);
  [[nodiscard]] Room hostsOf(const QueueOffer& offer) const;
  [[nodiscard]] const HostPool& listedPool(std::uint32_t set) const;

  std::optional<Summary> summary_;
  bool expectsReservation_ = false;
  std::string cluster_;
  std::uint64_t growth_ = 0;  // As in Room.
  std::deque<Sent> sent_;
  // Counts the jobs in `sent_`, and has no hosts. Each queue's pool starts as a copy of it.
  HostPool onTheirWay_;
  mutable std::map<std::string, HostPool, std::less<>> pools_;
  std::map<std::string, Load, std::less<>> waitersOnTheirWay_;

  std::vector<HostKind> listed_;
  std::optional<std::uint64_t> listedSizes_;
  // The jobs that were placed by the host list. A summary does not free their room in it, so they
  // stay counted until the next list.
  HostPool sinceListed_;
  mutable std::map<std::uint32_t, HostPool> listedPools_;  // By set, each made when first used.
};

}  // namespace ferry
