#include "cluster_adapter/slurm/slurm.h"

#include <fmt/core.h>

#include <filesystem>

#include "cluster_adapter/host_classes.h"
#include "cluster_adapter/slurm/replies.h"
#include "cluster_adapter/slurm/reservation_words.h"
#include "cluster_adapter/slurm/sbatch_options.h"
#include "cluster_adapter/spool_layout.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/job_paths.h"

namespace ferry {

void Slurm::configure(const SiteSettings& settings) {
  settings_ = settings;
  settings_.spoolDir = std::filesystem::absolute(settings.spoolDir);
  commands_.configure(settings);
  federatedAs_.reset();
}

// Nothing else of the gateway's environment is passed on: SQUEUE_STATES, for one, would hide jobs.
CommandCall Slurm::call(std::vector<std::string> words, const Account& account) const {
  if (!settings_.binDir.empty()) words.front().insert(0, settings_.binDir + '/');
  const std::string path = valueIn(settings_.environment, "PATH");
  CommandCall made{account, std::move(words), {"LC_ALL=C"}};
  // A job's blaunch finds srun on this PATH.
  made.environment.push_back(fmt::format("PATH={}{}{}", settings_.binDir,
                                         settings_.binDir.empty() ? "" : ":",
                                         path.empty() ? kDefaultPath : path));
  for (const char* name : {"LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER", "TZ"}) {
    if (const std::string value = valueIn(settings_.environment, name); !value.empty())
      made.environment.push_back(fmt::format("{}={}", name, value));
  }
  if (!account.name.empty())
    made.environment.insert(made.environment.end(),
                            {"HOME=" + account.home, "USER=" + account.name});
  return made;
}

void Slurm::submit(const BackendJob& job, Done done) {
  std::vector<std::string> words = slurm::sbatchOptions(*job.demand, attemptName(job.key));
  words.insert(words.begin(), "sbatch");
  // That marks the job as this gateway's.
  words.push_back("--chdir=" + settings_.spoolDir);
  if (const std::string cluster = federatedAs_.value_or(""); !cluster.empty())
    words.push_back("--clusters=" + cluster);
  commands_.run(call(std::move(words), job.account), runnerScript(settings_, job.folder),
                [done = std::move(done)](const CommandOutcome& outcome) {
                  done(slurm::submissionOf(outcome));
                });
}

void Slurm::poll(std::function<void(Poll)> done) {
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
        commands_.run(
            call({"sinfo", "--all", "--local", "--Node", "--noheader",
                  "--Format=" + slurm::nodeFormat()}),
            "", [this, done, queue = std::move(*queue)](const CommandOutcome& nodes) mutable {
              Poll found{.jobs = std::move(queue.jobs),
                         .capacity = nodes.succeeded()
                                         ? slurm::capacityOf(nodes.out, queue.othersWaiting)
                                         : BackendCapacity{.problem = nodes.complaint()}};
              markProfiles(found.capacity, settings_.profiles);
              done(std::move(found));
            });
      });
}

// Slurm gives an id out again, so the name must match too.
CommandCall Slurm::signal(const BackendJob& job, std::vector<std::string> how) const {
  how.insert(how.begin(), "scancel");
  how.insert(how.end(), {"--name=" + attemptName(job.key), job.backendId});
  return call(std::move(how), job.account);
}

void Slurm::cancel(const BackendJob& job, Done done) {
  commands_.run(signal(job, {}), "", [done = std::move(done)](const CommandOutcome& outcome) {
    done({.problem = outcome.problem()});
  });
}

// As the gateway's own user, since Slurm lets only its operators raise a limit.
void Slurm::extend(const BackendJob& job, Done done) {
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(job.runLimit).count();
  commands_.run(
      call({"scontrol", "update", "JobId=" + job.backendId, fmt::format("TimeLimit={}", minutes)}),
      "", [done = std::move(done)](const CommandOutcome& outcome) {
        done({.problem = outcome.problem()});
      });
}

void Slurm::book(const Booking& booking, Adapter::Booked done) {
  commands_.run(
      call({"scontrol", "--oneliner", "show", "reservation"}), "",
      [this, booking, done = std::move(done)](const CommandOutcome& shown) {
        if (!shown.succeeded()) return done(shown.complaint());
        const bool exists = mentions(shown.out, {fmt::format("ReservationName={} ", booking.name)});
        if (booking.cancels && !exists) return done("");
        commands_.run(booking.cancels
                          ? call({"scontrol", "delete", "ReservationName=" + booking.name})
                          : call(slurm::reservationWords(booking, exists, wallNow())),
                      "", [done](const CommandOutcome& outcome) { done(outcome.problem()); });
      });
}

void Slurm::wake(const BackendJob& job) {
  commands_.run(signal(job, {"--batch", "--signal=CONT", "--state=RUNNING"}), "",
                [](const CommandOutcome&) {});
}

// As the user, since only they may look in their part of the spool.
void Slurm::sweep(const ListedJob& job) {
  CommandCall check = call({"scancel", "--name=" + job.tag, job.backendId}, *job.owner);
  check.words.insert(check.words.begin(),
                     {"/bin/sh", "-c", R"(cd "$1" && ! test -e "./$2" && shift 2 && exec "$@")",
                      "sh", UserSpool::of(settings_.spoolDir, job.owner->uid).root, job.tag});
  commands_.run(std::move(check), "", [](const CommandOutcome&) {});
}

}  // namespace ferry
