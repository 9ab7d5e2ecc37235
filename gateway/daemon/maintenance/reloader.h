// Keeps the configuration up to date, doing the slow work on a worker thread. It rereads the files
// on request, applies `bconf` changes and `#if time()` conditions, and looks up groups and accounts
// again at intervals.
#pragma once

#include <deque>
#include <set>

#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/log.h"
#include "gateway/daemon/maintenance/accounts.h"
#include "gateway/daemon/maintenance/name_sweep.h"
#include "platform/event_loop.h"
#include "platform/worker_pool.h"

namespace ferry {

class Reloader {
 public:
  // Applies the stored `bconf` changes to `config`, and runs the loop until its groups have been
  // looked up, or for a few seconds. `changed` is called with each later configuration.
  Reloader(EventLoop& loop, const Log& log, ClockedCore& core, Accounts& accounts,
           std::shared_ptr<const Config> config, std::function<void(const Config&)> changed);

  // Rereads the files. If they have an error, the configuration in force is kept.
  void reload(std::function<void(Reconfigured)> done);
  // Applies a `bconf` change. `done` is called in the turn that stores it.
  void edit(std::string user, EditConfig request, std::function<void(Reconfigured)> done);

  // Looks the names that were missing up again, without waiting for the interval.
  void recheckMissing();

 private:
  using Findings = NameSweep::Findings;
  struct Draft;
  using Revise = std::function<void(Draft&)>;

  // Queues a change. Changes run one at a time, each on the result of the one before.
  void revise(Revise change, std::function<void(Reconfigured)> done);
  void startRevision();
  void lookUpNames(const Draft& draft);
  void finishRevision(Draft draft);
  void followClock();
  // Refuses a draft, by clearing its `config`, if the name service's answers show an error in it,
  // or if it removes a queue in which jobs wait.
  void validate(Draft& draft, const Findings& findings);
  void recordPeers(const Config& config) const;

  void apply(std::shared_ptr<const Config> config, const Findings& findings);
  // Applies what the sweep of the configuration in force has found so far.
  void followSweep();
  // `findings` are those of `sweep_`.
  void follow(std::shared_ptr<const Config> config, const Findings& findings);
  void noteProblems(const Findings& findings);
  void refresh();

  EventLoop& loop_;
  const Log& log_;
  ClockedCore& core_;
  Accounts& accounts_;
  std::shared_ptr<const Config> config_;
  std::function<void(const Config&)> changed_;
  std::set<std::string> loggedProblems_;
  std::unique_ptr<NameSweep> sweep_;
  std::unique_ptr<NameSweep> draftSweep_;
  std::unique_ptr<NameSweep> missingSweep_;
  bool recheckOwed_ = false;
  std::deque<std::pair<Revise, std::function<void(Reconfigured)>>> revisions_;
  Timer timer_{loop_};
  Timer clock_{loop_};
  WorkerPool worker_{1};
};

}  // namespace ferry
