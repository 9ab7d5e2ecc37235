// Moves whole files: inputs to a job's executor, and output and results to its origin.
#pragma once

#include <deque>
#include <list>
#include <map>

#include "gateway/daemon/transfers/stage_in.h"

namespace ferry {

class Transfers {
 public:
  Transfers(EventLoop& loop, ClockedCore& core, const Archive& archive, ClusterDriver& driver,
            Chunks& chunks, CacheKeeper& cache)
      : loop_(loop),
        chunks_(chunks),
        parts_{core, archive, driver, {loop, driver, chunks, cache, turns_}} {}

  // Each of these reports its result to the core.
  void stage(Staging staging);
  void collect(Collection collection);
  void survey(const SurveyTask& plan);

  void release(const SpentInputs& spent);

  void peek(const PeekTask& plan, std::function<void(ReplyBody)> reply);
  void feed(InputTask plan, std::function<void(ReplyBody)> reply);

  // Returns the ten largest transfers that are under way. Each job's reference includes its origin.
  [[nodiscard]] std::vector<TransferStatus> largest() const;

 private:
  enum class Kind : std::uint8_t { SmallOutput, Output, FilesIn, FilesFromCache, FilesBack };
  // A lane carries one kind of transfer for one user's jobs with one cluster. A slow lane holds up
  // no other.
  struct LaneKey {
    std::string peer;
    Uid user;
    Kind kind = Kind::Output;

    auto operator<=>(const LaneKey&) const = default;
  };
  struct Entry {
    std::unique_ptr<TransferTask> task;
    std::function<void()> finished;  // It may be empty.

    [[nodiscard]] std::string_view destination() const { return task->destination(); }
  };
  struct Lane {
    explicit Lane(EventLoop& loop) : recheck(loop) {}

    std::list<Entry> active;
    std::deque<Entry> waiting;
    Timer recheck;
  };
  // An attempt's inputs are worked on by one task at a time.
  struct Inputs {
    std::shared_ptr<StagedInputs> staged = std::make_shared<StagedInputs>();
    bool hasTask = false;
    std::deque<std::function<void()>> afterTask;
  };

  void add(const LaneKey& key, Entry entry);
  void startWaiting(const LaneKey& key);
  void finishStaging(const AttemptKey& key);
  void reportProgress();

  EventLoop& loop_;
  Chunks& chunks_;
  FetchTurns turns_{loop_};
  TransferTask::Parts parts_;
  std::map<LaneKey, Lane> lanes_;
  std::map<AttemptKey, Inputs> inputs_;
  Timer progress_{loop_};
};

}  // namespace ferry
