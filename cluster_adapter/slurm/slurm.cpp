#include "cluster_adapter/slurm/slurm.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cluster_adapter/adapters.h"
#include "cluster_adapter/queueing/backend_variables.h"
#include "cluster_adapter/queueing/queueing_adapter.h"
#include "cluster_adapter/slurm/replies.h"
#include "cluster_adapter/slurm/reservation_words.h"
#include "cluster_adapter/slurm/sbatch_options.h"
#include "cluster_adapter/spool_layout.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/job_paths.h"

namespace ferry {
namespace {

std::string timeLimitText(Seconds limit) {
  if (limit == Seconds(0)) return "UNLIMITED";
  return std::to_string(std::chrono::ceil<std::chrono::minutes>(limit).count());
}

}  // namespace

std::unique_ptr<Adapter> slurm::makeAdapter(AdapterParts parts) {
  return std::make_unique<QueueingAdapter>(parts.loop, std::make_unique<Slurm>(parts.loop),
                                           std::move(parts.listener));
}

void Slurm::configure(const DriverSettings& settings) {
  commands_.adopt(settings);
  view_.doubt();
  wakesRunners_.reset();
}

// Slurm would give a job with no limit its partition's DefaultTime, where Ferry promises no limit.
slurm::PartitionTimes Slurm::timesFor(const Demand& demand) const {
  if (demand.jobClass.limits.runTime > Seconds(0) ||
      !slurm::sitesOption(demand, "time", "-t").empty())
    return {};
  std::string list = slurm::sitesOption(demand, "partition", "-p");
  if (list.empty()) list = demand.backendQueue;
  std::vector<std::string_view> names = partsOf(list, ",");
  if (names.empty()) names.emplace_back();
  slurm::PartitionTimes all;
  for (const std::string_view name : names) {
    const auto [longest, hasShorterDefault] = view_.nodes().timesOf(name);
    all.hasShorterDefault |= hasShorterDefault;
    if (longest > Seconds(0) && (all.longest == Seconds(0) || longest < all.longest))
      all.longest = longest;
  }
  return all;
}

void Slurm::submit(const BackendJob& job, Done done) {
  send(job, timesFor(*job.demand), std::move(done));
}

void Slurm::send(const BackendJob& job, slurm::PartitionTimes times, Done done) {
  view_.noteLaunch(attemptName(job.key));
  std::vector<std::string> words = view_.resources().options(*job.demand, attemptName(job.key));
  words.insert(words.begin(), "sbatch");
  // The working folder identifies the attempt, since unlike the job's name it cannot be changed
  // once the job has started.
  words.push_back("--chdir=" +
                  UserSpool::of(commands_.settings().spoolDir, job.account.uid).attempt(job.key));
  if (times.hasShorterDefault) words.push_back("--time=" + timeLimitText(times.longest));
  if (!view_.federatedAs().empty()) words.push_back("--clusters=" + view_.federatedAs());
  std::string script = runnerScript(commands_.settings(), job.folder);
  slurm::moveLongHostLists(words, script);
  CommandCall sbatch = commands_.call(std::move(words), job.account);
  copyGivenVariables(sbatch.environment);
  sbatch.environment.push_back(
      fmt::format("{}={}", kBackendRunLimitVariable, times.longest.count()));
  const auto answered = [this, job, times, done = std::move(done)](const CommandOutcome& outcome) {
    const BackendStatus status = slurm::submissionOf(outcome);
    view_.noteId(status.backendId);
    if (times.hasShorterDefault && !status.backendId.empty())
      openEnded_[status.backendId] = {attemptName(job.key), job.account, times.longest};
    if (!times.hasShorterDefault || !slurm::blamesMaxWall(status.reason)) return done(status);
    findMaxWall(job.account, times.longest, [this, job, status, done](std::optional<Seconds> wall) {
      if (!wall) return done(status);
      send(job, {*wall, true}, done);
    });
  };
  commands_.run(std::move(sbatch), std::move(script), answered, slurm::retryingWords());
}

// Only Slurm knows which QOS and association count for a job, so each MaxWall that might is tried,
// from the longest down.
void Slurm::findMaxWall(const Account& account, Seconds limit,
                        std::function<void(std::optional<Seconds>)> found) {
  commands_.run(
      commands_.call({"scontrol", "show", "assoc_mgr", "flags=assoc,qos", "users=" + account.name},
                     account),
      "", [limit, found = std::move(found)](const CommandOutcome& shown) {
        found(slurm::maxWallBelow(shown.out, limit));
      });
}

// A QOS without DenyOnLimit accepts a job that asks for too long, and never starts it.
void Slurm::shortenOverlong(const std::vector<ListedJob>& jobs) {
  std::map<std::string, OpenEnded> kept;
  for (const ListedJob& row : jobs) {
    auto entry = openEnded_.extract(row.backendId);
    if (!entry || entry.mapped().tag != row.tag || row.state != BackendState::Pending) continue;
    entry.mapped().listed = true;
    if (!slurm::blamesMaxWall(row.reason)) {
      kept.insert(std::move(entry));
      continue;
    }
    shorten(entry.key(), entry.mapped());
  }
  // A job that was submitted during this poll is in the next one.
  for (auto& [id, job] : openEnded_) {
    if (!std::exchange(job.listed, true)) kept[id] = std::move(job);
  }
  openEnded_ = std::move(kept);
}

void Slurm::shorten(const std::string& id, const OpenEnded& job) {
  findMaxWall(job.account, job.asked, [this, id, job](std::optional<Seconds> wall) {
    if (!wall) return;
    commands_.run(
        commands_.call({"scontrol", "update", "JobId=" + id, "TimeLimit=" + timeLimitText(*wall)},
                       job.account),
        "", [this, id, job, wall](const CommandOutcome& outcome) {
          openEnded_[id] = {job.tag, job.account, outcome.succeeded() ? *wall : job.asked};
        });
  });
}

void Slurm::poll(KnownJobs /*known*/, std::function<void(Poll)> done) {
  view_.poll(shortening(std::move(done)));
}

void Slurm::listJobs(std::function<void(Poll)> done) {
  view_.listJobs(shortening(std::move(done)));
}

std::function<void(Poll)> Slurm::shortening(std::function<void(Poll)> done) {
  return [this, done = std::move(done)](Poll found) {
    if (found.problem.empty()) shortenOverlong(found.jobs);
    done(std::move(found));
  };
}

// Slurm gives an id out again, so the tag must match too. scancel could compare a name, but would
// load every job in the queue to do so.
void Slurm::runIfStillThere(const std::string& id, const std::string& tag, CommandCall command,
                            Done done) {
  const Account account = command.account;
  const auto run = [this, id, tag, command = std::move(command), done = std::move(done)](
                       const slurm::Queue& queue, const std::string& problem) {
    const bool there = std::ranges::any_of(
        queue.jobs, [&](const ListedJob& row) { return row.backendId == id && row.tag == tag; });
    if (!there) return done({.problem = problem});
    commands_.run(command, "", reportProblemTo(done));
  };
  slurm::askQueue(commands_, "--jobs=" + id, account, run);
}

void Slurm::cancel(const BackendJob& job, Done done) {
  runIfStillThere(job.backendId, attemptName(job.key),
                  commands_.call({"scancel", job.backendId}, job.account), std::move(done));
}

// This runs as the gateway's own user, since Slurm lets only its operators raise a limit.
void Slurm::extend(const BackendJob& job, Done done) {
  commands_.run(commands_.call({"scontrol", "update", "JobId=" + job.backendId,
                                "TimeLimit=" + timeLimitText(job.runLimit)}),
                "", reportProblemTo(std::move(done)));
}

void Slurm::book(const Booking& booking, Adapter::Booked done) {
  commands_.run(commands_.call({"scontrol", "--oneliner", "show", "reservation"}), "",
                [this, booking, done = std::move(done)](const CommandOutcome& shown) {
                  if (!shown.succeeded()) return done(shown.complaint());
                  const bool exists =
                      mentions(shown.out, {fmt::format("ReservationName={} ", booking.name)});
                  if (booking.cancels && !exists) return done("");
                  if (booking.cancels) {
                    return commands_.run(
                        commands_.call({"scontrol", "delete", "ReservationName=" + booking.name}),
                        "", [done](const CommandOutcome& outcome) { done(outcome.problem()); });
                  }
                  if (!view_.nodes().empty()) return reserve(booking, exists, done);
                  view_.readNodes([this, booking, exists, done](const std::string& problem) {
                    problem.empty() ? reserve(booking, exists, done) : done(problem);
                  });
                });
}

void Slurm::reserve(const Booking& booking, bool exists, const Adapter::Booked& done,
                    slurm::CoreCount count) {
  constexpr std::size_t kArgumentKiB = 128;
  std::vector<std::string> words =
      slurm::reservationWords(booking, view_.nodes(), exists, wallNow(), count);
  for (const std::string& word : words) {
    if (word.size() < kArgumentKiB * bounds::kKiB) continue;
    return done(
        fmt::format("scontrol takes at most {} KiB of {}; divide the reservation into smaller ones",
                    kArgumentKiB, word.substr(0, word.find('='))));
  }
  commands_.run(
      commands_.call(std::move(words)), "",
      [this, booking, exists, done, count](const CommandOutcome& outcome) {
        if (count == slurm::CoreCount::Total || !mentions(outcome.err, {"array for CoreCnt"}))
          return done(outcome.problem());
        reserve(booking, exists, done, slurm::CoreCount::Total);
      });
}

// Before 24.05, scancel loads every job in the queue in order to send one signal, and it still may
// in a federation. The runner is then left to find its request by itself.
void Slurm::wake(const BackendJob& job) {
  if (!wakesRunners_) {
    return commands_.run(commands_.call({"scancel", "--version"}), "",
                         [this, job](const CommandOutcome& outcome) {
                           wakesRunners_ = slurm::filtersInController(outcome.out);
                           wake(job);
                         });
  }
  if (!*wakesRunners_ || !view_.federatedAs().empty() || job.backendId.empty()) return;
  const std::string name = view_.nameOf(job.backendId, attemptName(job.key));
  commands_.run(commands_.call({"scancel", "--ctld", "--batch", "--signal=CONT", "--state=RUNNING",
                                "--name=" + name, job.backendId},
                               job.account),
                "", [](const CommandOutcome&) {});
}

// This runs as the job's user, since only they may look in their part of the spool.
void Slurm::sweep(const ListedJob& job) {
  CommandCall check = commands_.call({"scancel", job.backendId}, *job.owner);
  check.words.insert(
      check.words.begin(),
      {"/bin/sh", "-c", R"(cd "$1" && ! test -e "./$2" && shift 2 && exec "$@")", "sh",
       UserSpool::of(commands_.settings().spoolDir, job.owner->uid).root, job.tag});
  runIfStillThere(job.backendId, job.tag, std::move(check), [](const BackendStatus&) {});
}

}  // namespace ferry
