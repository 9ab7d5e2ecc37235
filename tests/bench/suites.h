// The benchmark's suites. docs/reference/performance.md describes their methods.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <set>
#include <stdexcept>

#include "tests/bench/scores.h"

namespace ferry::bench {

inline constexpr std::array<std::string_view, 10> kSiteParts{
    "wildcard", "summary",  "place", "short",   "idle",
    "lookups",  "requests", "page",  "restart", "ended"};

inline constexpr std::array<std::string_view, 5> kWorkspaceParts{"traffic", "near", "far", "large",
                                                                 "small"};

inline constexpr std::array<std::string_view, 4> kApiParts{"http", "slurm", "events", "use"};

struct Plan {
  bool tiny = false;
  std::size_t rounds = 5;
  std::optional<std::size_t> jobs;  // In place of the soak's million.
  // The rest are for the site.
  double scale = 1;
  std::uint64_t seed = 1;
  std::size_t capMiB = 1536;
  std::set<std::string, std::less<>> parts;  // Empty: all.
  std::string profiler;

  [[nodiscard]] std::size_t size(std::size_t full, std::size_t ifTiny) const {
    return tiny ? ifTiny : full;
  }
  [[nodiscard]] std::size_t scaled(std::size_t full, std::size_t least) const {
    const auto wanted = static_cast<std::size_t>(std::lround(scale * static_cast<double>(full)));
    return size(std::max(wanted, least), least);
  }
  [[nodiscard]] bool wants(std::string_view part) const {
    return parts.empty() || parts.contains(part);
  }
};

// This machine cannot run the suite.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Each throws std::runtime_error if a command fails, or a job is lost or runs twice.
void measureBasics(const Plan& plan, Scores& scores);
void measureLargeFile(const Plan& plan, Scores& scores);
void measureWorkspaces(const Plan& plan, Scores& scores);
void measureApi(const Plan& plan, Scores& scores);
void measureVersusSlurm(const Plan& plan, Scores& scores);
void measureSite(const Plan& plan, Scores& scores);
void measureSoak(const Plan& plan, Scores& scores);
void measureMesh(const Plan& plan, Scores& scores);
void measureFarLink(const Plan& plan, Scores& scores);
void measureSlowLink(const Plan& plan, Scores& scores);
void measureSimulatedMesh(const Plan& plan, Scores& scores);

}  // namespace ferry::bench
