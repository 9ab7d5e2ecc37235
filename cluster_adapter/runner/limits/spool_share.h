// Measures how much of the spool's disk a running job uses, and frees that space if it is too much.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "cluster_adapter/spool/attempt_folder.h"
#include "cluster_adapter/spool/spool_room.h"
#include "platform/event_loop.h"

namespace ferry {

// A job's share is what it has written since the disk last had twice the required free space (the
// floor): its output, and the files in its attempt's folder and its scratch folder.
class SpoolShare {
 public:
  // Must kill the job and stop its output. The share is deleted after that.
  using Exceeded = std::function<void(std::string cause)>;

  SpoolShare(EventLoop& loop, const AttemptFolder& folder, const Assignment& assignment,
             Exceeded exceeded);

  // A timer also calls this, more often as the disk fills. While there is room, a check is cheap.
  void check();

 private:
  struct File {
    std::string path;
    std::uint64_t bytes = 0;
  };
  struct Taken {
    std::vector<File> files;  // Other than the output, largest first.
    std::uint64_t fileBytes = 0;
    std::uint64_t outputBytes = 0;
  };

  void judge(const FreeRoom& room);
  [[nodiscard]] Taken measure() const;
  void addFiles(const std::string& folder, std::uint64_t leastBytes, Taken& taken) const;
  [[nodiscard]] std::array<std::uint64_t, 2> outputSizes() const;
  void takeBack(const Taken& taken, bool everyFile) const;

  const AttemptFolder& folder_;
  std::string scratch_;
  std::uint64_t floorBytes_;
  Exceeded exceeded_;
  WallTime baselineTime_;
  std::array<std::uint64_t, 2> baselineOutput_{};
  std::uint64_t lastTaken_ = 0;  // Bytes and files together, to tell whether the job still writes.
  SteadyTime nextMeasure_;
  bool over_ = false;
  Timer timer_;
};

}  // namespace ferry
