// What the configuration says about who goes first. docs/admin/policies.md has the formulas.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/syntax/windows.h"

namespace ferry {

// Each subfactor comes right after the factor that it belongs to.
enum class Factor : std::uint8_t {
  FairShare,
  Resources,
  Processors,
  Memory,
  Swap,
  Work,
  JobPriority,
  QueuePriority,
  Application,
  User,
  UserGroup
};
inline constexpr auto kFactorNames = std::to_array<std::string_view>(
    {"FS", "RSRC", "PROC", "MEM", "SWAP", "WORK", "JPRIORITY", "QPRIORITY", "APP", "USER", "UG"});

struct FactorRule {
  double weight = 0;
  std::optional<double> limit;  // It bounds the magnitude of the weighted term.
  Seconds grace{};
};

struct ApsFormula {
  std::array<FactorRule, kFactorNames.size()> rules;

  FactorRule& operator[](Factor factor) { return rules.at(static_cast<std::size_t>(factor)); }
  const FactorRule& operator[](Factor factor) const {
    return rules.at(static_cast<std::size_t>(factor));
  }
};

// A share is one entry of USER_SHARES.
struct Share {
  enum class For : std::uint8_t {
    Name,        // The holder is a user, or a group as a whole.
    EachMember,  // `group@`.
    EachOther,   // `default`.
    AllOthers,   // `others`.
  };

  For holder = For::Name;
  std::string name;
  std::uint32_t shares = 0;
};

struct ShareFactors {
  double cpuTime = 0.7;
  double runTime = 0.7;
  double slots = 3;
  // If it is unset, `slots` applies. With 0, forwarded jobs cost nothing at all.
  std::optional<double> forwardedSlots;
  double historyHours = 5;  // Past use decays to a tenth in this time.
};

// This is the PLAN of the cluster, a queue or an application.
struct PlanRule {
  bool on = false;
  std::optional<Seconds> delay;
  std::uint32_t maxJobs = 0;  // 0 means no bound.
};

struct ExtendableLimit {
  Seconds base{};
  Seconds increment{};
  Seconds grace{};
  bool requeues = false;
};

struct QueuePolicy {
  std::optional<ApsFormula> aps;
  std::string master;  // If another queue's QUEUE_GROUP names this one, this is that queue's name.
  std::vector<Share> shares;
  ShareFactors factors;
  std::vector<syntax::Window> dispatchWindows;
  std::vector<syntax::Window> runWindows;
  std::optional<PlanRule> plan;
  std::optional<ExtendableLimit> extendable;
};

struct ClusterPolicy {
  std::uint32_t maxUserPriority = 0;  // With 0, `bsub -sp` has no effect.
  ShareFactors factors;
  Seconds cycle{5};  // JOB_SCHEDULING_INTERVAL.
  bool planner = false;
  std::optional<Seconds> horizon;  // ALLOCATION_PLANNER's WINDOW.
  std::optional<PlanRule> plan;
  std::map<std::string, PlanRule, std::less<>> applicationPlans;
  // These hold the values of PRIORITY. Those of lsb.users are under the row's name, such as `ann`,
  // `lab@` or `default`.
  std::map<std::string, std::uint32_t, std::less<>> applicationPriorities;
  std::map<std::string, std::uint32_t, std::less<>> userPriorities;
  std::map<std::string, std::uint32_t, std::less<>> groupPriorities;
};

}  // namespace ferry
