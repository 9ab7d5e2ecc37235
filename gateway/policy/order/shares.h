// Fair share: tracks what each holder of USER_SHARES has used on any cluster, and works out its
// priority from that.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "gateway/policy/limits/limits.h"

namespace ferry {

// A job that counts in fair share, because it has slots or waits at a peer or in a back end.
struct ShareUse {
  const JobClass* jobClass = nullptr;
  bool forwarded = false;
  WallTime started;  // Zero if it has not started.
};

// As with LimitTable, the owner calls clear() when the rules change, and counts every job again.
class ShareTable {
 public:
  explicit ShareTable(const Rules& rules) : rules_(rules) {}

  void restore(PastUse use);
  void count(const ShareUse& job, Sign sign);
  // Adds a run that has ended to its user's past use. Returns the record to store, or nothing if
  // the run is not charged.
  std::optional<PastUse> charge(const ShareUse& job, const RunResult& result, WallTime now);
  // Forgets the jobs that have been counted. The new rules decide whose past use each holder has,
  // and a site may have too much of that for one turn. Until catchUp() has been through it, a
  // holder keeps the past use that it had.
  void clear();
  [[nodiscard]] bool isBehind() const { return nextPast_.has_value(); }
  // Does a bounded part of that work.
  void catchUp();

  // The priorities of the holders that the job's user falls under, from the top of the tree down.
  [[nodiscard]] std::vector<double> pathPriorities(const JobClass& jobClass, WallTime now) const;
  [[nodiscard]] std::vector<ShareRow> rows(const QueueConfig& queue, WallTime now) const;

 private:
  struct Holder {
    std::uint32_t shares = 0;
    std::uint64_t slots = 0;
    std::uint64_t forwardedSlots = 0;
    // The total run time of the running jobs is runningSlots * now - slotsTimesStart, so it is
    // found without visiting each job.
    std::uint64_t runningSlots = 0;
    std::uint64_t slotsTimesStart = 0;
    PastUse past;
    const PastUse* formerPast = nullptr;  // It points into `formerHolders_`.
  };
  using Key = std::tuple<std::string, std::string, std::string>;  // Queue, user and -G.
  using Names = std::vector<std::string>;

  [[nodiscard]] Holder& holderAt(const Names& path) const;
  [[nodiscard]] ShareRow rowOf(const Holder& holder, const ShareFactors& factors,
                               WallTime now) const;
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
  // Both are filled on demand. A holder's key is its queue's name and then its path in the share
  // tree, and `paths_` caches the holders that each user falls under.
  mutable std::map<Names, Holder> holders_;
  mutable std::map<Key, std::vector<Holder*>> paths_;
  // While the table is behind: the first past use that the holders do not have yet, and the holders
  // from when it last was not.
  std::optional<Key> nextPast_;
  std::map<Names, Holder> formerHolders_;
};

}  // namespace ferry
