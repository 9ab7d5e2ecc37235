#include "gateway/client/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <system_error>
#include <thread>

#include "gateway/client/job_survey.h"
#include "gateway/syntax/words.h"
#include "platform/files/folder_mark.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/access_tokens.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

// If retries are limited, a reply that takes longer than this counts as a failed try.
constexpr Seconds kReplyPatience{30};

constexpr const char* kWrongReply =
    "The gateway's reply does not fit the request; run ferry doctor";

bool meansAway(const std::error_code& error) {
  return error == std::errc::no_such_file_or_directory || error == std::errc::connection_refused ||
         error == std::errc::connection_reset || error == std::errc::broken_pipe ||
         error == std::errc::resource_unavailable_try_again;
}

bool isWait(const RequestBody& body) {
  return std::holds_alternative<AwaitJob>(body) || std::holds_alternative<AwaitCondition>(body);
}

bool isTemporary(const Failure& failure) {
  return failure.kind == FailureKind::Busy || failure.kind == FailureKind::PendingLimit;
}

std::optional<std::uint64_t> retriesFrom(const ClientConfig& config) {
  const std::string text = config.setting("LSB_NTRIES");
  if (text.empty()) return std::nullopt;
  const auto retries =
      syntax::parseNumber(syntax::trim(text), std::numeric_limits<std::uint64_t>::max());
  if (!retries) {
    throw syntax::Error(fmt::format("LSB_NTRIES={}: Not a whole number", syntax::excerpt(text)));
  }
  return retries;
}

std::string encodeRequest(std::uint32_t version, RequestBody body) {
  std::string request = encode(Request{version, std::move(body)});
  if (request.size() > bounds::kClientFrameBytes) {
    throw RequestFailed(
        {FailureKind::Refused,
         fmt::format("The request is past the bound of {} bytes", bounds::kClientFrameBytes)});
  }
  // It would be stored as it is, and reach a job, a listing or the log.
  if (containsAccessToken(request)) {
    throw RequestFailed({FailureKind::Refused,
                         "The request holds one of Ferry's tokens, which must stay with its owner; "
                         "a job needs none to reach its own gateway"});
  }
  return request;
}

// Visits the jobs and those similar to them, in order. The page is consumed.
void forEachOf(JobPage& page, const std::function<void(const JobView&)>& visit) {
  std::size_t visited = 0;
  const auto visitBefore = [&](const std::optional<JobRef>& next) {
    while (visited < page.jobs.size() && (!next || page.jobs[visited].ref < *next))
      visit(page.jobs[visited++]);
  };
  for (SimilarJob& similar : page.similarJobs) {
    visitBefore(JobRef{"", similar.id, similar.index});
    if (similar.model >= visited) throw DecodeError(kWrongReply);
    JobView& job = page.jobs[similar.model];
    job.ref.id = job.lastAttempt.id = similar.id;
    job.ref.index = job.lastAttempt.index = similar.index;
    job.spec.name = std::move(similar.name);
    job.spec.submitted = similar.submitted;
    visit(job);
  }
  visitBefore(std::nullopt);
}

Overview withOwnCluster(Overview overview) {
  if (overview.federation.clusters.empty()) throw DecodeError(kWrongReply);
  return overview;
}

std::vector<JobRef> takeBatch(std::span<const JobRef>& jobs,
                              std::size_t most = bounds::kJobsPerRequest) {
  const std::span<const JobRef> batch = jobs.first(std::min(jobs.size(), most));
  jobs = jobs.subspan(batch.size());
  return {batch.begin(), batch.end()};
}

}  // namespace

std::string unsharedText(std::string_view folder) {
  return fmt::format(
      "Warning: the gateway's host does not share {} with this host, so the job's output will not "
      "appear here. Use a shared folder.",
      folder);
}

Client::Options Client::optionsFrom(const ClientConfig& config) {
  return {.stateDir = config.stateDir, .retries = retriesFrom(config), .server = config.server};
}

// Compute nodes may share the gateway's folder, where its socket then leads nowhere.
void Client::connect() {
  try {
    if (!options_.stateDir.empty() || !options_.server) {
      connection_ = std::make_unique<Connection>(options_.stateDir);
      return;
    }
  } catch (const std::system_error&) {
    if (!options_.server) throw;
  }
  connection_ = std::make_unique<Connection>(*options_.server);
}

