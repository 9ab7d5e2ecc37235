// Grid Engine, through its commands. docs/admin/gridengine.md lists them.
#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "cluster_adapter/adapters.h"
#include "cluster_adapter/gridengine/job_history.h"
#include "cluster_adapter/gridengine/qsub_options.h"
#include "cluster_adapter/queueing/queueing_adapter.h"
#include "cluster_adapter/queueing/scheduler_call.h"
#include "platform/host.h"
#include "schema/logic/job_paths.h"

namespace ferry::gridengine {
namespace {

// How long the parallel environments and the consumables are taken to be unchanged.
constexpr Millis kConfigurationLife = std::chrono::minutes(5);
// The ids for `qstat -j` must fit in one argument, which Linux limits to 128 KiB.
constexpr std::size_t kMostDetailsPerCall = 1000;

std::string problemOf(const CommandOutcome& outcome) {
  if (!outcome.succeeded() || !outcome.err.empty()) return outcome.complaint();
  return outcome.program + ": its output is not understood";
}

// qconf and qselect exit with 1 both if their list is empty and if the master does not answer.
bool hasAnswered(const CommandOutcome& outcome, std::string_view saysEmpty) {
  return outcome.succeeded() || (outcome.exitCode && mentions(outcome.err, {saysEmpty}));
}

class GridEngine : public BatchSystem {
 public:
  explicit GridEngine(EventLoop& loop) : loop_(loop), commands_(loop) {}

  void configure(const DriverSettings& settings) override {
    settings_ = settings;
    commands_.configure(settings);
    configurationDue_ = {};
  }

  void submit(const BackendJob& job, Done done) override {
    std::vector<std::string> words;
    try {
      words = qsubOptions(*job.demand, attemptName(job.key), cell_);
    } catch (const std::runtime_error& error) {
      return loop_.post([done = std::move(done), reason = std::string(error.what())] {
        done({.state = BackendState::Absent, .reason = reason});
      });
    }
    words.insert(words.begin(), "qsub");
    commands_.run(
        call(std::move(words), job.account), jobScript(settings_, job.folder),
        [done = std::move(done)](const CommandOutcome& outcome) { done(submissionOf(outcome)); });
  }

  void poll(KnownJobs known, std::function<void(Poll)> done) override {
    evidence_ = {.known = std::move(known)};
    answer_ = std::move(done);
    if (steadyNow() < configurationDue_) return listJobs();
    configurationDue_ = steadyNow() + kConfigurationLife;
    readConsumables();
  }

  void cancel(const BackendJob& job, Done done) override {
    remove(job.backendId, {attemptName(job.key), job.account},
           [done = std::move(done)](const CommandOutcome& outcome) {
             done({.problem = outcome.problem()});
           });
  }

 private:
  [[nodiscard]] CommandCall call(std::vector<std::string> words,
                                 const Account& account = {}) const {
    return schedulerCall(settings_, std::move(words), account,
                         {"SGE_ROOT", "SGE_CELL", "SGE_QMASTER_PORT", "SGE_EXECD_PORT"});
  }

  void ask(std::vector<std::string> words, CommandPool::Done done) {
    commands_.run(call(std::move(words)), "", std::move(done));
  }

  // Deletes the job by name, since ids are reused. A renamed job is deleted by id, since other jobs
  // may share its new name and the latest poll has shown that this id has the tag.
  void remove(const std::string& id, const KnownJob& job, CommandPool::Done done) {
    const std::string which = history_.isRenamed(id) ? id : std::string(kNamePrefix) + job.tag;
    commands_.run(call({"qdel", which}, job.account), "", std::move(done));
  }

  // The rest are the steps of a poll, in their order.

