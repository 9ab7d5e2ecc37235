// The HTTP API's readers of targets, headers and bodies, and its routes.
#include "gateway/api/job_fields.h"
#include "gateway/api/routes.h"
#include "gateway/documents/json.h"
#include "gateway/syntax/words.h"
#include "gateway/web/access.h"
#include "gateway/web/responses.h"
#include "tests/fuzz/targets.h"

namespace ferry::fuzz {
namespace {

template <class Read>
void mayBeRefused(Read read) try {
  read();
} catch (const api::Refusal&) {
  // These are the two ways for a request to fail.
} catch (const syntax::Error&) {
  // As above.
}

// A gateway with one array.
ReplyBody answerAsGateway(const RequestBody& request) {
  if (std::holds_alternative<ControlJobs>(request)) return Controlled{{ControlOutcome::Accepted}};
  if (!std::holds_alternative<ListJobs>(request)) return Failure{FailureKind::Refused, "No"};
  const JobView job{.ref = {.id = {1}},
                    .spec = {.jobClass = std::make_shared<JobClass>(), .name = "a", .named = true},
                    .state = JobState::Pending,
                    .array = ArrayStatus{.indexes = {{1, 9}}, .pending = 9}};
  return JobPage{.jobs = {job}};
}

}  // namespace

// A line with the method and the target, a line for each header, an empty line, and the body.
void httpApi(std::string_view input) {
  std::string_view line = syntax::takeUntil(input, '\n');
  web::HttpRequest request{.peer = {.isLoopback = true},
                           .method = std::string(syntax::takeUntil(line, ' '))};
  if (!web::readTarget(line, request)) return;
  while (!(line = syntax::takeUntil(input, '\n')).empty()) {
    const std::string name(syntax::takeUntil(line, ':'));
    request.headers[name] = line;
  }
  const web::Access access;
  mayBeRefused([&] { access.refuseOtherSites(request); });
  mayBeRefused([&] { require(!access.identify(request), "a caller has no token"); });
  mayBeRefused([&] { api::draftJob(input); });
  if (!request.path.starts_with(web::kApiPrefix)) return;

  ApiCall call = web::callOf(request);
  call.body = input;
  // A user's submission would run hooks and look for a real gateway.
  if (call.method != "POST" || call.path != "jobs") call.user = "ann";
  const ApiReply reply = api::serve(call, answerAsGateway);
  require(reply.status != 500, "a request makes a route fail");
  require(Json::accept(reply.body), "a reply is not JSON");
}

}  // namespace ferry::fuzz
