#include "gateway/api/routes.h"

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <limits>

#include "gateway/api/body.h"
#include "gateway/api/job_fields.h"
#include "gateway/api/job_search.h"
#include "gateway/api/parameters.h"
#include "gateway/api/submission.h"
#include "gateway/documents/job_documents.h"
#include "gateway/documents/site_documents.h"
#include "gateway/reports/job_explanation.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "platform/text.h"
#include "schema/bounds.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/lsf_words.h"

namespace ferry::api {
namespace {

struct Asked {
  const ApiCall& call;
  const Ask& ask;
  JobRef job;  // If the route has one.

  [[nodiscard]] Reader reader() const {
    return call.user.empty() ? Reader::Anonymous : Reader::User;
  }
  [[nodiscard]] Token token() const { return requestTokenOf(call, call.path + '\n' + call.body); }
};

ApiReply ok(const Json& document) { return {.body = dumped(document)}; }

ApiReply listJobs(const Asked& asked) {
  const JobPage page = searchJobs(asked.ask, asked.call);
  const auto toJson = [&](const JobView& job) { return jobJson(job, asked.reader(), Units::Api); };
  return ok({{"jobs", listOf(page.jobs, toJson)},
             {"next", textOrNull(page.next ? toString(*page.next) : "")}});
}

ApiReply readJob(const Asked& asked) {
  const JobLookUp lookUp = [&](ListJobs query) {
    query.withCauses = true;
    return askFor<JobPage>(asked.ask, std::move(query)).jobs;
  };
  const std::vector<JobView> jobs = lookUp(queryToExplain({asked.job}));
  if (jobs.empty())
    throw Refusal(Status::NotFound, fmt::format("Job <{}> is not found", toString(asked.job)));
  return ok(explainedJobJson(jobs.front(), explainFound(jobs, lookUp, wallNow()), asked.reader(),
                             Units::Api));
}

// The gateway cannot tell why there is nothing to read, but the job's record can.
Refusal whyNoOutput(const Asked& asked, const Failure& failure, Part part) {
  if (failure.kind != FailureKind::Refused && failure.kind != FailureKind::NotStarted)
    return {failure, Status::Gone};
  const auto page = askFor<JobPage>(asked.ask, ListJobs{.jobs = {asked.job},
                                                        .reach = ListScope::History,
                                                        .withDetails = true,
                                                        .wholeArrays = true});
  if (page.jobs.empty() || !page.jobs.front().details) return {failure, Status::Gone};
  const JobView& job = page.jobs.front();
  if (job.array) return {Status::BadRequest, "The job is an array; name one of its elements"};
  if (failure.kind == FailureKind::NotStarted) return {failure, Status::Gone};
  const JobDetails& details = *job.details;
  const bool apart = part == Part::Error && !details.error.path.empty();
  const std::string& file = apart ? details.error.path : details.output.path;
  if (!job.placement || !job.placement->execution.start)
    return {Status::Gone, "The job ended before it started, so it has no output"};
  if (file.empty()) return {Status::Gone, "The job's output is no longer kept"};
  const AttemptKey& key = job.placement->key;
  return {Status::Gone, "The job has ended, and its output is in " +
                            resolveJobFile(file, key, wantedWorkDir(key, job.spec, details),
                                           details.home, hostInPaths(*job.placement))};
}

// A run may be over while its job is not, as when the job is being requeued.
bool endedWith(const Asked& asked, AttemptNumber attempt) {
  const auto page =
      askFor<JobPage>(asked.ask, ListJobs{.jobs = {asked.job}, .reach = ListScope::History});
  if (page.jobs.empty()) return true;
  const JobView& job = page.jobs.front();
  return job.result && job.placement && job.placement->key.attempt == attempt;
}

ApiReply readOutput(const Asked& asked) {
  const Parameters given(asked.call.query, {"stream", "offset", "follow"});
  const std::string stream = given.text("stream");
  if (!stream.empty() && stream != "stdout" && stream != "stderr")
    throw Refusal(Status::BadRequest, "stream: Expected stdout or stderr");
  const Peek peek{asked.job, stream == "stderr" ? Part::Error : Part::Output,
                  given.number("offset", 0, std::numeric_limits<std::int64_t>::max()).value_or(0)};
  ReplyBody reply = asked.ask(peek);
  if (const auto* failure = std::get_if<Failure>(&reply))
    throw whyNoOutput(asked, *failure, peek.part);
  auto& read = std::get<Peeked>(reply);
  OutputPosition position{read.attempt, peek.offset + read.bytes.size(), read.jobEnded};
  // Only an empty read shows that an ended job has no more.
  if (read.bytes.size() == bounds::kChunkBytes) {
    position.ended = false;
  } else if (read.jobEnded && !read.bytes.empty()) {
    const ReplyBody next = asked.ask(Peek{peek.job, peek.part, position.nextOffset});
    const auto* more = std::get_if<Peeked>(&next);
    position.ended = more != nullptr && more->jobEnded && more->bytes.empty();
  }
  position.ended = position.ended && endedWith(asked, read.attempt);
  return {.body = std::move(read.bytes), .position = position};
}

Status statusOf(ControlOutcome outcome) {
  if (outcome == ControlOutcome::NotFound) return Status::NotFound;
  return outcome == ControlOutcome::PermissionDenied ? Status::Forbidden : Status::Conflict;
}

ApiReply control(const Asked& asked, Action action, int signal = 0) {
  const ControlOutcome outcome =
      askFor<Controlled>(asked.ask, ControlJobs{asked.token(), {asked.job}, action, signal})
          .outcomes.at(0);
  if (outcome == ControlOutcome::Accepted) return ok({{"id", printable(toString(asked.job))}});
  throw Refusal(statusOf(outcome),
                fmt::format("Job <{}>: {}", toString(asked.job), refusalText(outcome)));
}

template <Action Wanted>
ApiReply controlPlainly(const Asked& asked) {
  const Body nothing(asked.call.body, {});
  return control(asked, Wanted);
}

ApiReply signalJob(const Asked& asked) {
  const Body body(asked.call.body, std::to_array<std::string_view>({"signal"}));
  if (!body.has("signal")) throw Refusal(Status::BadRequest, "signal: The field is missing");
  const int signal = syntax::parseSignal(body.textOrNumber("signal"));
  if (signal == SIGSTOP || signal == SIGCONT)
    return control(asked, signal == SIGSTOP ? Action::Stop : Action::Resume);
  return control(asked, signal == SIGKILL ? Action::Kill : Action::Signal, signal);
}

ApiReply requeueJob(const Asked& asked) {
  const Body body(asked.call.body, std::to_array<std::string_view>({"hold"}));
  return control(asked, body.flag("hold") == true ? Action::RequeueHeld : Action::Requeue);
}

ApiReply changeJob(const Asked& asked) {
  ModifyJob request = draftChange(asked.call.body);
  request.token = asked.token();
  request.job = asked.job;
  const auto modified = askFor<Modified>(asked.ask, std::move(request), Status::Unprocessable);
  return ok({{"id", printable(toString(asked.job))}, {"queue", printable(modified.queue)}});
}

ApiReply listClusters(const Asked& asked) {
  return ok(clustersJson(askFor<ClusterList>(asked.ask, Describe{Topic::Clusters}), wallNow(),
                         Units::Api));
}

ApiReply listQueues(const Asked& asked) {
  const auto list =
      askFor<QueueList>(asked.ask, Describe{.topic = Topic::Queues, .withoutShares = true});
  return ok({{"queues", listOf(list.queues, queueJson)}});
}

ApiReply listLimits(const Asked& asked) {
  const auto list = askFor<LimitList>(asked.ask, Describe{Topic::Limits});
  return ok({{"limits",
              listOf(list.rows, [](const LimitRow& row) { return limitJson(row, Units::Api); })}});
}

ApiReply describeCaller(const Asked& asked) {
  return ok({{"user", printable(asked.call.user)}, {"read_only", asked.call.readOnly}});
}

struct ApiRoute {
  std::string_view method;
  std::string_view pattern;  // `*` stands for a job's id.
  ApiReply (*serve)(const Asked&);
  bool anonymous = false;
  bool takesQuery = false;
};

constexpr auto kApiRoutes = std::to_array<ApiRoute>({
    {.method = "GET", .pattern = "jobs", .serve = listJobs, .anonymous = true, .takesQuery = true},
    {"POST", "jobs", [](const Asked& asked) { return submitJob(asked.call); }},
    {.method = "GET", .pattern = "jobs/*", .serve = readJob, .anonymous = true},
    {"PATCH", "jobs/*", changeJob},
    {.method = "GET", .pattern = "jobs/*/output", .serve = readOutput, .takesQuery = true},
    {"POST", "jobs/*/kill", controlPlainly<Action::Kill>},
    {"POST", "jobs/*/hold", controlPlainly<Action::Stop>},
    {"POST", "jobs/*/resume", controlPlainly<Action::Resume>},
    {"POST", "jobs/*/signal", signalJob},
    {"POST", "jobs/*/requeue", requeueJob},
    {"GET", "clusters", listClusters},
    {"GET", "queues", listQueues},
    {"GET", "limits", listLimits},
    {"GET", "me", describeCaller},
});

ApiReply route(const ApiCall& call, const Ask& ask) {
  constexpr std::string_view kJobs = "jobs/";
  std::string pattern = call.path;
  std::string id;
  if (pattern.starts_with(kJobs)) {
    id = pattern.substr(kJobs.size(), pattern.find('/', kJobs.size()) - kJobs.size());
    pattern.replace(kJobs.size(), id.size(), "*");
  }
  std::vector<std::string> methods;
  for (const ApiRoute& known : kApiRoutes) {
    if (known.pattern != pattern) continue;
    methods.emplace_back(known.method);
    if (known.method != call.method) continue;
    if (call.user.empty() && !known.anonymous)
      throw Refusal(Status::Unauthorized, "This needs a token; `ferry token create` makes one");
    if (!known.takesQuery) Parameters(call.query, {});
    return known.serve({call, ask, pattern.starts_with(kJobs) ? jobNamed(id) : JobRef()});
  }
  if (methods.empty())
    throw Refusal(Status::NotFound, "There is no such route as " + syntax::excerpt(call.path));
  throw Refusal(Status::MethodNotAllowed, "This route takes " + syntax::join(methods, " and "));
}

}  // namespace

ApiReply serve(const ApiCall& call, const Ask& ask) try {
  return route(call, ask);
} catch (const Refusal& refusal) {
  return refusal.reply();
} catch (const syntax::Error& error) {
  return Refusal(Status::BadRequest, error.what()).reply();
} catch (const std::exception& error) {
  return Refusal(Status::InternalError, error.what()).reply();
}

}  // namespace ferry::api
