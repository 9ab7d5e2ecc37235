#include "gateway/daemon/maintenance/reloader.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <tuple>
#include <utility>

#include "gateway/config/bconf/live_edits.h"
#include "gateway/config/known_peers.h"

namespace ferry {
namespace {

std::vector<Problem> needsRestart(const Config& running, const Config& read) {
  std::vector<Problem> problems;
  const auto check = [&](std::string_view what, bool same) {
    if (same) return;
    problems.push_back({true, read.envDir + "/ferry.conf",
                        fmt::format("a change to {} needs a restart of ferryd", what)});
  };
  check("CLUSTER", running.cluster == read.cluster);
  check("LISTEN", running.listen == read.listen);
  check("STATE_DIR", running.stateDir == read.stateDir);
  check("SPOOL_DIR", running.spoolDir == read.spoolDir);
  check("ADAPTER", running.adapter == read.adapter);
  return problems;
}

bool removesPeer(const Config& running, const Config& read) {
  return std::ranges::any_of(running.peers,
                             [&](const auto& peer) { return !read.peers.contains(peer.first); });
}

bool changesUserMap(const Config& running, const Config& read) {
  const auto meaning = [](const UserMapping& row) {
    return std::tie(row.local, row.remote, row.cluster, row.exports);
  };
  return !std::ranges::equal(running.userMap, read.userMap, {}, meaning, meaning);
}

std::vector<Problem> strandedJobs(const Config& config,
                                  const std::map<std::string, std::uint64_t>& waiting,
                                  bool isError) {
  std::vector<Problem> problems;
  for (const auto& [queue, jobs] : waiting) {
    if (config.findQueue(queue) != nullptr) continue;
    problems.push_back(
        {isError, config.envDir + "/lsb.queues",
         fmt::format("queue <{0}> is removed, but {1} job(s) wait in it; {2} `bswitch -q {0} -u "
                     "all QUEUE 0`",
                     queue, jobs,
                     isError ? "close it with `badmin qclose` and let it empty, or move them with"
                             : "they cannot start until it is back, or they are moved with")});
  }
  return problems;
}

void append(std::vector<std::string>& lines, const std::vector<Problem>& problems) {
  for (const Problem& problem : problems) lines.push_back(toString(problem));
}

}  // namespace

// A configuration and its live changes, while they are being revised.
struct Reloader::Draft {
  std::shared_ptr<const Config> config;  // Null: the revision is refused.
  conf::Edits edits;
  std::vector<std::string> problems;
  // The files were just reread, so an administrator is there to mend any error in them.
  bool fromFiles = false;

  // Applies the `bconf` changes to files that have just been read. A change whose key has since
  // been changed in the files is dropped.
  void applyLiveEdits() {
    append(problems, conf::supersedeEdits(*config->text, edits));
    if (std::ranges::any_of(edits, conf::isInForce)) rebuild(config->phase);
  }