std::optional<ReplyBody> Client::askOnce(const std::string& request, Seconds patience,
                                         Progress& progress) {
  RelayStatus status{RelayStatus::Kind::Away};
  try {
    if (!connection_) connect();
    if (options_.retries) connection_->setPatience(patience);
    status = connection_->send(request);
    if (status.kind == RelayStatus::Kind::Go) {
      progress.sent = true;
      if (const auto reply = connection_->receive()) return decode<Reply>(*reply).body;
    }
  } catch (const std::system_error& error) {
    if (!meansAway(error.code())) throw;
  }
  connection_.reset();
  progress.absence = status.problem;
  if (status.kind != RelayStatus::Kind::Refused) return std::nullopt;
  if (progress.sent) throw GatewayAway(status.problem, true);
  throw RequestFailed({FailureKind::PermissionDenied, status.problem});
}

std::string Client::absenceText(const Progress& progress) const {
  if (!progress.absence.empty()) return progress.absence;
  return "The gateway (ferryd) is not responding at " +
         (options_.server ? options_.server->address : options_.stateDir + "/" + kSocketName);
}

ReplyBody Client::askUntilAnswered(RequestBody body) {
  const bool awaits = isWait(body);
  const std::string request = encodeRequest(options_.protocolVersion, std::move(body));
  Progress progress;
  bool inDoubt = false;  // A try was sent and got no reply.
  for (std::uint64_t retries = 0;;) {
    const bool reused = static_cast<bool>(connection_);
    const SteadyTime began = steadyNow();
    std::optional<ReplyBody> reply =
        askOnce(request, awaits ? Seconds() : kReplyPatience, progress);
    inDoubt |= !reply && progress.sent;
    // The gateway may have restarted, or dropped the idle connection, long ago.
    if (!reply && reused) continue;
    if (reply && !std::holds_alternative<Failure>(*reply)) return std::move(*reply);
    const Failure failure =
        reply ? std::get<Failure>(*reply) : Failure{FailureKind::Busy, absenceText(progress)};
    // If the gateway held this wait for a while, it was up, so the count of retries starts again.
    if (awaits && steadyNow() - began > options_.retryInterval) retries = 0;
    if (!isTemporary(failure) || retries++ == options_.retries) {
      if (reply && (failure.kind != FailureKind::Busy || !inDoubt)) throw RequestFailed(failure);
      throw GatewayAway(failure.message, progress.sent);
    }
    if (options_.waiting) options_.waiting(failure);
    std::this_thread::sleep_for(std::max<Millis>(failure.retryAfter, options_.retryInterval));
  }
}

void Client::rejectReply() { throw DecodeError(kWrongReply); }

// The commands are linked without the name service, so the gateway corrects a wrong $HOME.
template <class Answer>
Answer Client::askWithSurvey(const std::function<RequestBody(const std::string& home)>& request) {
  if (!home_) home_ = likelyHome();
  ReplyBody reply = askUntilAnswered(request(*home_));
  if (const auto* wanted = std::get_if<WrongHome>(&reply)) {
    home_ = wanted->home;
    reply = askUntilAnswered(request(*home_));
  }
  if (!std::holds_alternative<Answer>(reply)) throw DecodeError(kWrongReply);
  return std::get<Answer>(std::move(reply));
}

Submitted Client::submit(Submit request) {
  if (request.token == Token{}) request.token = randomToken();
  auto submitted = askWithSurvey<Submitted>([&](const std::string& home) {
    JobSurvey(credentials_.in(request.environment), home).fill(request.details);
    return request;
  });
  checkFolders(request.details);
  return submitted;
}

std::vector<Submitted> Client::submitMany(SubmitMany& batch) try {
  for (Submit& job : batch.jobs) {
    if (job.token == Token{}) job.token = randomToken();
  }
  std::vector<Submitted> taken = askWithSurvey<SubmittedMany>([&](const std::string& home) {
                                   JobSurvey survey(credentials_.in(batch.environment), home);
                                   for (Submit& job : batch.jobs) survey.fill(job.details);
                                   return batch;
                                 }).jobs;
  if (taken.size() > batch.jobs.size()) throw DecodeError(kWrongReply);
  for (std::size_t i = 0; i < taken.size(); ++i) checkFolders(batch.jobs[i].details);
  return taken;
} catch (const RequestFailed& refusal) {
  if (refusal.kind() == FailureKind::Busy) throw;
  return {};
}