  void readConsumables() {
    ask({"qconf", "-sc"}, [this](const CommandOutcome& resources) {
      if (!resources.succeeded()) return fail(resources);
      cell_.memory = memoryConsumablesOf(resources.out);
      ask({"qconf", "-spl"}, [this](const CommandOutcome& listed) {
        if (!hasAnswered(listed, "no parallel environment")) return fail(listed);
        const std::vector<std::string_view> names = linesOf(listed.out);
        readEnvironments({names.begin(), names.end()}, {});
      });
    });
  }

  void readEnvironments(std::vector<std::string> names, std::vector<ParallelEnvironment> found) {
    if (found.size() == names.size()) {
      cell_.environments = std::move(found);
      return listJobs();
    }
    const std::string& name = names[found.size()];
    ask({"qconf", "-sp", name}, [this, name, names, found](const CommandOutcome& shown) {
      if (!shown.succeeded()) return fail(shown);
      ask({"qselect", "-pe", name},
          [this, names, more = found, shown](const CommandOutcome& offered) mutable {
            if (!hasAnswered(offered, "no queues remaining")) return fail(offered);
            more.push_back(parallelEnvironmentOf(shown.out, offered.out));
            readEnvironments(names, std::move(more));
          });
    });
  }

  // -u and -s override what the files sge_qstat and .sge_qstat select.
  void listJobs() {
    ask({"qstat", "-xml", "-u", "*", "-s", "a", "-f", "-F", listedResources(cell_.memory)},
        [this](const CommandOutcome& listed) {
          std::optional<Listing> listing = listingOf(listed.out);
          if (!listed.succeeded() || !listing) return fail(listed);
          cell_.instances = std::move(listing->instances);
          evidence_.listed = std::move(listing->jobs);
          listFinished(JobHistory::inDoubt(evidence_));
        });
  }

  // Not every version has `-s z`, so an error is ignored. If the master is down, the next step
  // fails too.
  void listFinished(const std::vector<std::string>& inDoubt) {
    if (inDoubt.empty()) return finish();
    ask({"qstat", "-xml", "-u", "*", "-s", "z"}, [this, inDoubt](const CommandOutcome& listed) {
      if (!listed.exitCode) return fail(listed);
      evidence_.finished = listingOf(listed.out).value_or(Listing{}).jobs;
      readDetails(inDoubt);
    });
  }

  void readDetails(std::vector<std::string> ids) {
    if (ids.empty()) return finish();
    const auto first =
        ids.end() - static_cast<std::ptrdiff_t>(std::min(ids.size(), kMostDetailsPerCall));
    const std::string list = fmt::to_string(fmt::join(first, ids.end(), ","));
    ids.erase(first, ids.end());
    ask({"qstat", "-xml", "-j", list}, [this, ids](const CommandOutcome& shown) {
      std::optional<JobDetailsById> details = detailsOf(shown.out);
      if (!shown.exitCode || !details) return fail(shown);
      evidence_.details.merge(*details);
      readDetails(ids);
    });
  }

  // A job in the error state would wait for ever. If deleting it fails, the next poll tries again.
  void finish() {
    Poll found{.jobs = history_.update(std::move(evidence_)), .capacity = cell_.capacity()};
    for (const auto& [id, job] : history_.failed()) remove(id, job, [](const CommandOutcome&) {});
    std::exchange(answer_, nullptr)(std::move(found));
  }

  void fail(const CommandOutcome& outcome) {
    configurationDue_ = {};
    std::exchange(answer_, nullptr)({.problem = problemOf(outcome)});
  }

  EventLoop& loop_;
  CommandPool commands_;
  DriverSettings settings_;
  Cell cell_;
  SteadyTime configurationDue_;
  JobHistory history_;
  // These two belong to the poll that is running.
  JobHistory::Evidence evidence_;
  std::function<void(Poll)> answer_;
};

}  // namespace

std::unique_ptr<Adapter> makeAdapter(AdapterParts parts) {
  return std::make_unique<QueueingAdapter>(parts.loop, std::make_unique<GridEngine>(parts.loop),
                                           std::move(parts.listener));
}

}  // namespace ferry::gridengine
