#include "cluster_adapter/lsf/lsf.h"

#include <fmt/core.h>

#include "cluster_adapter/adapters.h"
#include "cluster_adapter/lsf/amounts.h"
#include "cluster_adapter/lsf/reservation_words.h"
#include "cluster_adapter/lsf/submission.h"
#include "cluster_adapter/queueing/host_classes.h"
#include "cluster_adapter/queueing/queueing_adapter.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"
#include "schema/logic/job_paths.h"

namespace ferry {

std::unique_ptr<Adapter> lsf::makeAdapter(AdapterParts parts) {
  return std::make_unique<QueueingAdapter>(parts.loop, std::make_unique<Lsf>(parts.loop),
                                           std::move(parts.listener));
}

void Lsf::configure(const DriverSettings& settings) {
  settings_ = settings;
  commands_.configure(settings);
  dialect_ = lsf::dialectOf(settings.abilities);
  knowsMaker_ = false;
}

// The units of sizes depend on who made this LSF, so no job is sent on a guess.
void Lsf::submit(const BackendJob& job, Done done) {
  if (knowsMaker_ || !commands_.installation().problem.empty()) return send(job, std::move(done));
  readSlots([this, job, done = std::move(done)](const CommandOutcome& slots) {
    if (knowsMaker_ || slots.succeeded()) return submit(job, done);
    done(refusedForNow(commands_.problemOf(slots)));
  });
}

void Lsf::send(const BackendJob& job, Done done) {
  const lsf::Installation& installation = commands_.installation();
  if (lastHosts_.empty() && installation.problem.empty() &&
      lsf::dependsOnHosts(job.demand->jobClass, dialect_)) {
    return loop_.post(
        [done = std::move(done)] { done(refusedForNow("its hosts are not known yet")); });
  }
  std::vector<std::string> words;
  std::string refusal = installation.problem;
  std::optional<lsf::Units> units;
  if (installation.unit) units = installation.unit->units(!dialect_.relative);
  try {
    if (refusal.empty())
      words = lsf::bsubOptions(*job.demand, attemptName(job.key), dialect_, units, lastHosts_);
  } catch (const std::runtime_error& error) {
    refusal = error.what();
  }
  if (!refusal.empty()) {
    return loop_.post([done = std::move(done), refusal] {
      done({.state = BackendState::Absent, .reason = refusal});
    });
  }
  words.insert(words.begin(), "bsub");
  commands_.runAs(
      job.account, std::move(words),
      [done = std::move(done)](const CommandOutcome& outcome) { done(lsf::submissionOf(outcome)); },
      lsf::bsubScript(settings_, job.folder));
}

// LSF reuses ids, so the job's name must match too.
void Lsf::cancel(const BackendJob& job, Done done) {
  commands_.runAs(job.account, {"bkill", "-J", attemptName(job.key), job.backendId},
                  [done = std::move(done)](const CommandOutcome& outcome) {
                    const bool gone = mentions(
                        outcome.err, {"already finished", "No matching job", "No unfinished job"});
                    done({.problem = outcome.succeeded() || gone ? "" : outcome.complaint()});
                  });
}

void Lsf::extend(const BackendJob& job, Done done) {
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(job.runLimit).count();
  commands_.run({"bmod", "-W", std::to_string(minutes), job.backendId},
                reportProblemTo(std::move(done)));
}

void Lsf::book(const Booking& booking, Adapter::Booked done) {
  const lsf::Installation& installation = commands_.installation();
  if (installation.problem.empty() && !installation.hasReservations)
    return done(booking.cancels ? "" : "this LSF has no reservations, since it has no brsvs");
  commands_.run(
      {"brsvs", "-w"}, [this, booking, done = std::move(done)](const CommandOutcome& shown) {
        if (!shown.succeeded() && !mentions(shown.out + shown.err, {"No reservation"}))
          return done(commands_.problemOf(shown));
        const bool exists = mentions(
            shown.out, {fmt::format("\n{} ", booking.name), fmt::format("\n{}(", booking.name)});
        if (booking.cancels && !exists) return done("");
        commands_.run(booking.cancels ? std::vector<std::string>{"brsvdel", booking.name}
                                      : lsf::reservationWords(booking, exists, wallNow()),
                      [done](const CommandOutcome& outcome) { done(outcome.problem()); });
      });
}

void Lsf::poll(KnownJobs known, Polled done) {
  commands_.seekIfMissing();
  lister_.list(std::move(known), dialect_,
               [this, done = std::move(done)](std::string problem, std::vector<lsf::JobRow> rows) {
                 if (!problem.empty()) return done({.problem = std::move(problem)});
                 readHosts(std::move(rows), done);
               });
}

// Without -X, IBM's LSF prints one row for all the hosts of a group that has CONDENSE=Y.
void Lsf::readSlots(CommandPool::Done done) {
  if (dialect_.relative) return commands_.run({"bhosts", "-w"}, std::move(done));
  commands_.run({"bhosts", "-w", "-X"},
                [this, done = std::move(done)](const CommandOutcome& slots) {
                  dialect_.relative = !slots.succeeded() && mentions(slots.err, {"Usage"});
                  knowsMaker_ |= dialect_.relative || slots.succeeded();
                  if (!dialect_.relative) return done(slots);
                  readSlots(done);
                });
}

void Lsf::readHosts(std::vector<lsf::JobRow> rows, Polled done) {
  const auto found = std::make_shared<Poll>();
  found->jobs = states_.read(std::move(rows), steadyNow(), settings_.pollInterval);
  const auto fail = [this, found, done](const CommandOutcome& outcome) {
    found->capacity.problem = commands_.problemOf(outcome);
    done(std::move(*found));
  };
  const auto finish = [this, found, fail, done = std::move(done)](const CommandOutcome& slots) {
    auto classes = slots.succeeded() ? hosts_.classes(slots.out) : std::nullopt;
    if (!classes) return fail(slots);
    std::size_t count = 0;
    for (const HostClass& alike : *classes) count += alike.hosts;
    if (count > bounds::kHosts) {
      found->capacity = {.problem = fmt::format("LSF has {} hosts, and Ferry takes at most {}",
                                                count, bounds::kHosts),
                         .tooLarge = true};
      return done(std::move(*found));
    }
    found->capacity = {.hosts = std::move(*classes),
                       .abilities = lsf::abilitiesOf(dialect_),
                       .problem = dialect_.problem};
    if (!commands_.installation().hasReservations)
      std::erase(found->capacity.abilities, ability::kReservation);
    markProfiles(found->capacity, settings_.profiles);
    addSleepers(found->capacity, settings_.profiles);
    lastHosts_ = found->capacity.hosts;
    done(std::move(*found));
  };
  commands_.run({"lshosts", "-w"}, [this, fail, finish](const CommandOutcome& facts) {
    if (!facts.succeeded() || !hosts_.readFacts(facts.out)) return fail(facts);
    readGpus([this, finish] { readSlots(finish); });
  });
}

// LSF learns of GPUs later than of hosts, and jobs that need none should not wait for that.
void Lsf::readGpus(std::function<void()> then) {
  if (!dialect_.gpu) return then();
  commands_.run({"bhosts", "-gpu", "-w"},
                [this, then = std::move(then)](const CommandOutcome& gpus) {
                  if (gpus.succeeded()) hosts_.readGpus(gpus.out);
                  then();
                });
}

}  // namespace ferry
