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

// An order is on the board for as long as this object lives.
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

// The CPU time so far of a group of tasks that the scheduler started on one host, with no agent.
// `step` names the group, and has no dot. Of several notes for one group, the highest counts.
void noteStepUse(const AttemptFolder& folder, const std::string& step, Millis cpuTime);
void makeBoard(const AttemptFolder& folder);

// After this, a note's agent is taken to have been killed, and its memory to be free.
inline constexpr Millis kNoteLifetime = Seconds(30);

// The sum of an attempt's notes.
class LaunchedUse {
 public:
  explicit LaunchedUse(const AttemptFolder& folder);

  // It never throws: while the board cannot be read, the last figures stand.
  Consumption read();

  // The memory that the job is known to have, given that of this host just after a read(). Figures
  // of different times may add up to more than the job ever had. So they are added only once every
  // note has been renewed, each at its lowest in that time.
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
  std::map<std::string, Millis> steps_;  // What `ended_` has of each.
  Consumption ended_;
  Consumption sum_;
  std::uint64_t leastHere_ = 0;  // In this round.
  std::uint64_t confirmed_ = 0;  // By the last round.
};

// The runner's own environment, which the back end's launcher needs back.
void saveBackendVariables(const AttemptFolder& folder, const Variables& inherited);
Variables savedBackendVariables(const AttemptFolder& folder);

}  // namespace ferry
