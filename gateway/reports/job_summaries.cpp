#include "gateway/reports/job_summaries.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "gateway/reports/display.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_hosts.h"
#include "platform/text.h"

namespace ferry {
namespace {

class SlotSummary final : public JobListing {
 public:
  explicit SlotSummary(const ListingStyle& style) : JobListing({}), header_(style.header) {}

  void add(const JobView& job) override {
    const std::uint64_t slots = isWaiting(job) ? job.spec.jobClass->tasks : startedTasks(job);
    const bool waitsAtPeer = job.state == JobState::Pending && !forwardCluster(job).empty();
    (waitsAtPeer ? forwarded_ : slots_[job.state]) += slots;
  }

  std::string finish() override {
    const Table table = TableStyle{.header = header_}.table({{"RUN", 10},
                                                             {"SSUSP", 11},
                                                             {"USUSP", 10},
                                                             {"UNKNOWN", 10},
                                                             {"PEND", 10},
                                                             {"FWD_PEND", 9},
                                                             {"PSUSP"}});
    const auto in = [&](JobState state) { return std::to_string(slots_[state]); };
    return table.header() +
           table.row({in(JobState::Running), in(JobState::SystemSuspended), in(JobState::Suspended),
                      in(JobState::Unknown), in(JobState::Pending), std::to_string(forwarded_),
                      in(JobState::Held)});
  }

 private:
  bool header_;
  std::map<JobState, std::uint64_t> slots_;
  std::uint64_t forwarded_ = 0;
};

class ReasonSummary final : public JobListing {
 public:
  ReasonSummary(const ListingStyle& style, std::string cluster)
      : JobListing({.verdicts = true}), style_(style), cluster_(std::move(cluster)) {}

  void add(const JobView& job) override {
    if (!isWaiting(job)) return;
    ++jobs_;
    for (const std::string& reason : shownReasons(job, style_)) ++counts_[printable(reason) + ':'];
  }

  std::string finish() override {
    using Count = std::pair<std::string, std::uint64_t>;
    std::vector<Count> counts(counts_.begin(), counts_.end());
    std::ranges::stable_sort(counts, std::greater(), &Count::second);
    std::size_t width = 0;
    for (const auto& [reason, jobs] : counts) width = std::max(width, reason.size());
    std::string text = fmt::format(
        "Pending reason summary: published {}\nSummarizing {} pending jobs in cluster ({}):\n",
        longTime(style_.now, true), jobs_, printable(cluster_));
    for (const auto& [reason, jobs] : counts)
      text += fmt::format("    {:<{}}  {} jobs\n", reason, width, jobs);
    return text;
  }

 private:
  ListingStyle style_;
  std::string cluster_;
  std::uint64_t jobs_ = 0;
  std::map<std::string, std::uint64_t> counts_;
};

}  // namespace

std::unique_ptr<JobListing> slotSummary(const ListingStyle& style) {
  return std::make_unique<SlotSummary>(style);
}

std::unique_ptr<JobListing> reasonSummary(const ListingStyle& style, std::string cluster) {
  return std::make_unique<ReasonSummary>(style, std::move(cluster));
}

}  // namespace ferry
