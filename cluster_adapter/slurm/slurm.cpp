#include "cluster_adapter/slurm/slurm.h"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "cluster_adapter/adapters.h"
#include "cluster_adapter/queueing/backend_variables.h"
#include "cluster_adapter/queueing/host_classes.h"
#include "cluster_adapter/queueing/queueing_adapter.h"
#include "cluster_adapter/queueing/scheduler_call.h"
#include "cluster_adapter/slurm/replies.h"
#include "cluster_adapter/slurm/reservation_words.h"
#include "cluster_adapter/slurm/sbatch_options.h"
#include "cluster_adapter/spool_layout.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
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
  settings_ = settings;
  settings_.spoolDir = std::filesystem::absolute(settings.spoolDir);
  commands_.configure(settings);
  federatedAs_.reset();
}

CommandCall Slurm::call(std::vector<std::string> words, const Account& account) const {
  return schedulerCall(settings_, std::move(words), account, {"SLURM_CONF", "SLURM_CONF_SERVER"});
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
    const auto found = times_.find(name);
    if (found == times_.end()) continue;
    const auto [longest, hasShorterDefault] = found->second;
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
  std::vector<std::string> words = slurm::sbatchOptions(*job.demand, attemptName(job.key));
  words.insert(words.begin(), "sbatch");
  // The working folder identifies the attempt, since unlike the job's name it cannot be changed
  // once the job has started.
  words.push_back("--chdir=" + UserSpool::of(settings_.spoolDir, job.account.uid).attempt(job.key));
  if (times.hasShorterDefault) words.push_back("--time=" + timeLimitText(times.longest));
  if (const std::string cluster = federatedAs_.value_or(""); !cluster.empty())
    words.push_back("--clusters=" + cluster);
  CommandCall sbatch = call(std::move(words), job.account);
  copyGivenVariables(sbatch.environment);
  sbatch.environment.push_back(
      fmt::format("{}={}", kBackendRunLimitVariable, times.longest.count()));
  const auto answered = [this, job, times, done = std::move(done)](const CommandOutcome& outcome) {
    const BackendStatus status = slurm::submissionOf(outcome);
    if (times.hasShorterDefault && !status.backendId.empty())
      openEnded_[status.backendId] = {attemptName(job.key), job.account, times.longest};
    if (!times.hasShorterDefault || !slurm::blamesMaxWall(status.reason)) return done(status);
    findMaxWall(job.account, times.longest, [this, job, status, done](std::optional<Seconds> wall) {
      if (!wall) return done(status);
      send(job, {*wall, true}, done);
    });
  };
  commands_.run(std::move(sbatch), runnerScript(settings_, job.folder), answered,
                slurm::retryingWords());
}

// Only Slurm knows which QOS and association count for a job, so each MaxWall that might is tried,
// from the longest down.
void Slurm::findMaxWall(const Account& account, Seconds limit,
                        std::function<void(std::optional<Seconds>)> found) {
  commands_.run(
      call({"scontrol", "show", "assoc_mgr", "flags=assoc,qos", "users=" + account.name}, account),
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
    commands_.run(call({"scontrol", "update", "JobId=" + id, "TimeLimit=" + timeLimitText(*wall)},
                       job.account),
                  "", [this, id, job, wall](const CommandOutcome& outcome) {
                    openEnded_[id] = {job.tag, job.account,
                                      outcome.succeeded() ? *wall : job.asked};
                  });
  });
}

void Slurm::poll(KnownJobs /*known*/, std::function<void(Poll)> done) {
  if (federatedAs_) return listJobs(std::move(done));
  commands_.run(call({"scontrol", "show", "federation"}), "",
                [this, done = std::move(done)](const CommandOutcome& outcome) {
                  if (!outcome.succeeded()) return done({.problem = outcome.complaint()});
                  federatedAs_ = slurm::federatedName(outcome.out);
                  listJobs(done);
                });
}

