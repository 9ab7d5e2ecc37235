// What this gateway believes about the room in each cluster.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "gateway/policy/limits.h"
#include "schema/peer.h"

namespace ferry {

struct Room {
  std::uint64_t slots = 0;
  std::uint64_t freeSlots = 0;
  bool hasBacklog = false;
  std::uint64_t backlogJobs = 0;
  std::uint64_t backlogTasks = 0;
};

Room roomOf(const std::vector<HostClass>& hosts);

struct LocalCapacity {
  std::vector<HostClass> hosts;  // As the adapter reports them: Ferry's jobs are not counted.
  std::uint64_t heldSlots = 0;

  [[nodiscard]] Room room() const;
  // With Ferry's jobs counted, and `promisedSlots` more.
  [[nodiscard]] std::vector<HostClass> offer(std::uint64_t promisedSlots) const;
};

// A peer's last summary, less what is on its way there.
class PeerCapacity {
 public:
  // Jobs are placed only while this is set: over a live, reconciled link with a fresh summary.
  bool usable = false;

  void update(Summary summary);
  void noteSent(Sequence sequence, const std::string& queue, std::uint32_t tasks, bool toWait);
  void forgetSent();
  // For a job that is about to be sent.
  void reserve(const std::string& queue, std::uint32_t tasks, bool toWait, Sign sign) {
    count({{}, queue, tasks, toWait}, sign);
  }

  [[nodiscard]] const std::optional<Summary>& summary() const { return summary_; }
  // Nothing if there is no summary yet, or it offers no such queue.
  [[nodiscard]] std::optional<Room> room(std::string_view queue) const;

 private:
  struct Sent {
    Sequence sequence;
    std::string queue;
    std::uint32_t tasks = 0;
    bool toWait = false;
  };
  struct Waiting {
    std::uint64_t jobs = 0;
    std::uint64_t tasks = 0;
  };

  void count(const Sent& sent, Sign sign);

  std::optional<Summary> summary_;
  std::deque<Sent> sent_;
  std::uint64_t slotsOnTheirWay_ = 0;
  std::map<std::string, Waiting, std::less<>> waitersOnTheirWay_;
};

struct Capacity {
  LocalCapacity local;
  std::map<std::string, PeerCapacity, std::less<>> peers;

  [[nodiscard]] const PeerCapacity* findPeer(std::string_view cluster) const {
    const auto found = peers.find(cluster);
    return found == peers.end() ? nullptr : &found->second;
  }
};

}  // namespace ferry
