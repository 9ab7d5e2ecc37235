// Compares what users were told with what the jobs themselves wrote.
#pragma once

#include <span>

#include "tests/chaos/submitters.h"

namespace ferry::chaos {

struct Judgement {
  std::uint64_t acknowledged = 0;
  std::uint64_t refused = 0;
  std::uint64_t forwarded = 0;
  std::uint64_t withCopies = 0;  // Of a workspace.
  std::uint64_t recalled = 0;    // Jobs that a peer had taken, and gave back.
  // A line for each case.
  std::vector<std::string> lost;
  std::vector<std::string> runTwice;
  std::vector<std::string> idsReused;
  std::vector<std::string> otherProblems;
};

// The counters, outboxes and spool folders that are not empty. Every gateway must be ready.
std::vector<std::string> leftovers(const Testbed& testbed);

// For a federation that has come to rest.
Judgement judge(const Testbed& testbed, std::span<const Receipt> receipts);

}  // namespace ferry::chaos
