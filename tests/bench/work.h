// Work that Ferry and Slurm are given alike, through their own commands.
#pragma once

#include "tests/bench/rig.h"

namespace ferry::bench {

// A scheduler as a user's shell sees it. Each piece of work checks that every job ran, or waits,
// once.
class Target {
 public:
  static Target ferry(const test::Machine& machine, const Cluster& cluster,
                      const std::string& queue);
  static Target slurm(const test::Machine& machine, const std::string& confFile);

  // For a line that must succeed.
  std::string output(const std::string& line) const;

  // Jobs that are to wait, and then stay. Returns how many were submitted each second.
  // `beforeCheck` runs before they are listed.
  double submitWaiting(std::size_t jobs, std::size_t clients,
                       const std::function<void()>& beforeCheck = {}) const;
  // The ms from before each submission to its job's first instruction. The jobs go one at a time,
  // after pauses of up to `longestPause`, so that they meet a scheduler's period at every phase.
  [[nodiscard]] Samples startDelays(std::size_t jobs, Millis longestPause) const;
  // Trivial jobs a second from 8 clients, until the last is no longer listed. None may wait before.
  [[nodiscard]] double throughput(std::size_t jobs) const;
  // The ms that the plain listing of every job takes, and that of the first waiting job alone.
  [[nodiscard]] double timeToListAll() const;
  [[nodiscard]] double timeToListOne() const;

 private:
  struct Commands {
    std::string submit;
    std::string list;
    std::string listOne;        // Before an id.
    std::string unfinishedIds;  // One on each line.
    std::string waitingIds;
  };

  Target(std::string folder, std::vector<std::string> variables, Commands commands);
  void writeScript(const std::string& lines) const;
  void submit(std::size_t first, std::size_t last, std::size_t clients) const;
  [[nodiscard]] std::size_t countWaiting() const;
  void awaitRuns(std::size_t jobs) const;

  std::string folder_;
  std::vector<std::string> environment_;
  Commands commands_;
};

// Throws unless the file's lines begin with the numbers from 1 to `jobs`, each once.
void requireEachOnce(const std::string& file, std::size_t jobs);

}  // namespace ferry::bench
