// `bacct -csv` and `bacct -json`: what ended jobs have used, added up by group.
#pragma once

#include <map>

#include "schema/job_view.h"

namespace ferry {

class UsageExport {
 public:
  // `by` is the value of -by, or empty for the default. `cluster` is this one. Throws
  // syntax::Error.
  UsageExport(std::string_view by, std::string cluster);

  // The job must have ended. `runs` are those of its runs that are charged, each to its own
  // cluster. The job itself counts once, at the cluster of the last.
  void add(const JobView& job, const std::vector<RunUse>& runs);

  // RFC 4180, in UTF-8. No cell is a formula to a spreadsheet.
  [[nodiscard]] std::string csv() const;
  [[nodiscard]] std::string json() const;

 private:
  struct Use {
    std::uint64_t done = 0;
    std::uint64_t exited = 0;
    Millis cpuTime{};
    Millis slotTime{};
    Millis waitTime{};
    std::uint64_t maxMemoryBytes = 0;
  };

  Use& groupOf(const JobView& job, const std::string& ranAt);
  [[nodiscard]] static std::vector<std::string> figuresOf(const Use& use);

  std::vector<std::string> keys_;
  std::string cluster_;
  std::map<std::vector<std::string>, Use> groups_;
};

}  // namespace ferry
