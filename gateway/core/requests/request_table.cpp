#include "gateway/core/requests/request_table.h"

#include <algorithm>
#include <array>

#include "gateway/core/requests/descriptions.h"
#include "gateway/core/requests/overview.h"
#include "gateway/core/requests/request_handler.h"

namespace ferry {
namespace {

template <class Request, class... Kinds>
constexpr std::size_t indexOf(std::variant<Kinds...>* /*variant*/) {
  constexpr std::array kIsIt{std::is_same_v<Request, Kinds>...};
  return static_cast<std::size_t>(std::ranges::find(kIsIt, true) - kIsIt.begin());
}

// `serve` takes the servers, the call and the request. It returns the answer, or nothing if the
// part that it calls answers for itself.
template <class Request, class Serve>
constexpr RequestKind row(Role role, std::string_view purpose, Timing timing, Serve /*serve*/) {
  const auto adapter = [](RequestServers& servers, const Call& call, RequestBody& body) {
    const auto invoke = [&] { return Serve{}(servers, call, std::get<Request>(body)); };
    if constexpr (std::is_void_v<decltype(invoke())>) {
      invoke();
    } else {
      servers.turn.answer(call.id, invoke());
    }
  };
  return {indexOf<Request>(static_cast<RequestBody*>(nullptr)), role, purpose, timing, adapter};
}

constexpr auto kSubmit = [](RequestServers& to, const Call& call, auto& request) {
  return to.intake.submit(call.caller, std::move(request));
};
constexpr auto kChangeJob = [](RequestServers& to, const Call& call, auto& request) {
  to.changer.take(call.id, call.caller.name, std::move(request));
};
constexpr auto kPassToDaemon = [](RequestServers& to, const Call& call, auto& request) {
  to.turn.daemonRequests.push_back({call.id, call.caller.name, std::move(request)});
};

using enum Role;
using enum Timing;

constexpr std::array kRequests{
    row<Submit>(User, "submit a job", AtOnce, kSubmit),
    row<SubmitMany>(User, "submit jobs", AtOnce, kSubmit),
    row<ControlJobs>(User, "control a job", AtOnce,
                     [](RequestServers& to, const Call& call, const ControlJobs& request) {
                       return to.commands.control(call.caller.name, request);
                     }),
    row<ModifyJob>(User, "change a job", AtOnce, kChangeJob),
    row<MoveJob>(User, "move a job", AtOnce, kChangeJob),
    row<AwaitCondition>(User, "wait for a condition", AtOnce,
                        [](RequestServers& to, const Call& call, const AwaitCondition& request) {
                          to.dependencies.await(call.id, call.caller.name, request.condition);
                        }),
    row<AwaitJob>(User, "wait for a job", AfterScheduling,
                  [](RequestServers& to, const Call& call, const AwaitJob& request) {
                    to.waiters.await(call.id, call.caller.name, request);
                  }),
    row<ListJobs>(User, "look something up", AfterScheduling,
                  [](RequestServers& to, const Call& call, ListJobs& request) {
                    to.lister.list(call.id, call.caller.name, std::move(request));
                  }),
    row<Peek>(User, "read a job's output", AfterScheduling,
              [](RequestServers& to, const Call& call, const Peek& request) {
                to.streams.peek(call.id, call.caller.name, request);
              }),
    row<SendInput>(User, "type into a job", AfterScheduling,
                   [](RequestServers& to, const Call& call, const SendInput& request) {
                     to.streams.feed(call.id, call.caller.name, request);
                   }),
    row<Describe>(User, "look something up", AfterScheduling,
                  [](RequestServers& to, const Call& call, const Describe& request) -> ReplyBody {
                    if (request.topic == Topic::JobGroups)
                      return to.jobGroups.list(request.names.empty() ? "" : request.names.front());
                    if (request.topic != Topic::Overview) {
                      return describe(to.context, to.tables, to.edits, to.router, call.caller.name,
                                      request);
                    }
                    Overview overview = overviewOf(to.context, to.tables, to.router, to.jobs);
                    overview.largestJobs = to.lister.largestJobs(call.caller.name);
                    return overview;
                  }),
    row<FindSubmission>(User, "look something up", AtOnce,
                        [](RequestServers& to, const Call& call, const FindSubmission& request) {
                          return to.intake.find(call.caller, request);
                        }),
    row<CreateToken>(User, "make a token", AtOnce,
                     [](RequestServers& to, const Call& call, const CreateToken& request) {
                       return to.tokens.create(call.caller, request);
                     }),
    row<ListTokens>(User, "list tokens", AtOnce,
                    [](RequestServers& to, const Call& call, const ListTokens& request) {
                      return to.tokens.list(call.caller.name, request);
                    }),
    row<RevokeTokens>(User, "revoke a token", AtOnce,
                      [](RequestServers& to, const Call& call, const RevokeTokens& request) {
                        return to.tokens.revoke(call.caller.name, request);
                      }),
    row<LocateDataset>(User, "look something up", AfterScheduling,
                       [](RequestServers& to, const Call& call, const LocateDataset& request) {
                         return locateDataset(to.context, to.tables, to.router, call.caller.name,
                                              request);
                       }),
    row<ChangeJobGroup>(User, "change a job group", AtOnce,
                        [](RequestServers& to, const Call& call, const ChangeJobGroup& request) {
                          return to.jobGroups.change(call.caller.name, request);
                        }),
    row<ControlQueues>(Admin, "control a queue", AtOnce,
                       [](RequestServers& to, const Call& call, const ControlQueues& request) {
                         return to.queues.control(call.caller.name, request);
                       }),
    row<Drain>(Admin, "drain or resume", AtOnce,
               [](RequestServers& to, const Call& call, const Drain& request) {
                 if (auto refusal = to.queues.drain(call.caller.name, request))
                   return to.turn.answer(call.id, std::move(*refusal));
                 to.handler.defer(call, Describe{Topic::Overview});
               }),
    row<Abandon>(Admin, "abandon a peer", AtOnce,
                 [](RequestServers& to, const Call& call, const Abandon& request) {
                   return to.commands.abandon(call.caller.name, request.peer);
                 }),
    row<Reserve>(Admin, "change a reservation", AtOnce,
                 [](RequestServers& to, const Call& call, const Reserve& request) {
                   to.reservations.take(call.id, call.caller.name, request);
                 }),
    row<Reconfigure>(Admin, "reconfigure", AtOnce, kPassToDaemon),
    row<EditConfig>(Admin, "change the configuration", AtOnce, kPassToDaemon),
    // Not for ADMINS, since the copy holds everyone's environments and is written as the gateway's
    // user.
    row<Backup>(GatewayUser, "back the store up", AtOnce, kPassToDaemon),
};
static_assert(kRequests.size() == std::variant_size_v<RequestBody>, "each request needs one row");

std::string_view purposeOfAction(Action action) {
  switch (action) {
    case Action::Kill:
      return "kill a job";
    case Action::Stop:
      return "stop a job";
    case Action::Resume:
      return "resume a job";
    case Action::Remove:
      return "give up on a job";
    case Action::Requeue:
    case Action::RequeueHeld:
      return "requeue a job";
    default:
      return "signal a job";
  }
}

}  // namespace

const RequestKind& kindOf(const RequestBody& request) {
  return *std::ranges::find(kRequests, request.index(), &RequestKind::index);
}

Role roleFor(const RequestBody& request) {
  const auto* question = std::get_if<Describe>(&request);
  return question != nullptr && question->topic == Topic::Edits ? Role::Admin
                                                                : kindOf(request).role;
}

std::string_view purposeOf(const RequestBody& request) {
  const auto* control = std::get_if<ControlJobs>(&request);
  return control == nullptr ? kindOf(request).purpose : purposeOfAction(control->action);
}

}  // namespace ferry
