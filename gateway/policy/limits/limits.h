// Counts what jobs use of every limit, whichever file defines it, and finds the limit that blocks a
// job.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "gateway/policy/access/rules.h"

namespace ferry {

enum class Stage : std::uint8_t {
  Pending,     // Submitted here and not started anywhere.
  Running,     // Holding slots of this cluster.
  Forwarded,   // At a peer, and not ended.
  Dispatched,  // Placed or started within the last JOB_SCHEDULING_INTERVAL.
  Placed,      // Submitted here, given to any cluster, and not ended. Only job groups limit it.
};

// One job's use of whatever limits cover it.
struct Use {
  Stage stage = Stage::Pending;
  const JobClass* jobClass = nullptr;
  std::string_view cluster;  // With Forwarded.
  std::uint64_t jobs = 1;    // More than 1 for an array.
};

enum class Sign : std::int8_t { Remove = -1, Add = 1 };

// Adds `amount` to `counter`, or takes it away.
void adjust(std::uint64_t& counter, Sign sign, std::uint64_t amount);

// The limit's index in the configuration, and then the user, queue, project and cluster that the
// counter is for. Each of those is empty unless the limit has that PER_ key. A job group's counter
// has an index that no limit has, and then its path.
using CounterKey = std::pair<std::size_t, std::array<std::string, 4>>;

// A limit that blocks a job.
struct LimitBlock {
  const LimitConfig* limit = nullptr;
  std::uint64_t used = 0;
  std::uint64_t wanted = 0;
  std::string_view unknownGroup;  // Not empty: it is not known whether the limit covers the job.
  CounterKey counter;
};

// A use must be removed under the rules that it was added under. So when the rules change, the
// owner calls restart() and adds every use again, except those of Stage::Pending.
class LimitTable {
 public:
  explicit LimitTable(const Rules& rules) : rules_(rules) {}

  void count(const Use& use, Sign sign);
  void restart();
  // Sets or lifts the limit on the placed jobs of a job group and its subgroups. The jobs are
  // counted whether or not there is a limit, so none has to be counted again.
  void limitJobGroup(const std::string& path, std::optional<std::uint32_t> most);
  [[nodiscard]] std::uint64_t placedIn(std::string_view jobGroup) const;

  // The first limit that one more such use would exceed. `givenUp` is a use that has been counted,
  // and is to be treated as ended.
  [[nodiscard]] std::optional<LimitBlock> check(
      const Use& use, const std::optional<Use>& givenUp = std::nullopt) const;

  // Whether a limit would block every such use, whatever the job's user, project and size.
  [[nodiscard]] bool isExhausted(Stage stage, std::string_view queue,
                                 std::string_view cluster = "") const;
  // How much more the counter may grow.
  [[nodiscard]] std::uint64_t roomIn(const CounterKey& counter) const;
  [[nodiscard]] std::vector<LimitRow> rows() const;
  [[nodiscard]] LimitRow rowOf(const CounterKey& counter) const;

 private:
  struct PendingUse {
    std::uint64_t jobs = 0;
    std::uint64_t slots = 0;
  };

  // Calls visit(limit, key, membership) for each limit that covers the use, and for each that might
  // but depends on a group that is not known.
  template <class Visit>
  void forEachCounter(const Use& use, Visit visit) const;
  [[nodiscard]] std::optional<LimitBlock> checkJobGroups(std::string_view jobGroup) const;
  // Null for the counter of a job group that has no limit.
  [[nodiscard]] const LimitConfig* limitOf(const CounterKey& counter) const;

  const Rules& rules_;
  std::map<CounterKey, std::uint64_t> counters_;  // A counter is erased at zero.
  // By user, queue and project. There may be far too many pending jobs to count each again.
  std::map<std::array<std::string, 3>, PendingUse> pending_;
  std::map<std::string, LimitConfig, std::less<>> jobGroupLimits_;
};

// What a limit on that resource counts, such as `slots`.
std::string_view unitOf(Resource resource);

Verdict describe(const LimitBlock& block);

}  // namespace ferry
