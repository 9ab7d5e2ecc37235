// The benchmark's suites. docs/reference/performance.md describes their methods.
#pragma once

#include <optional>
#include <stdexcept>

#include "tests/bench/scores.h"

namespace ferry::bench {

struct Plan {
  bool tiny = false;
  std::size_t rounds = 3;
  std::optional<std::size_t> jobs;  // In place of the million.

  [[nodiscard]] std::size_t size(std::size_t full, std::size_t ifTiny) const {
    return tiny ? ifTiny : full;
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
void measureVersusSlurm(const Plan& plan, Scores& scores);
void measureScale(const Plan& plan, Scores& scores);
void measureSoak(const Plan& plan, Scores& scores);
void measureMesh(const Plan& plan, Scores& scores);
void measureFarLink(const Plan& plan, Scores& scores);
void measureSimulatedMesh(const Plan& plan, Scores& scores);

}  // namespace ferry::bench
