// The site's users, and the rules that its origin has for them.
#pragma once

#include <string>

#include "tests/bench/rig.h"
#include "tests/bench/suites.h"

namespace ferry::bench {

// These accounts of test::Machine belong to a lab that has no backlog.
inline constexpr uid_t kShortJobsUid = test::Machine::kAnnsUid;
inline constexpr uid_t kBystandersUid = kShortJobsUid + 1;
inline constexpr uid_t kOneJobsUid = kShortJobsUid + 2;

struct SiteSize {
  explicit SiteSize(const Plan& plan);

  // Users and labs are numbered from 1.
  [[nodiscard]] std::size_t labOf(std::size_t user) const { return 1 + user % labs; }

  std::size_t nodes;
  std::size_t users;
  std::size_t labs;
  std::size_t departments;
  std::size_t jobs;
  std::size_t backlog;  // IMPT_JOBBKLG.
};

// Writes the queues, groups and limits of both clusters.
void writeSiteRules(const SiteSize& size, const Cluster& origin, const Cluster& executor);

}  // namespace ferry::bench
