// Implements the public client library (include/ferry/client.h) with the code that the commands
// use.
#include <fmt/core.h>

#include <utility>

#include <array>
#include "gateway/client/client.h"
#include "gateway/client/errors.h"
#include "gateway/client/include/ferry/client.h"
#include "gateway/client/submit_request.h"
#include "gateway/client/submitting.h"
#include "gateway/syntax/dependency.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/logic/lsf_words.h"

namespace ferry::client {
namespace {

constexpr auto kPublicStates = std::to_array<std::pair<State, JobState>>({
    {State::Pending, JobState::Pending},
    {State::Held, JobState::Held},
    {State::Running, JobState::Running},
    {State::Suspended, JobState::Suspended},
    {State::SystemSuspended, JobState::SystemSuspended},
    {State::Done, JobState::Done},
    {State::Exited, JobState::Exited},
});

JobState toInner(State wanted) {
  for (const auto& [state, inner] : kPublicStates) {
    if (state == wanted) return inner;
  }
  return JobState::Unknown;
}

State toPublic(JobState wanted) {
  for (const auto& [state, inner] : kPublicStates) {
    if (inner == wanted) return state;
  }
  return State::Unknown;
}

ferry::Action toInner(Action action) {
  switch (action) {
    case Action::Kill:
      return ferry::Action::Kill;
    case Action::Stop:
      return ferry::Action::Stop;
    case Action::Resume:
      return ferry::Action::Resume;
    case Action::Requeue:
      return ferry::Action::Requeue;
  }
  return ferry::Action::Unset;
}

Outcome toPublic(ControlOutcome outcome) {
  switch (outcome) {
    case ControlOutcome::Accepted:
      return Outcome::Accepted;
    case ControlOutcome::NotFound:
      return Outcome::NotFound;
    case ControlOutcome::AlreadyFinished:
      return Outcome::AlreadyFinished;
    case ControlOutcome::PermissionDenied:
      return Outcome::PermissionDenied;
    default:
      return Outcome::NotApplicable;
  }
}

Job toPublic(const JobView& view) {
  Job job{.id = toString(view.ref),
          .name = view.spec.name,
          .user = view.spec.jobClass->user,
          .queue = view.spec.jobClass->queue,
          .state = toPublic(view.state),
          .submitted = view.spec.submitted};
  if (view.placement) {
    if (view.forwarded && view.ref.origin.empty()) job.forwardedTo = view.placement->cluster;
    if (const std::optional<RunStart>& start = view.placement->execution.start) {
      job.host = start->host;
      job.started = start->time;
    }
  }
  if (view.result) {
    job.ended = view.result->time;
    if (view.result->hasExitCode) job.exitCode = view.result->exitCode;
    job.endReason = endReasonText(*view.result);
  }
  return job;
}

Client::Options optionsFor(const ClientConfig& config, const Settings& settings) {
  Client::Options options = Client::optionsFrom(config);
  if (settings.retries) options.retries = settings.retries;
  if (!settings.notify) return options;
  options.waiting = [notify = settings.notify](const Failure& failure) { notify(failure.message); };
  options.unshared = [notify = settings.notify](const std::string& folder) {
    notify(unsharedText('<' + folder + '>'));
  };
  return options;
}

}  // namespace

std::string_view stateName(State state) { return ferry::stateName(toInner(state)); }

struct Gateway::Parts {
  explicit Parts(Settings given)
      : settings(std::move(given)),
        config(
            loadClientConfig(settings.envDir.empty() ? envDirFromEnvironment() : settings.envDir)),
        client(optionsFor(config, settings)) {}

  // A gateway that the caller has named need not be that of the enclosing job's cluster.
  syntax::JobScope scope() {
    if (config.cluster.empty()) config.cluster = client.clusters().clusters.front().name;
    return settings.envDir.empty() ? scopeOf(config) : syntax::JobScope{config.cluster};
  }

  JobRef resolve(const std::string& id) { return scope().resolve(id); }

  std::vector<JobRef> resolve(const std::vector<std::string>& ids) {
    std::vector<JobRef> jobs;
    for (const std::string& id : ids) jobs.push_back(resolve(id));
    return jobs;
  }

  std::vector<Job> list(ListJobs request) {
    std::vector<Job> jobs;
    client.forEachJob(std::move(request),
                      [&](const JobView& job) { jobs.push_back(toPublic(job)); });
    return jobs;
  }

  std::vector<Outcome> control(const std::vector<std::string>& ids, ferry::Action action,
                               int signal) {
    std::vector<Outcome> outcomes;
    for (const ControlOutcome outcome : client.control(resolve(ids), action, signal)) {
      outcomes.push_back(toPublic(outcome));
    }
    return outcomes;
  }

  Settings settings;
  ClientConfig config;
  Client client;
};

Gateway::Gateway(Settings settings)
    : parts_(guarded([&] { return std::make_unique<Parts>(std::move(settings)); })) {}

Gateway::Gateway(Gateway&& other) noexcept = default;
Gateway& Gateway::operator=(Gateway&& other) noexcept = default;
Gateway::~Gateway() = default;

std::string Gateway::submit(const Submission& submission) {
  const Receipt receipt = submitAll({submission}).front();
  if (receipt.error) throw Error(*receipt.error);
  return receipt.id;
}

std::vector<Receipt> Gateway::submitAll(const std::vector<Submission>& submissions) {
  return guarded([&] {
    return submitInBatches(parts_->client, parts_->config, parts_->settings, submissions);
  });
}

Job Gateway::job(const std::string& id) {
  std::vector<Job> found = guarded([&] {
    return parts_->list(
        {.jobs = {parts_->resolve(id)}, .reach = ListScope::History, .wholeArrays = true});
  });
  if (found.empty()) throw Error(Error::Kind::NotFound, fmt::format("Job <{}> is not found", id));
  return std::move(found.front());
}

std::vector<Job> Gateway::jobs(const Query& query) {
  const ListScope unnamed = query.withEnded ? ListScope::Recent : ListScope::Unfinished;
  return guarded([&] {
    return parts_->list({.jobs = parts_->resolve(query.ids),
                         .filter = {.users = query.users, .queue = query.queue, .name = query.name},
                         .reach = query.ids.empty() ? unnamed : ListScope::History});
  });
}

std::vector<Outcome> Gateway::control(const std::vector<std::string>& ids, Action action) {
  return guarded([&] { return parts_->control(ids, toInner(action), 0); });
}

std::vector<Outcome> Gateway::signal(const std::vector<std::string>& ids, int number) {
  return guarded([&] { return parts_->control(ids, ferry::Action::Signal, number); });
}

Job Gateway::awaitChange(const Job& seen) {
  return guarded([&] {
    return toPublic(
        parts_->client.await({.job = parts_->resolve(seen.id), .whileIn = toInner(seen.state)}));
  });
}

Job Gateway::awaitEnd(const std::string& id) {
  return guarded([&] { return toPublic(parts_->client.await({parts_->resolve(id)})); });
}

bool Gateway::awaitCondition(const std::string& condition) {
  return guarded([&] {
    return parts_->client.awaitCondition(syntax::qualifyDependency(condition, parts_->scope()));
  });
}

}  // namespace ferry::client
