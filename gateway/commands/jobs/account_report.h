// Builds the report that `bacct` prints about ended jobs.
#pragma once

#include <limits>
#include <string>

#include "gateway/reports/display_settings.h"
#include "schema/job_view.h"

namespace ferry {

enum class AccountForm : std::uint8_t { Summary, Brief, Wide, Long, Unwrapped };

class AccountReport {
 public:
  explicit AccountReport(AccountForm form, const DisplaySettings& display = {})
      : form_(form), display_(display) {}

  // The job must have ended. `runs` are those of its runs that are charged.
  void add(const JobView& job, const std::vector<RunUse>& runs);
  [[nodiscard]] bool empty() const { return cpu_.count == 0; }
  // Returns the summary, preceded by the jobs in the forms that list them. It is safe to print.
  [[nodiscard]] std::string text() const;

 private:
  struct Statistic {
    void add(double value);
    [[nodiscard]] double average() const { return total / static_cast<double>(count); }

    std::uint64_t count = 0;
    double total = 0;
    double most = 0;
    double least = std::numeric_limits<double>::max();
  };

  [[nodiscard]] std::string summary() const;

  AccountForm form_;
  DisplaySettings display_;
  std::string jobs_;
  std::uint64_t done_ = 0;
  Statistic cpu_;
  Statistic wait_;
  Statistic turnaround_;
  Statistic hogFactor_;
  Statistic run_;
  WallTime firstSubmitted_ = WallTime::max();
  WallTime lastEnded_;
};

// Returns how long an ended job waited in all, not counting the time of any of its runs.
Millis waitOf(const JobView& job);

// The line between the parts of the report.
std::string accountRule();

}  // namespace ferry
