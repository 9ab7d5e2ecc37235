// What `bacct` says about ended jobs.
#pragma once

#include <limits>
#include <string>

#include "schema/job_view.h"

namespace ferry {

enum class AccountForm : std::uint8_t { Summary, Brief, Wide, Long, Unwrapped };

class AccountReport {
 public:
  explicit AccountReport(AccountForm form) : form_(form) {}

  // The job must have ended. `runs` are those of its runs that are charged.
  void add(const JobView& job, const std::vector<RunUse>& runs);
  [[nodiscard]] bool empty() const { return cpu_.count == 0; }
  // The jobs, in the forms that list them, and the summary. Safe to print.
  [[nodiscard]] std::string text() const;

 private:
  struct Spread {
    void add(double value);
    [[nodiscard]] double average() const { return total / static_cast<double>(count); }

    std::uint64_t count = 0;
    double total = 0;
    double most = 0;
    double least = std::numeric_limits<double>::max();
  };

  [[nodiscard]] std::string summary() const;

  AccountForm form_;
  std::string jobs_;
  std::uint64_t done_ = 0;
  Spread cpu_;
  Spread wait_;
  Spread turnaround_;
  Spread hogFactor_;
  Spread run_;
  WallTime firstSubmitted_ = WallTime::max();
  WallTime lastEnded_;
};

// The time from submission to end in which an ended job did not run.
Millis waitOf(const JobView& job);

// The line between the parts of the report.
std::string accountRule();

}  // namespace ferry
