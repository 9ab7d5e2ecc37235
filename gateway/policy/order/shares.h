// Fair share: what each holder of USER_SHARES has used, on any cluster, and its priority by that.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "gateway/policy/limits/limits.h"

namespace ferry {

// A job that has slots, or a place in a backlog.
struct ShareUse {
  const JobClass* jobClass = nullptr;
  bool forwarded = false;
  WallTime started;  // Never: not yet.
};

// As with LimitTable, the owner calls clear() when the rules change and counts every claim again.
class ShareTable {
 public:
  explicit ShareTable(const Rules& rules) : rules_(rules) {}

  void restore(PastUse use);
  void count(const ShareUse& claim, Sign sign);
  // For a run that is over. Returns the record to store, if the queue keeps any.
  std::optional<PastUse> charge(const ShareUse& claim, const RunResult& result, WallTime now);
  // Past use stays.
  void clear();

  // The priorities of the holders that the job's user falls under, from the top of the tree down.
  [[nodiscard]] std::vector<double> standing(const JobClass& jobClass, WallTime now) const;
  [[nodiscard]] std::vector<ShareRow> rows(const QueueConfig& queue, WallTime now) const;

 private:
  struct Holder {
    std::uint32_t shares = 0;
    std::uint64_t slots = 0;
    std::uint64_t forwardedSlots = 0;
    // The time that running jobs have had follows from these two, without a look at each.
    std::uint64_t runningSlots = 0;
    std::uint64_t slotsTimesStart = 0;
    PastUse past;

    [[nodiscard]] ShareRow rowAt(const ShareFactors& factors, WallTime now) const;
  };
  using Key = std::tuple<std::string, std::string, std::string>;  // Queue, user and -G.
  using Names = std::vector<std::string>;

  // The queue whose FAIRSHARE covers the named one, or null.
  [[nodiscard]] const QueueConfig* ownerOf(std::string_view queue) const;
  [[nodiscard]] const std::vector<Holder*>& holdersOf(const QueueConfig& owner,
                                                      const std::string& user,
                                                      const std::string& group) const;
  [[nodiscard]] const Share* entryFor(const std::vector<Share>& shares, const std::string& user,
                                      const std::string& group) const;
  [[nodiscard]] const std::vector<Share>* sharesWithin(const Share& share) const;
  void addNamed(const std::vector<Share>& shares, Names path, std::size_t& left) const;
  void addPast(const PastUse& use);

  const Rules& rules_;
  std::map<Key, PastUse> past_;
  // Both are filled as they are needed. A holder is under its queue's name, then its own path.
  mutable std::map<Names, Holder> holders_;
  mutable std::map<Key, std::vector<Holder*>> paths_;
};

}  // namespace ferry
