// Moves whole files, a chunk at a time: output to its origin, and scripts to their executor.
#pragma once

#include <deque>
#include <list>
#include <map>

#include "gateway/daemon/chunks.h"

namespace ferry {

class Transfers {
 public:
  Transfers(EventLoop& loop, ClockedCore& core, const Archive& archive, Site& site, Chunks& chunks)
      : loop_(loop), core_(core), archive_(archive), site_(site), chunks_(chunks) {}

  // Each tells the core how it went.
  void collect(Collection collection);
  void fetch(const Fetch& fetch, std::string received = {});

  void peek(const PeekPlan& plan, std::function<void(ReplyBody)> reply);

 private:
  // One user's jobs at one cluster. A slow lane holds up no other.
  using LaneKey = std::pair<std::string, Uid>;
  struct Lane {
    std::size_t active = 0;
    std::deque<Collection> waiting;
  };
  struct Copy {
    Collection collection;
    Part part = Part::Output;  // Unset once both have been copied.
    std::uint64_t offset = 0;
    int failures = 0;  // In a row.
    std::unique_ptr<Timer> retry;
  };
  using CopyRef = std::list<Copy>::iterator;

  void startWaiting(const LaneKey& key);
  void step(CopyRef copy);
  void nextPart(CopyRef copy);
  void onRead(CopyRef copy, ChunkOutcome outcome);
  void deliver(CopyRef copy);
  // Schedules the step again, unless it has failed too often.
  bool retry(CopyRef copy);
  void leaveAtExecutor(CopyRef copy, const std::string& problem);
  void finish(CopyRef copy, const Collected& outcome);

  EventLoop& loop_;
  ClockedCore& core_;
  const Archive& archive_;
  Site& site_;
  Chunks& chunks_;
  std::map<LaneKey, Lane> lanes_;
  std::list<Copy> copies_;
};

}  // namespace ferry
