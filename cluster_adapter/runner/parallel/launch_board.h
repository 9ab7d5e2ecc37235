// The folder `launches` of an attempt, where a `blaunch` under a scheduler leaves its order and
// the agent on each host notes what its tasks use. Failures throw std::system_error.
#pragma once

#include <map>

#include "cluster_adapter/runner/job/variables.h"
#include "cluster_adapter/runner/limits/usage.h"
#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// What one `blaunch` asks for.
struct LaunchOrder {
  std::vector<std::string> hosts;  // One for each task.
  std::vector<std::string> words;  // The first is the program.
  Variables variables;
  std::string workDir;
};

// Writes an order into `launches`, and removes it when this object is destroyed.
class PostedOrder {
 public:
  PostedOrder(const AttemptFolder& folder, const LaunchOrder& order);
  PostedOrder(const PostedOrder&) = delete;
  PostedOrder& operator=(const PostedOrder&) = delete;
  ~PostedOrder();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// These three take the path of a posted order.
LaunchOrder readOrder(const std::string& path);
AttemptFolder folderOfOrder(const std::string& path);
// `place` tells the order's hosts apart. A note must be renewed within kNoteLifetime.
void noteUse(const std::string& path, std::size_t place, const Consumption& use);

// The use so far of a group of tasks that the scheduler started on one host, with no agent. `step`
// names the group, and has no dot. `place` tells its notes apart. The highest CPU time among them
// counts, and only one may state memory. A note with no processes is final.
void noteStepUse(const AttemptFolder& folder, const std::string& step, std::size_t place,
                 const Consumption& use);
void makeBoard(const AttemptFolder& folder);

// If a note is not renewed for this long, its agent is taken to have been killed and its memory to
// be free.
inline constexpr Millis kNoteLifetime = Seconds(30);

// The sum of an attempt's notes.
class LaunchedUse {
 public:
  explicit LaunchedUse(const AttemptFolder& folder);

  // It never throws. While the folder cannot be read, it returns the last figures.
  Consumption read();

  // Returns the memory that the job is known to use, given this host's use just after a read().
  // Figures from different times may add up to more than the job ever had. So they are added in
  // rounds: a round ends once every note has been renewed, and counts each host at its lowest in
  // that time.
  std::uint64_t confirmMemory(std::uint64_t bytesHere);

 private:
  struct Note {
    std::string text;
    SteadyTime changed;
    std::uint64_t bytes = 0;
    std::uint64_t leastBytes = 0;  // In this round.
    bool renewed = false;          // In this round.
  };

  void readNotes();

  std::string board_;
  std::map<std::string, Note> notes_;
  std::map<std::string, Millis> steps_;  // Each step's CPU time that is already in `ended_`.
  Consumption ended_;
  Consumption sum_;
  std::uint64_t leastHere_ = 0;  // In this round.
  std::uint64_t confirmed_ = 0;  // By the last round.
};

// These keep the runner's own environment in the spool, since the back end's launcher must be run
// with it.
void saveBackendVariables(const AttemptFolder& folder, const Variables& inherited);
Variables savedBackendVariables(const AttemptFolder& folder);

}  // namespace ferry
