// Moves whole files: inputs to a job's executor, and output and results to its origin.
#pragma once

#include <deque>
#include <list>
#include <map>

#include "gateway/daemon/transfers/transfer_tasks.h"

namespace ferry {

class Transfers {
 public:
  Transfers(EventLoop& loop, ClockedCore& core, const Archive& archive, ClusterDriver& driver,
            Chunks& chunks)
      : parts_{loop, core, archive, driver, chunks} {}

  // Each of these reports its result to the core.
  void stage(Staging staging);
  void collect(Collection collection);
  void survey(const SurveyTask& plan);

  void peek(const PeekTask& plan, std::function<void(ReplyBody)> reply);
  void feed(InputTask plan, std::function<void(ReplyBody)> reply);

  // Returns the ten largest transfers that are under way. Each job's reference includes its origin.
  [[nodiscard]] std::vector<TransferStatus> largest() const;

 private:
  enum class Kind : std::uint8_t { SmallOutput, Output, FilesIn, FilesBack };
  // A lane carries one kind of transfer for one user's jobs with one cluster. A slow lane holds up
  // no other.
  struct LaneKey {
    std::string peer;
    Uid user;
    Kind kind = Kind::Output;

    auto operator<=>(const LaneKey&) const = default;
  };
  struct Lane {
    explicit Lane(EventLoop& loop) : recheck(loop) {}

    std::list<std::unique_ptr<TransferTask>> active;
    std::deque<std::unique_ptr<TransferTask>> waiting;
    Timer recheck;
  };

  void add(const LaneKey& key, std::unique_ptr<TransferTask> task);
  void startWaiting(const LaneKey& key);

  TransferTask::Parts parts_;
  std::map<LaneKey, Lane> lanes_;
};

}  // namespace ferry
