// Sends requests to a gateway, and retries them while it is unreachable. It prints nothing.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "gateway/client/connection.h"
#include "gateway/config/loader.h"
#include "gateway/syntax/submit/credentials.h"
#include "platform/host.h"
#include "schema/client.h"

namespace ferry {

// The gateway refused the request.
class RequestFailed : public std::runtime_error {
 public:
  explicit RequestFailed(const Failure& failure)
      : std::runtime_error(failure.message), failure_(failure) {}

  [[nodiscard]] FailureKind kind() const { return failure_.kind; }
  [[nodiscard]] const Failure& failure() const { return failure_; }

 private:
  Failure failure_;
};

// The retries ran out with no answer.
class GatewayAway : public std::runtime_error {
 public:
  GatewayAway(const std::string& message, bool requestSent)
      : std::runtime_error(message), requestSent_(requestSent) {}

  // If so, the request may have taken effect.
  [[nodiscard]] bool requestSent() const { return requestSent_; }

 private:
  bool requestSent_;
};

// The warning about a folder of Options::unshared.
std::string unsharedText(std::string_view folder);

// Every call blocks, and throws RequestFailed, GatewayAway, or another std::runtime_error if the
// socket may not be used or the reply cannot be read. A request that is repeated keeps its token,
// so it takes effect once. For one thread at a time.
class Client {
 public:
  struct Options {
    std::string stateDir;                  // Empty on a host with no gateway.
    std::optional<std::uint64_t> retries;  // For each outage. If unset, there is no limit.
    Millis retryInterval = Seconds(1);
    // Called with the cause before each wait. An unreachable gateway is FailureKind::Busy.
    std::function<void(const Failure&)> waiting;
    // Used when the socket in `stateDir` does not answer.
    std::optional<ServerConfig> server;
    // Called once for each of a job's output folders that a gateway on another host does not share
    // with this host.
    std::function<void(const std::string& folder)> unshared;
    std::uint32_t protocolVersion = kClientProtocolVersion;
  };

  // Where the configuration says that the gateway is, and its LSB_NTRIES. Throws syntax::Error.
  static Options optionsFrom(const ClientConfig& config);

  explicit Client(Options options) : options_(std::move(options)) {}

  // Sends any request, whose answer must be of that type. The methods below add tokens, paging or
  // checks.
  template <class Answer>
  Answer ask(RequestBody body) {
    ReplyBody reply = askUntilAnswered(std::move(body));
    if (!std::holds_alternative<Answer>(reply)) rejectReply();
    return std::get<Answer>(std::move(reply));
  }

  // The same for any answer that is not a Failure.
  ReplyBody askUntilAnswered(RequestBody body);

  template <class Answer>
  Answer describe(Topic topic) {
    return ask<Answer>(Describe{topic});
  }

  // Gives the request a new token, so that it takes effect once however often it is retried.
  template <class Answer, class Body>
  Answer change(Body request) {
    request.token = randomToken();
    return ask<Answer>(std::move(request));
  }

  // A request that has no token is given one.
  Submitted submit(Submit request);
  // Gives each job a token, and returns those that were taken before the first that was not. To
  // learn why, submit() that one.
  std::vector<Submitted> submitMany(SubmitMany& batch);

  // Follows every page, and splits a long list of jobs over several requests. An array that is
  // named comes as its elements, unless the request is for `wholeArrays`.
  void forEachJob(ListJobs request, const std::function<void(const JobView&)>& visit);

  // The same jobs as a list.
  std::vector<JobView> jobs(ListJobs request);

  // One outcome for each job, in order, however many there are.
  std::vector<ControlOutcome> control(std::span<const JobRef> jobs, Action action,
                                      std::int32_t signal);

  JobView await(const AwaitJob& request);
  // Waits for a condition of `bsub -w`. Returns false once it can never hold.
  bool awaitCondition(std::string condition);
  std::vector<ControlOutcome> controlQueues(const ControlQueues& request);
  Peeked peek(const Peek& request);
  ClusterList clusters();  // Never empty.
  // Without the rows of fair share, which are as many as the users.
  QueueList queues() {
    return ask<QueueList>(Describe{.topic = Topic::Queues, .withoutShares = true});
  }
  HostList hosts() { return describe<HostList>(Topic::Hosts); }
  Reservation reserve(Reserve request);
  // In both, `federation.clusters` is never empty.
  Overview overview();
  Overview drain(Drain request);

 private:
  [[noreturn]] static void rejectReply();
  template <class Answer>
  Answer askWithSurvey(const std::function<RequestBody(const std::string& home)>& request);

  // What has become of one request so far.
  struct Progress {
    bool sent = false;    // It may have taken effect.
    std::string absence;  // Why the last try got no reply, if more is known than that.
  };
  // Nothing if the gateway is away.
  std::optional<ReplyBody> askOnce(const std::string& request, Seconds patience,
                                   Progress& progress);
  void connect();
  [[nodiscard]] std::string absenceText(const Progress& progress) const;
  void checkFolders(const JobDetails& details);

  Options options_;
  std::unique_ptr<Connection> connection_;
  std::set<std::string> checkedFolders_;
  std::optional<std::string> home_;
  syntax::CredentialFinder credentials_;
};

}  // namespace ferry
