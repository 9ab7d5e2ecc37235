#include "cluster_adapter/lsf/lsf.h"

#include <fmt/core.h>

#include "cluster_adapter/adapters.h"
#include "cluster_adapter/lsf/reservation_words.h"
#include "cluster_adapter/lsf/submission.h"
#include "cluster_adapter/queueing/backend_variables.h"
#include "cluster_adapter/queueing/host_classes.h"
#include "cluster_adapter/queueing/queueing_adapter.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/logic/job_paths.h"

namespace ferry {

std::unique_ptr<Adapter> lsf::makeAdapter(AdapterParts parts) {
  return std::make_unique<QueueingAdapter>(parts.loop, std::make_unique<Lsf>(parts.loop),
                                           std::move(parts.listener));
}

void Lsf::configure(const DriverSettings& settings) {
  settings_ = settings;
  commands_.configure(settings);
  installation_ = lsf::findInstallation(settings);
  dialect_ = lsf::dialectOf(settings.abilities);
  isIbms_ = true;
}

void Lsf::run(std::vector<std::string> words, CommandPool::Done done, const Account& account,
              std::string input) {
  if (!installation_.problem.empty()) {
    return loop_.post([done = std::move(done),
                       outcome = CommandOutcome{.program = words.front(),
                                                .err = installation_.problem}] { done(outcome); });
  }
  words.front().insert(0, installation_.binDir + '/');
  CommandCall call{account, std::move(words), installation_.environment};
  if (!account.name.empty()) {
    call.environment.insert(call.environment.end(), {"HOME=" + account.home, "USER=" + account.name,
                                                     "LOGNAME=" + account.name});
  }
  copyGivenVariables(call.environment);
  commands_.run(std::move(call), std::move(input), std::move(done));
}

void Lsf::submit(const BackendJob& job, Done done) {
  std::vector<std::string> words;
  std::string refusal = installation_.problem;
  std::optional<lsf::Units> units;
  if (installation_.unit) units = installation_.unit->units(isIbms_);
  try {
    if (refusal.empty())
      words = lsf::bsubOptions(*job.demand, attemptName(job.key), dialect_, units);
  } catch (const std::runtime_error& error) {
    refusal = error.what();
  }
  if (!refusal.empty()) {
    return loop_.post([done = std::move(done), refusal] {
      done({.state = BackendState::Absent, .reason = refusal});
    });
  }
  words.insert(words.begin(), "bsub");
  run(
      std::move(words),
      [done = std::move(done)](const CommandOutcome& outcome) { done(lsf::submissionOf(outcome)); },
      job.account, lsf::bsubScript(settings_, job.folder));
}

// LSF reuses ids, so the job's name must match too.
void Lsf::cancel(const BackendJob& job, Done done) {
  run(
      {"bkill", "-J", attemptName(job.key), job.backendId},
      [done = std::move(done)](const CommandOutcome& outcome) {
        const bool gone =
            mentions(outcome.err, {"already finished", "No matching job", "No unfinished job"});
        done({.problem = outcome.succeeded() || gone ? "" : outcome.complaint()});
      },
      job.account);
}

void Lsf::extend(const BackendJob& job, Done done) {
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(job.runLimit).count();
  run({"bmod", "-W", std::to_string(minutes), job.backendId}, reportProblemTo(std::move(done)));
}

void Lsf::book(const Booking& booking, Adapter::Booked done) {
  run({"brsvs", "-w"}, [this, booking, done = std::move(done)](const CommandOutcome& shown) {
    if (!shown.succeeded() && !mentions(shown.out + shown.err, {"No reservation"}))
      return done(problemOf(shown));
    const bool exists = mentions(
        shown.out, {fmt::format("\n{} ", booking.name), fmt::format("\n{}(", booking.name)});
    if (booking.cancels && !exists) return done("");
    run(booking.cancels ? std::vector<std::string>{"brsvdel", booking.name}
                        : lsf::reservationWords(booking, exists, wallNow()),
        [done](const CommandOutcome& outcome) { done(outcome.problem()); });
  });
}

void Lsf::poll(KnownJobs known, Polled done) {
  known_ = std::move(known);
  std::erase_if(renamed_, [&](const auto& entry) { return !known_.contains(entry.first.first); });
  // LSF's file system may have been mounted since the last search for it.
  if (!installation_.problem.empty()) installation_ = lsf::findInstallation(settings_);
  listJobs(true, std::move(done));
}

void Lsf::listJobs(bool mayRepeat, Polled done) {
  run({"bjobs", "-u", "all", "-a", "-o", lsf::jobFields(dialect_), "-json"},
      [this, mayRepeat, done = std::move(done)](const CommandOutcome& listed) {
        if (auto rows = lsf::rowsOf(listed, known_)) return restoreTags(std::move(*rows), done);
        if (lsf::saysNoJobs(listed)) return readHosts({}, done);
        if (!listed.exitCode) return done({.problem = problemOf(listed)});
        confirmNoJobs(listed, mayRepeat, done);
      });
}

// Only in the plain format does every LSF distinguish an empty list from a daemon that does not
// answer. If that list has rows, the jobs may be new since the first call, which is then repeated
// once.
void Lsf::confirmNoJobs(const CommandOutcome& listed, bool mayRepeat, Polled done) {
  run({"bjobs", "-u", "all", "-a", "-w"}, [this, problem = problemOf(listed), mayRepeat,
                                           done = std::move(done)](const CommandOutcome& plain) {
    if (lsf::saysNoJobs(plain)) return readHosts({}, done);
    if (plain.succeeded() && mayRepeat) return listJobs(false, done);
    done({.problem = plain.succeeded() ? problem : problemOf(plain)});
  });
}

// An esub or `bmod -J` may have changed a name, and an id alone proves nothing. So each such job is
// looked up once, as its user, who may always see its command.
void Lsf::restoreTags(std::vector<lsf::JobRow> rows, Polled done) {
  for (lsf::JobRow& row : rows) {
    const auto known = known_.find(row.id);
    if (known == known_.end() || known->second.tag == row.name) continue;
    const auto& [tag, account] = known->second;
    if (row.user != account.name && row.user != std::to_string(account.uid.value)) continue;
    const std::pair key(row.id, tag);
    if (const auto verdict = renamed_.find(key); verdict != renamed_.end()) {
      if (verdict->second) row.name = tag;
      continue;
    }
    const auto judge = [this, key, rows = std::move(rows), done](const CommandOutcome& shown) {
      const std::optional<bool> ours = lsf::runsAttempt(shown, key.first, key.second);
      if (!ours) return done({.problem = problemOf(shown)});
      renamed_[key] = *ours;
      restoreTags(rows, done);
    };
    return run({"bjobs", "-l", key.first}, judge, account);
  }
  readHosts(std::move(rows), std::move(done));
}

// Without -X, IBM's LSF prints one row for all the hosts of a group that has CONDENSE=Y.
void Lsf::readSlots(CommandPool::Done done) {
  if (!isIbms_) return run({"bhosts", "-w"}, std::move(done));
  run({"bhosts", "-w", "-X"}, [this, done = std::move(done)](const CommandOutcome& slots) {
    isIbms_ = slots.succeeded() || !mentions(slots.err, {"Usage"});
    if (isIbms_) return done(slots);
    readSlots(done);
  });
}

void Lsf::readHosts(std::vector<lsf::JobRow> rows, Polled done) {
  const auto found = std::make_shared<Poll>();
  found->jobs = states_.read(std::move(rows), steadyNow(), settings_.pollInterval);
  const auto fail = [this, found, done](const CommandOutcome& outcome) {
    found->capacity.problem = problemOf(outcome);
    done(std::move(*found));
  };
  const auto finish = [this, found, fail, done = std::move(done)](const CommandOutcome& slots) {
    auto classes = slots.succeeded() ? hosts_.classes(slots.out) : std::nullopt;
    if (!classes) return fail(slots);
    found->capacity = {.hosts = std::move(*classes),
                       .abilities = lsf::abilitiesOf(dialect_),
                       .problem = dialect_.problem};
    markProfiles(found->capacity, settings_.profiles);
    addSleepers(found->capacity, settings_.profiles);
    done(std::move(*found));
  };
  run({"lshosts", "-w"}, [this, fail, finish](const CommandOutcome& facts) {
    if (!facts.succeeded() || !hosts_.readFacts(facts.out)) return fail(facts);
    readGpus([this, finish] { readSlots(finish); });
  });
}

// LSF learns of GPUs later than of hosts, and jobs that need none should not wait for that.
void Lsf::readGpus(std::function<void()> then) {
  if (!dialect_.gpu) return then();
  run({"bhosts", "-gpu", "-w"}, [this, then = std::move(then)](const CommandOutcome& gpus) {
    if (gpus.succeeded()) hosts_.readGpus(gpus.out);
    then();
  });
}

std::string Lsf::problemOf(const CommandOutcome& outcome) const {
  if (!installation_.problem.empty()) return installation_.problem;
  if (outcome.succeeded()) {
    return fmt::format("{}: {}", outcome.program,
                       outcome.out.empty() ? "it printed nothing" : "its output is not understood");
  }
  if (installation_.unit) return outcome.complaint();
  return fmt::format("{}; {}", outcome.complaint(), lsf::kNameTheConfiguration);
}

}  // namespace ferry
