// Keeps the configuration up to date, off the loop: with the files on request, with `bconf`, with
// `#if time()`, and with the groups and accounts at intervals.
#pragma once

#include <deque>

#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/log.h"
#include "platform/event_loop.h"
#include "platform/worker_pool.h"

namespace ferry {

class Reloader {
 public:
  // Lays the stored live changes over `config` and looks up its groups before it returns. `changed`
  // is told of each later configuration.
  Reloader(EventLoop& loop, const Log& log, ClockedCore& core, std::shared_ptr<const Config> config,
           std::function<void(const Config&)> changed);

  // With an error, the configuration in force stays.
  void reload(std::function<void(Reconfigured)> done);
  // `done` is called in the turn that stores the change.
  void edit(std::string user, EditConfig request, std::function<void(Reconfigured)> done);

  // Looks the groups up again without waiting for the interval.
  void refreshSoon();

 private:
  struct Findings;
  struct Draft;
  enum class Mappings : std::uint8_t { Unchecked, Checked };
  using Revise = std::function<void(Draft&)>;

  // Each starts from what the one before has left.
  void revise(Revise change, std::function<void(Reconfigured)> done);
  void startRevision();
  void followClock();
  // Refuses a draft for what only the name service or the waiting jobs can show.
  void vet(Draft& draft, const Findings& findings);
  void recordPeers(const Config& config) const;

  static Findings lookUp(std::shared_ptr<const Config> config,
                         const std::vector<std::string>& users, Mappings mappings);
  void apply(const Findings& findings);
  void refresh();

  EventLoop& loop_;
  const Log& log_;
  ClockedCore& core_;
  std::shared_ptr<const Config> config_;
  std::function<void(const Config&)> changed_;
  std::vector<std::string> loggedProblems_;
  std::deque<std::pair<Revise, std::function<void(Reconfigured)>>> revisions_;
  Timer timer_{loop_};
  Timer clock_{loop_};
  WorkerPool worker_{1};
};

}  // namespace ferry
