// This cluster's own unfinished jobs, wherever they run.
//
// A job changes only through this class, which keeps the store, the backlog and every counter in
// step with it. A reference to a job stays valid until that job is removed. elements.h explains how
// arrays are kept.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <utility>

#include "gateway/core/origin/array_table.h"
#include "gateway/core/origin/job_index.h"
#include "gateway/core/peers/quarantine.h"
#include "gateway/core/state/scheduling_tables.h"

namespace ferry {

class JobTable {
 public:
  // Steps through the jobs in the order of their keys. No job may be removed meanwhile.
  class Cursor {
   public:
    Cursor(const JobTable& table, JobKey after)
        : table_(table), next_(table.jobs_.all().upper_bound(after)) {}

    // Null after the last.
    const Job* next() {
      ++table_.visits_;
      return next_ == table_.jobs_.all().end() ? nullptr : &*next_++;
    }
    void skipTo(JobId id) { next_ = table_.jobs_.all().lower_bound(JobKey{id}); }

   private:
    const JobTable& table_;
    JobRecords::Set::const_iterator next_;
  };

  JobTable(const Context& context, Ledger& ledger, SchedulingTables& tables,
           const Quarantine& quarantine)
      : context_(context), ledger_(ledger), tables_(tables), quarantine_(quarantine) {}

  // These four do not see the elements that are inside their arrays. No request may use all().
  [[nodiscard]] const JobRecords::Set& all() const {
    visits_ += jobs_.all().size();
    return jobs_.all();
  }
  [[nodiscard]] const Job* find(JobKey key) const;
  // The first job after that key, and the first with that id or a higher one. Null if there is
  // none.
  [[nodiscard]] const Job* after(JobKey key) const;
  [[nodiscard]] const Job* from(JobId id) const;
  // The array that the element is still inside, or null.
  [[nodiscard]] const Job* findHolder(JobKey key) const;
  [[nodiscard]] bool has(JobKey key) const {
    return jobs_.find(key) != nullptr || findHolder(key) != nullptr;
  }
  // The job whose present attempt has that key, or null. With `executor`, it must be placed there.
  [[nodiscard]] const Job* findPlaced(const AttemptKey& key) const;
  [[nodiscard]] const Job* findPlaced(const std::string& executor, const AttemptKey& key) const;
  // The jobs that are placed at that cluster, or anywhere if none is named.
  [[nodiscard]] std::vector<const Job*> placedAt(std::string_view executor = "") const;

  // The job as users see it, but for its details, its verdicts and the state of the link.
  [[nodiscard]] JobView view(const Job& job) const;
  // The same for a job wherever it is, the history included.
  [[nodiscard]] std::optional<JobView> lookUp(JobKey key) const;
  [[nodiscard]] const ArrayTable& arrays() const { return arrays_; }
  [[nodiscard]] const JobIndex& index() const { return index_; }
  // How many jobs the methods above have been asked for, which measures the work of a request.
  [[nodiscard]] std::uint64_t visits() const { return visits_; }

  void restore(Job job);
  const Job& add(Job job);
  // An id above all that have been given out. The ids that the job reserves are taken with it.
  JobId takeId(const JobDetails& details, std::span<const JobId> avoided = {});
  // Counts all ids up to this one as given out.
  void skipIds(JobId upTo);
  // The job's own record. An element that is inside its array is taken out first. has() must be
  // true of the key.
  const Job& takeOut(JobKey key);
  // The array's record, brought back from the history if it has ended. Null if it is not there.
  const Job* reopenArray(JobId id);

  // `change` must leave the job's name alone, and the spec of a placed job.
  void update(const Job& job, const std::function<void(Job&)>& change);
  void setPlacement(const Job& job, Placement placement);
  // As update(), for `bmod` and the like: it takes an element out, and the name may change.
  void rewrite(JobKey key, const std::function<void(Job&)>& change);
  // Counts one element's end in its array's record, or with Sign::Remove undoes that.
  void countEndedElement(JobId array, const RunResult& result, Sign sign);
  void remove(const Job& job);

  // Keeps a job, or an array and its elements, out of the backlog, until Sign::Remove.
  void withhold(JobKey key, Sign sign);
  // For a `change` outside this table that decides whether jobs may stand in the backlog, or may
  // be recalled. It concerns the jobs from `first` up to, but not including, `end`.
  void requalify(JobKey first, JobKey end, const std::function<void()>& change);
  // Lets the array's next element into the backlog, if its limit allows.
  void applyArrayLimit(JobId id);
  // Does that for every array that has changed, and returns those with no unfinished element. The
  // caller ends each, and then calls forgetArray().
  std::vector<JobId> settleArrays();
  void forgetArray(JobId id) { arrays_.forget(id); }

  // The jobs that have changed since the last call. An element's array is among them.
  std::set<JobKey> takeTouched() { return std::exchange(touched_, {}); }
  [[nodiscard]] bool hasTouched() const { return !touched_.empty(); }

  // After SchedulingTables::restartCounting().
  void recount();
  // Ends the turn: stores the jobs that have changed. Returns the new states of those that are
  // unfinished, where users would see a difference.
  std::vector<StateChange> flush();

 private:
  // What a job was when the turn began.
  struct Before {
    JobState state = JobState::Unset;  // Unset: it did not exist.
    bool forwarded = false;

    static Before of(const Job& job) { return {unfinishedState(job), isForwarded(job)}; }
    bool operator==(const Before&) const = default;
  };

  Job& insert(Job job);
  // Call it before a change to an array or to one of its elements.
  void noteArrayState(const Job& job);
  // Unset unless the id is an unfinished array's.
  [[nodiscard]] JobState arrayState(JobId id) const;
  void updateElements(const Job& array, const std::function<void(Elements&)>& change);
  void indexName(const Job& job, bool former = false);
  void count(Job& job, Sign sign);
  void countInBacklog(Job& job, Sign sign);
  void endRecall(const Job& job);
  [[nodiscard]] bool isReady(const Job& job) const;

  const Context& context_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  const Quarantine& quarantine_;
  JobRecords jobs_;
  ArrayTable arrays_{jobs_, tables_.backlog};
  JobIndex index_;
  mutable std::uint64_t visits_ = 0;
  std::map<AttemptKey, JobKey> placed_;
  std::map<JobKey, Before> unstored_;
  std::map<JobId, JobState> arraysBefore_;  // An array's state follows from its elements'.
  std::set<JobKey> touched_;
  std::multiset<JobKey> withheld_;
};

// An array's gate, which may be null, as it applies to the element in that place.
std::shared_ptr<const StartCondition> gateAt(const JobTable& jobs,
                                             std::shared_ptr<const StartCondition> gate,
                                             std::uint32_t place);

}  // namespace ferry
