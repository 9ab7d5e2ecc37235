// A cluster's spool, back end and runners. They outlive the gateway, and can be made to misbehave.
#pragma once

#include "gateway/core/turn.h"
#include "tests/simulation/judge.h"
#include "tests/simulation/unlike_nodes.h"

namespace ferry::sim {

class MachineRoom {
 public:
  using Observer = std::function<void(const Observation&)>;

  MachineRoom(Timeline& timeline, Judge& judge, std::string cluster)
      : timeline_(timeline), judge_(judge), cluster_(std::move(cluster)) {}

  // `observer` gets the answer and, for any order but Prepare, the changes that follow.
  void execute(const Order& order, Observer observer);
  void remove(const AttemptKey& key) {
    folders_.erase(key);
    staged_.erase(key);
  }
  // The attempt's inputs are whole in the spool.
  void noteStaged(const Staging& staging);
  [[nodiscard]] bool hasFolder(const AttemptKey& key) const { return folders_.contains(key); }
  [[nodiscard]] std::vector<JobManifest> manifests() const;
  [[nodiscard]] bool idle() const { return runners_.empty(); }

  // What those of the attempts that run would have written at `now`.
  [[nodiscard]] std::vector<AttemptUse> usesOf(std::span<const AttemptKey> keys,
                                               WallTime now) const;
  // Each attempt has a memory of its own, so that a figure of the wrong one shows.
  static std::uint64_t memoryOf(const AttemptKey& key) {
    return key.id.value << 32U | key.index << 16U | key.attempt.value;
  }

  // Ends the job's command here, if it runs.
  bool finish(const JobRef& job);
  // As an administrator would, by hand.
  void killOrphans(const Disk& disk);
  // Every runner and every queued job vanishes.
  void reboot();
  void renumber();

  [[nodiscard]] std::uint32_t freeSlots() const;
  [[nodiscard]] std::vector<UnlikeNodes::Task> tasksOnNodes() const;
  // Starts the jobs that wait for slots and now have them.
  void startWaiting();

  // Of any job's folders, as seen on the gateway's host.
  [[nodiscard]] FolderSurvey survey() const;

  std::uint64_t fileServer = 1;  // Clusters with equal numbers share their users' folders.
  Millis unmountedUntil{};       // The nodes see other folders than the gateway's host does.
  std::uint32_t mostSlotsEver = 0;
  // If set, the back end has this many slots and keeps jobs waiting for them, as Slurm does.
  std::optional<std::uint32_t> slots;
  std::optional<UnlikeNodes> nodes;  // If set, they take the place of `slots`.
  bool givesReasons = true;          // It says why a job waits.
  std::function<void()> loadChanged = [] {};
  Millis longestQueueing{5};
  Millis hangsUntil{};   // Orders time out, and may have been carried out all the same.
  Millis brokenUntil{};  // No runner starts.
  Millis fullUntil{};    // No folder can be made.
  // How many of the next launches are treated so.
  std::uint32_t toForget = 0;
  std::uint32_t toDuplicate = 0;
  std::uint32_t toCancel = 0;

 private:
  enum class Claim : std::uint8_t { None, Gateway, Runner, Declined };
  struct Folder {
    std::shared_ptr<const JobManifest> manifest;
    Claim claim = Claim::None;
    std::optional<RunStart> start;
    std::optional<RunResult> result;
    bool suspended = false;
    Intent request = Intent::Run;
    EndReason killedBy = EndReason::None;
    Seconds runLimit{};
    FolderVisibility sight = FolderVisibility::Untested;
    bool hasWorkspace = false;  // A copy of it came with its inputs.
    bool usesCopy = false;
  };
  struct Runner {
    std::shared_ptr<const JobManifest> manifest;
    std::uint64_t process = 0;
    bool timeIsUp = false;
    bool forgotten = false;  // By the back end, while it runs on.
    std::vector<UnlikeNodes::Task> tasks;
  };
  struct BackendEntry {
    std::uint32_t queued = 0;
    bool cancelled = false;
    Observer observer;
  };

  std::string carryOut(const Order& order);
  void launch(const AttemptKey& key);
  [[nodiscard]] bool mustWait(const AttemptKey& key) const;
  [[nodiscard]] FolderVisibility look(const JobManifest& manifest) const;
  void runRunner(const AttemptKey& key);
  void forget(const AttemptKey& key);
  void heedRequest(const AttemptKey& key);
  void watchRunLimit(const AttemptKey& key, Seconds waited);
  // Runs `step` later, if the attempt's present runner is still alive then.
  void whileAlive(const AttemptKey& key, Millis delay, std::function<void()> step);
  [[nodiscard]] Observation look(const AttemptKey& key) const;
  void announce(const AttemptKey& key);

  Timeline& timeline_;
  Judge& judge_;
  std::string cluster_;
  std::map<AttemptKey, Folder> folders_;
  std::map<AttemptKey, bool> staged_;  // Whether with a workspace.
  std::map<AttemptKey, Runner> runners_;
  std::map<AttemptKey, BackendEntry> backend_;
  std::vector<AttemptKey> waiting_;
  std::uint64_t processes_ = 0;
  std::uint64_t boots_ = 0;
  std::uint64_t numbering_ = 0;
};

}  // namespace ferry::sim
