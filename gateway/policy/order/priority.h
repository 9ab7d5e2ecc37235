// The order of waiting jobs within a queue or a QUEUE_GROUP.
#pragma once

#include "gateway/policy/order/backlog.h"
#include "gateway/policy/order/shares.h"

namespace ferry {

// The greatest goes first. Among equals, the job that came first does.
struct Rank {
  bool bySystem = false;
  std::int64_t aps = 0;  // In thousandths.
  std::vector<double> shares;
  std::uint32_t jobPriority = 0;

  auto operator<=>(const Rank&) const = default;
};

// A job that waits, and what its rank depends on.
struct RankInput {
  const JobClass& jobClass;
  WallTime since;
  WallTime now;
};

Rank rankOf(const Rules& rules, const ShareTable& shares, const RankInput& job);

// What `bjobs -prio` shows. Empty if the queue has neither a formula nor shares.
std::vector<Score> scoresOf(const Rules& rules, const ShareTable& shares, const RankInput& job);

// Jobs of one queue and priority class rank by their scores, except for how long they have waited.
Standing standingOf(const Config& config, const JobClass& jobClass);

// Whether a job's rank under the formula depends on RankInput::since.
bool hasGrace(const ApsFormula& formula);

// PRIORITY in lsb.users, or 0.
std::uint32_t userPriority(const Rules& rules, const std::string& user);
std::uint32_t groupPriority(const Config& config, std::string_view group);

}  // namespace ferry
