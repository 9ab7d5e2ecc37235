#include "cluster_adapter/helper_pool.h"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

#include "cluster_adapter/process.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/run_bounds.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

constexpr std::size_t kHelpersPerLane = 4;
constexpr Millis kIdleTime = Seconds(60);
constexpr std::size_t kReplyBytes = bounds::kChunkBytes + 64 * bounds::kKiB;

void cut(std::string& text, std::size_t maxBytes) { text.resize(std::min(text.size(), maxBytes)); }

// What the spool says goes on to the store and to peers.
void bound(HelperReply& reply) {
  cut(reply.problem, bounds::kTextBytes);
  cut(reply.process, bounds::kNameBytes);
  cut(reply.bytes, bounds::kChunkBytes);
  cut(reply.survey.folder, bounds::kTextBytes);
  cut(reply.survey.home, bounds::kTextBytes);
  if (!reply.status) return;
  cut(reply.status->start.host, bounds::kNameBytes);
  cut(reply.status->start.workDir, bounds::kTextBytes);
  cut(reply.status->start.home, bounds::kTextBytes);
  boundHosts(reply.status->start);
  if (std::optional<RunResult>& result = reply.status->result) {
    cut(result->message, bounds::kTextBytes);
    result->exitCode = std::clamp(result->exitCode, 0, 255);
    boundReturnedFiles(*result);
  }
}

void killProcess(const Fd& process) {
  ::syscall(SYS_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0);
}

void reap(int process, int flags) {
  siginfo_t ignored{};
  ::waitid(P_PIDFD, static_cast<id_t>(process), &ignored, WEXITED | flags);
}

}  // namespace

HelperPool::HelperPool(EventLoop& loop, Settings settings, int inotify)
    : loop_(loop), settings_(std::move(settings)), inotify_(inotify) {}

// A busy helper may be stuck, or in a delivery that is best finished, so it is left to end itself.
HelperPool::~HelperPool() {
  for (const auto& [key, crew] : crews_) {
    for (const Helper& helper : crew.helpers) {
      if (helper.answer) continue;
      killProcess(helper.process);
      reap(helper.process.get(), 0);
    }
  }
  for (const auto& [fd, process] : dying_) {
    loop_.unwatch(fd);
    reap(fd, WNOHANG);
  }
}

void HelperPool::call(const Account& account, const HelperRequest& request, Answer answer) {
  const auto crew = crews_.try_emplace({account, laneOf(request)}).first;
  crew->second.waiting.push_back({encode(request), std::move(answer), steadyNow()});
  dispatch(crew);
}

HelperPool::Lane HelperPool::laneOf(const HelperRequest& request) {
  if (isOneOf<DeliverKept, Conclude, RemoveFolder>(request)) return Lane::Slow;
  if (isOneOf<ReadInput, ReadGathered, ReadLeftovers, StageFile, SurveyFolders>(request))
    return Lane::FileChunks;
  return isOneOf<ReturnFile, ReturnLeftovers>(request) ? Lane::WholeFiles : Lane::Quick;
}

void HelperPool::dispatch(Crews::iterator crew) {
  auto& [helpers, waiting] = crew->second;
  while (!waiting.empty()) {
    const auto idle = std::ranges::find_if(helpers, [](const Helper& one) { return !one.answer; });
    if (idle == helpers.end() && helpers.size() >= kHelpersPerLane) return;
    Call next = std::move(waiting.front());
    waiting.pop_front();
    try {
      Helper& helper = idle == helpers.end() ? hire(crew) : *idle;
      helper.channel->send(next.request);
      helper.answer = std::move(next.answer);
      setDeadline(crew, helper);
    } catch (const std::system_error& error) {
      fail(std::move(next.answer), Fate::Failed, error.what());
    }
  }
  if (helpers.empty()) crews_.erase(crew);
}

HelperPool::Helper& HelperPool::hire(Crews::iterator crew) {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  Fd ours(ends[0]);
  const Fd theirs(ends[1]);
  Fd process = openProcess(startRunnerProgram(settings_.program, std::string(kHelperArgument),
                                              {theirs.get(), inotify_}));
  if (!process) throwErrno(settings_.program);

  Helper& helper = crew->second.helpers.emplace_back(loop_);
  helper.process = std::move(process);
  helper.channel = std::make_unique<FrameChannel>(
      loop_, std::move(ours), kReplyBytes,
      FrameChannel::Handlers{
          .received = [this, crew,
                       &helper](std::string_view bytes) { receive(crew, helper, bytes); },
          .closed =
              [this, crew, &helper](const std::string&) {
                giveUp(crew, helper, Fate::Failed, "the user's helper process ended unexpectedly");
              }});
  helper.channel->send(
      encode(HelperSetup{crew->first.first, settings_.spoolDir, settings_.spoolFloorBytes}));
  return helper;
}

void HelperPool::setDeadline(Crews::iterator crew, Helper& helper) {
  const Millis limit = helper.answer ? settings_.patience : kIdleTime;
  helper.deadline.start(limit, [this, crew, &helper, limit] {
    const std::string problem = fmt::format("the file system did not answer for {:g} s",
                                            std::chrono::duration<double>(limit).count());
    // Those that waited all this time would otherwise each wait as long again.
    std::deque<Call>& waiting = crew->second.waiting;
    for (; !waiting.empty() && waiting.front().made + limit <= steadyNow(); waiting.pop_front()) {
      fail(std::move(waiting.front().answer), Fate::Failed, problem);
    }
    giveUp(crew, helper, Fate::Stalled, problem);
  });
}

void HelperPool::receive(Crews::iterator crew, Helper& helper, std::string_view message) {
  HelperReply reply;
  try {
    if (!helper.answer) throw DecodeError("nothing was asked");
    reply = decode<HelperReply>(message);
  } catch (const DecodeError& error) {
    giveUp(crew, helper, Fate::Failed, fmt::format("a helper's bad reply: {}", error.what()));
    return;
  }
  const Answer answer = reply.working ? nullptr : std::exchange(helper.answer, nullptr);
  setDeadline(crew, helper);
  if (!answer) return;
  // A new helper sets itself up afresh, which may be the cure.
  if (!reply.problem.empty()) dismiss(crew->second, helper);
  dispatch(crew);
  bound(reply);
  answer(std::move(reply), Fate::Answered);
}

void HelperPool::giveUp(Crews::iterator crew, Helper& helper, Fate fate,
                        const std::string& problem) {
  if (helper.answer) fail(std::move(helper.answer), fate, problem);
  dismiss(crew->second, helper);
  dispatch(crew);
}

void HelperPool::dismiss(Crew& crew, Helper& helper) {
  killProcess(helper.process);
  const int fd = helper.process.get();
  dying_[fd] = std::move(helper.process);
  loop_.watch(fd, EPOLLIN, [this, fd] {
    reap(fd, WNOHANG);
    loop_.unwatch(fd);
    dying_.erase(fd);
  });
  crew.helpers.remove_if([&](const Helper& one) { return &one == &helper; });
}

void HelperPool::fail(Answer answer, Fate fate, std::string problem) {
  loop_.post([answer = std::move(answer), fate, problem = std::move(problem)] {
    answer({.problem = problem}, fate);
  });
}

}  // namespace ferry