// The job has already been submitted, so this check is not retried and never throws.
void Client::checkFolders(const JobDetails& details) try {
  if (!options_.unshared || !connection_ || !connection_->isRemote()) return;
  for (const std::string& folder : outputFolders(details)) {
    if (!checkedFolders_.insert(folder).second) continue;
    const std::optional<std::string> mark = markOf(folder);
    if (!mark) continue;
    Progress progress;
    const auto reply = askOnce(toFrame(FolderQuestion{*mark, folder}), kReplyPatience, progress);
    const auto* shared = reply ? std::get_if<ConditionSettled>(&*reply) : nullptr;
    if (shared != nullptr && !shared->holds) options_.unshared(folder);
  }
} catch (const std::runtime_error&) {
  connection_.reset();
}

void Client::forEachJob(ListJobs request, const std::function<void(const JobView&)>& visit) {
  const std::vector<JobRef> named = std::move(request.jobs);
  std::span<const JobRef> rest = named;
  request.withSimilarJobs = request.withCauses = true;
  for (bool more = true; more;) {
    request.jobs = takeBatch(rest);
    auto page = ask<JobPage>(request);
    forEachOf(page, [&](const JobView& job) {
      if (!job.array || request.wholeArrays) return visit(job);
      ListJobs elements = request;
      elements.jobs.clear();
      elements.after = elements.elementsOf = job.ref;
      forEachJob(std::move(elements), visit);
    });
    request.after = page.next.value_or(JobRef());
    more = named.empty() ? page.next.has_value() : !rest.empty();
  }
}

std::vector<JobView> Client::jobs(ListJobs request) {
  std::vector<JobView> found;
  forEachJob(std::move(request), [&](const JobView& job) { found.push_back(job); });
  return found;
}

std::vector<ControlOutcome> Client::control(std::span<const JobRef> jobs, Action action,
                                            std::int32_t signal) {
  // Other users wait while a request is served, so a list that needs several is sent in small ones.
  constexpr std::size_t kSmallRequest = 100;
  const std::size_t most = jobs.size() > bounds::kJobsPerRequest ? kSmallRequest : jobs.size();
  std::vector<ControlOutcome> outcomes;
  while (!jobs.empty()) {
    const ControlJobs request{randomToken(), takeBatch(jobs, most), action, signal};
    const auto batch = ask<Controlled>(request).outcomes;
    if (batch.size() != request.jobs.size()) throw DecodeError(kWrongReply);
    outcomes.insert(outcomes.end(), batch.begin(), batch.end());
  }
  return outcomes;
}

JobView Client::await(const AwaitJob& request) {
  auto page = ask<JobPage>(request);
  if (page.jobs.empty()) throw RequestFailed({FailureKind::NotFound, "No matching job found"});
  return std::move(page.jobs.front());
}

bool Client::awaitCondition(std::string condition) {
  return ask<ConditionSettled>(AwaitCondition{std::move(condition)}).holds;
}

std::vector<ControlOutcome> Client::controlQueues(const ControlQueues& request) {
  auto outcomes = ask<Controlled>(request).outcomes;
  if (outcomes.size() != request.queues.size()) throw DecodeError(kWrongReply);
  return outcomes;
}

Peeked Client::peek(const Peek& request) { return ask<Peeked>(request); }

ClusterList Client::clusters() {
  auto list = describe<ClusterList>(Topic::Clusters);
  if (list.clusters.empty()) throw DecodeError(kWrongReply);
  return list;
}

Reservation Client::reserve(Reserve request) {
  auto list = change<ReservationList>(std::move(request));
  if (list.reservations.size() != 1) throw DecodeError(kWrongReply);
  return std::move(list.reservations.front());
}

Overview Client::overview() { return withOwnCluster(describe<Overview>(Topic::Overview)); }

Overview Client::drain(Drain request) { return withOwnCluster(ask<Overview>(std::move(request))); }

}  // namespace ferry