// Job names can hold any byte, so the fields are set apart by a word that no user can know.
void Slurm::listJobs(std::function<void(Poll)> done) {
  const std::string mark = fmt::format("<{:016x}>", randomNumber());
  CommandCall squeue = call({"squeue", "--all", "--local", "--noheader", "--states=all"});
  squeue.environment.push_back("SQUEUE_FORMAT2=" + slurm::jobFormat(mark));
  squeue.environment.emplace_back("SLURM_TIME_FORMAT=%s");
  commands_.run(
      std::move(squeue), "", [this, mark, done = std::move(done)](const CommandOutcome& listed) {
        std::optional<slurm::Queue> queue =
            listed.succeeded() ? slurm::queueOf(listed.out, mark, settings_.spoolDir)
                               : std::nullopt;
        if (!queue) {
          return done({.problem = listed.succeeded() ? "squeue: its output is not understood"
                                                     : listed.complaint()});
        }
        names_ = std::move(queue->names);
        shortenOverlong(queue->jobs);
        commands_.run(
            call({"sinfo", "--all", "--local", "--Node", "--noheader",
                  "--Format=" + slurm::nodeFormat()}),
            "", [this, done, queue = std::move(*queue)](const CommandOutcome& nodes) mutable {
              Poll found{.jobs = std::move(queue.jobs),
                         .capacity = nodes.succeeded()
                                         ? slurm::capacityOf(nodes.out, queue.othersWaiting)
                                         : BackendCapacity{.problem = nodes.complaint()}};
              if (nodes.succeeded()) times_ = slurm::partitionTimesOf(nodes.out);
              markProfiles(found.capacity, settings_.profiles);
              done(std::move(found));
            });
      });
}

// Slurm gives an id out again, so the name must match too.
std::string Slurm::nameOption(const std::string& id, const std::string& tag) const {
  const auto renamed = names_.find(id);
  return "--name=" + (renamed == names_.end() ? tag : renamed->second);
}

CommandCall Slurm::signal(const BackendJob& job, std::vector<std::string> how) const {
  how.insert(how.begin(), "scancel");
  how.insert(how.end(), {nameOption(job.backendId, attemptName(job.key)), job.backendId});
  return call(std::move(how), job.account);
}

void Slurm::cancel(const BackendJob& job, Done done) {
  commands_.run(signal(job, {}), "", reportProblemTo(std::move(done)));
}

// This runs as the gateway's own user, since Slurm lets only its operators raise a limit.
void Slurm::extend(const BackendJob& job, Done done) {
  commands_.run(call({"scontrol", "update", "JobId=" + job.backendId,
                      "TimeLimit=" + timeLimitText(job.runLimit)}),
                "", reportProblemTo(std::move(done)));
}

void Slurm::book(const Booking& booking, Adapter::Booked done) {
  commands_.run(
      call({"scontrol", "--oneliner", "show", "reservation"}), "",
      [this, booking, done = std::move(done)](const CommandOutcome& shown) {
        if (!shown.succeeded()) return done(shown.complaint());
        const bool exists = mentions(shown.out, {fmt::format("ReservationName={} ", booking.name)});
        if (booking.cancels && !exists) return done("");
        const auto answer = [done](const CommandOutcome& outcome) { done(outcome.problem()); };
        if (booking.cancels) {
          return commands_.run(call({"scontrol", "delete", "ReservationName=" + booking.name}), "",
                               answer);
        }
        const auto reserve = [this, booking, exists](slurm::CoreCount count) {
          return call(slurm::reservationWords(booking, exists, wallNow(), count));
        };
        commands_.run(reserve(slurm::CoreCount::EachNode), "",
                      [this, reserve, answer](const CommandOutcome& outcome) {
                        if (!mentions(outcome.err, {"array for CoreCnt"})) return answer(outcome);
                        commands_.run(reserve(slurm::CoreCount::Total), "", answer);
                      });
      });
}

void Slurm::wake(const BackendJob& job) {
  commands_.run(signal(job, {"--batch", "--signal=CONT", "--state=RUNNING"}), "",
                [](const CommandOutcome&) {});
}

// This runs as the job's user, since only they may look in their part of the spool.
void Slurm::sweep(const ListedJob& job) {
  CommandCall check =
      call({"scancel", nameOption(job.backendId, job.tag), job.backendId}, *job.owner);
  check.words.insert(check.words.begin(),
                     {"/bin/sh", "-c", R"(cd "$1" && ! test -e "./$2" && shift 2 && exec "$@")",
                      "sh", UserSpool::of(settings_.spoolDir, job.owner->uid).root, job.tag});
  commands_.run(std::move(check), "", [](const CommandOutcome&) {});
}

}  // namespace ferry