  void rebuild(std::size_t phase) {
    conf::Report report;
    config = conf::configFrom(config->text, edits, phase, report);
    for (const Problem& problem : report.problems()) {
      if (problem.isError) problems.push_back(toString(problem));
    }
  }
};

Reloader::Reloader(EventLoop& loop, const Log& log, ClockedCore& core, Accounts& accounts,
                   std::shared_ptr<const Config> config, std::function<void(const Config&)> changed)
    : loop_(loop),
      log_(log),
      core_(core),
      accounts_(accounts),
      config_(std::move(config)),
      changed_(std::move(changed)) {
  Draft draft{config_, core_->edits()};
  draft.applyLiveEdits();
  // If the stored `bconf` changes conflict with the files, the conflicting ones are dropped.
  // Refusing to start would leave no way to undo them, since `bconf` needs a running gateway.
  if (!draft.config) {
    append(draft.problems, conf::dropMisfits(config_->text, draft.edits));
    draft.config = config_;
    draft.rebuild(config_->phase);
  }
  config_ = draft.config;
  for (const std::string& problem : draft.problems) log_.warn(problem);
  core_->setEdits(std::move(draft.edits));
  core_->reconfigure(config_, {.coversMissing = false});
  // Jobs in a removed queue give only a warning at the start, since only a running gateway can move
  // them.
  for (const Problem& problem : strandedJobs(*config_, core_->waitingByQueue(), false))
    log_.warn(toString(problem));
  recordPeers(*config_);
  bool ready = false;
  sweep_ = std::make_unique<NameSweep>(
      loop_, core_.view(),
      NameSweep::Plan{
          .config = config_, .awaitsNewNames = false, .mappings = NameSweep::Mappings::Checked},
      [&ready] { ready = true; });
  while (!ready) loop_.runOnce();
  sweep_->onProgress([this] { followSweep(); });
  followSweep();
}

void Reloader::recordPeers(const Config& config) const try {
  conf::recordPeers(config);
} catch (const std::system_error& error) {
  log_.warn(fmt::format("cannot note the names of the peers: {}", error.what()));
}

void Reloader::apply(std::shared_ptr<const Config> config, const Findings& findings) {
  for (const AccountAnswer& answer : findings.names.accounts) {
    if (answer.account) accounts_.remember(*answer.account);
  }
  core_->reconfigure(config, findings.names);
  if (std::exchange(config_, config) != config) changed_(*config_);
}

void Reloader::followSweep() { follow(config_, sweep_->findings()); }

void Reloader::follow(std::shared_ptr<const Config> config, const Findings& findings) {
  apply(std::move(config), findings);
  noteProblems(findings);
  if (sweep_->isComplete()) timer_.start(config_->groupUpdateInterval, [this] { refresh(); });
  followClock();
}

// A problem is logged again only after a whole sweep has not had it.
void Reloader::noteProblems(const Findings& findings) {
  std::vector<std::string> problems;
  append(problems, findings.mappings);
  append(problems, findings.problems);
  for (const std::string& problem : problems) {
    if (loggedProblems_.insert(problem).second) log_.warn(problem);
  }
  if (sweep_->isComplete()) loggedProblems_ = {problems.begin(), problems.end()};
}

void Reloader::followClock() {
  if (!config_->text || config_->text->phases.size() == 1) return clock_.cancel();
  clock_.start(syntax::untilNextMinute(wallNow()), [this] { followClock(); });
  if (config_->text->phaseAt(clockNow()) == config_->phase) return;
  revise([](Draft& draft) { draft.rebuild(draft.config->text->phaseAt(clockNow())); },
         [this](const Reconfigured& outcome) {
           if (outcome.applied) log_.inform("reconfigured, as #if time() asks");
         });
}

void Reloader::recheckMissing() {
  recheckOwed_ = missingSweep_ != nullptr;
  if (recheckOwed_) return;
  missingSweep_ = std::make_unique<NameSweep>(
      loop_, core_.view(), NameSweep::Plan{.config = config_, .onlyMissing = true}, [this] {
        if (!missingSweep_->isComplete()) return;
        apply(config_, std::exchange(missingSweep_, nullptr)->findings());
        if (recheckOwed_) recheckMissing();
      });
}

void Reloader::refresh() {
  sweep_ = std::make_unique<NameSweep>(loop_, core_.view(),
                                       NameSweep::Plan{.config = config_, .awaitsNewNames = false},
                                       [this] { followSweep(); });
}

void Reloader::revise(Revise change, std::function<void(Reconfigured)> done) {
  revisions_.emplace_back(std::move(change), std::move(done));
  if (revisions_.size() == 1) startRevision();
}

void Reloader::startRevision() {
  worker_.run(
      [this, change = revisions_.front().first, draft = Draft{config_, core_->edits()}]() mutable {
        change(draft);
        loop_.post([this, draft = std::move(draft)] {
          draft.config ? lookUpNames(draft) : finishRevision(draft);
        });
      });
}

void Reloader::lookUpNames(const Draft& draft) {
  NameSweep::Plan plan{.config = draft.config};
  if (draft.fromFiles) {
    plan.mappings = changesUserMap(*config_, *draft.config) ? NameSweep::Mappings::Awaited
                                                            : NameSweep::Mappings::Checked;
  }
  draftSweep_ = std::make_unique<NameSweep>(loop_, core_.view(), std::move(plan),
                                            [this, draft] { finishRevision(draft); });
}

void Reloader::finishRevision(Draft draft) {
  std::unique_ptr<NameSweep> sweep = std::move(draftSweep_);
  const Findings findings = sweep ? sweep->findings() : Findings{};
  if (draft.config && draft.fromFiles) validate(draft, findings);
  for (const std::string& problem : draft.problems) log_.warn(problem);
  loggedProblems_.insert(draft.problems.begin(), draft.problems.end());
  if (draft.config) {
    core_->setEdits(std::move(draft.edits));
    timer_.cancel();
    sweep_ = std::move(sweep);
    sweep_->onProgress([this] { followSweep(); });
    follow(draft.config, findings);
  }
  append(draft.problems, findings.problems);
  revisions_.front().second({draft.config != nullptr, std::move(draft.problems)});
  revisions_.pop_front();
  if (!revisions_.empty()) startRevision();
}

// This runs on the loop, so that no job can be submitted between the check and the change.
void Reloader::validate(Draft& draft, const Findings& findings) {
  const auto waiting = core_->waitingByQueue();
  const bool strands = std::ranges::any_of(waiting, [&](const auto& queue) {
    return config_->findQueue(queue.first) != nullptr &&
           draft.config->findQueue(queue.first) == nullptr;
  });
  // Removing a peer revokes its access, which must not be delayed. So such a change is not refused
  // for problems that a restart would only warn of.
  const bool mayRefuse = !removesPeer(*config_, *draft.config);
  append(draft.problems, findings.mappings);
  append(draft.problems, strandedJobs(*draft.config, waiting, mayRefuse && strands));
  if (mayRefuse && (strands || hasError(findings.problems) || hasError(findings.mappings))) {
    draft.config = nullptr;
  } else {
    recordPeers(*draft.config);
  }
}

void Reloader::reload(std::function<void(Reconfigured)> done) {
  const auto readFiles = [](Draft& draft) {
    const LoadedConfig loaded = loadConfig(draft.config->envDir, KeyUse::WithSecret);
    const std::vector<Problem> fixed =
        loaded.config ? needsRestart(*draft.config, *loaded.config) : std::vector<Problem>{};
    draft.fromFiles = true;
    append(draft.problems, loaded.problems);
    append(draft.problems, fixed);
    draft.config = fixed.empty() ? loaded.config : nullptr;
    if (draft.config) draft.applyLiveEdits();
  };
  revise(readFiles, [this, done = std::move(done)](Reconfigured outcome) {
    log_.inform(outcome.applied ? "reconfigured"
                                : "the configuration has errors, so the one in force stays; mend "
                                  "them, then run `badmin reconfig`");
    done(std::move(outcome));
  });
}

void Reloader::edit(std::string user, EditConfig request, std::function<void(Reconfigured)> done) {
  const std::string words =
      fmt::format("bconf {:.100} {:.100}={:.100} {:.1000} by {}", request.action, request.kind,
                  request.name, request.values, user);
  const auto change = [edit = ConfigEdit{.time = wallNow(),
                                         .user = user,
                                         .request = std::move(request)}](Draft& draft) {
    const Token& token = edit.request.token;
    if (token != Token{} && std::ranges::any_of(draft.edits, [&](const ConfigEdit& one) {
          return one.request.token == token;
        }))
      return;
    try {
      draft.config = conf::addEdit(*draft.config, draft.edits, edit);
    } catch (const conf::BadValue& error) {
      draft.config = nullptr;
      draft.problems.emplace_back(error.what());
    }
  };
  revise(change, [this, words, user, done = std::move(done)](Reconfigured outcome) {
    log_.inform(words + (outcome.applied ? " is applied" : " is refused"), {.user = user});
    done(std::move(outcome));
  });
}

}  // namespace ferry
