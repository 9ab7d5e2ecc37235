#include "cluster_adapter/helper_pool.h"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "cluster_adapter/hanging_paths.h"
#include "cluster_adapter/process.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/run_bounds.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

constexpr std::size_t kHelpersPerLane = 4;
constexpr Millis kIdleTime = Seconds(60);
// The largest is a plan with many missing blocks.
constexpr std::size_t kReplyBytes = 4 * bounds::kMiB;

void cut(std::string& text, std::size_t maxBytes) { text.resize(std::min(text.size(), maxBytes)); }

// What the spool says goes on to the store and to peers.
void bound(HelperReply& reply) {
  cut(reply.problem, bounds::kTextBytes);
  cut(reply.process, bounds::kNameBytes);
  cut(reply.bytes, bounds::kChunkBytes);
  cut(reply.survey.folder, bounds::kTextBytes);
  cut(reply.survey.home, bounds::kTextBytes);
  if (reply.declinedFor != Cause::NodeLacksRuntime && reply.declinedFor != Cause::Unlisted)
    reply.declinedFor = Cause::NodeCannotMountWorkspace;
  CacheInventory& inventory = reply.cache.inventory;
  inventory.datasets.resize(std::min(inventory.datasets.size(), bounds::kCachedDatasets));
  for (ScopedDataset& held : inventory.datasets) cut(held.dataset.user, bounds::kNameBytes);
  reply.uses.resize(std::min(reply.uses.size(), bounds::kUsesPerRead));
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

std::string userPathOf(const HelperRequest& request) {
  if (const auto* delivery = std::get_if<DeliverKept>(&request.body))
    return outputPlace(request.key, delivery->run.spec, delivery->run.details);
  if (const auto* input = std::get_if<ReadInput>(&request.body)) return input->path;
  if (const auto* file = std::get_if<ReturnFile>(&request.body)) return file->path;
  if (const auto* files = std::get_if<ReturnLeftovers>(&request.body)) return files->path;
  if (const auto* work = std::get_if<CacheRequest>(&request.body)) return work->path;
  const auto* survey = std::get_if<SurveyFolders>(&request.body);
  return survey == nullptr ? "" : survey->submitDir + '/';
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
  for (const auto& [key, group] : groups_) {
    for (const Helper& helper : group.helpers) {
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
  const auto group = groups_.try_emplace({account, laneOf(request)}).first;
  group->second.waiting.push_back(
      {encode(request), std::move(answer), steadyNow(), userPathOf(request)});
  dispatch(group);
}

HelperPool::Lane HelperPool::laneOf(const HelperRequest& request) {
  if (isOneOf<ReadUses>(request)) return Lane::Uses;
  if (isOneOf<DeliverKept, Conclude, RemoveFolder>(request)) return Lane::Slow;
  if (const auto* work = std::get_if<CacheRequest>(&request.body)) {
    const auto& step = work->step;
    if (std::holds_alternative<ApplyChanges>(step)) return Lane::WholeFiles;
    if (std::holds_alternative<TrimCache>(step)) return Lane::Slow;
    const bool isChunk =
        std::holds_alternative<ReadBlocks>(step) || std::holds_alternative<StoreBlocks>(step);
    return isChunk ? Lane::FileChunks : Lane::Trees;
  }
  if (isOneOf<ReadInput, ReadGathered, ReadLeftovers, StageFile, SurveyFolders>(request))
    return Lane::FileChunks;
  return isOneOf<ReturnFile, ReturnLeftovers>(request) ? Lane::WholeFiles : Lane::Quick;
}

void HelperPool::dispatch(HelperGroups::iterator group) {
  auto& [helpers, waiting] = group->second;
  while (!waiting.empty()) {
    HangingPaths hanging(kHelpersPerLane);
    std::size_t working = 0;
    for (const Helper& helper : helpers) {
      if (helper.hangs) hanging.add(helper.path);
      if (helper.answer && !helper.hangs) ++working;
    }
    if (working >= kHelpersPerLane) return;
    const auto chosen = hanging.choose(waiting, std::mem_fn(&Call::path));
    if (chosen == waiting.end()) return;
    const auto idle = std::ranges::find_if(helpers, [](const Helper& one) { return !one.answer; });
    Call next = std::move(*chosen);
    waiting.erase(chosen);
    try {
      Helper& helper = idle == helpers.end() ? startHelper(group) : *idle;
      helper.channel->send(next.request);
      helper.answer = std::move(next.answer);
      helper.path = std::move(next.path);
      setDeadline(group, helper);
    } catch (const std::system_error& error) {
      fail(std::move(next.answer), HelperOutcome::Failed, error.what());
    }
  }
  if (helpers.empty()) groups_.erase(group);
}

HelperPool::Helper& HelperPool::startHelper(HelperGroups::iterator group) {
  auto [ours, theirs] = makeSocketPair();
  Fd process = openProcess(startRunnerProgram(settings_.program, std::string(kHelperArgument),
                                              {theirs.get(), inotify_}));
  if (!process) throwErrno(settings_.program);

  Helper& helper = group->second.helpers.emplace_back(loop_);
  helper.process = std::move(process);
  helper.channel = std::make_unique<FrameChannel>(
      loop_, std::move(ours), kReplyBytes,
      FrameChannel::Handlers{
          .received = [this, group,
                       &helper](std::string_view bytes) { receive(group, helper, bytes); },
          .closed =
              [this, group, &helper](const std::string&) {
                giveUp(group, helper, HelperOutcome::Failed,
                       "the user's helper process ended unexpectedly");
              }});
  helper.channel->send(
      encode(HelperSetup{group->first.first, settings_.spoolDir, settings_.spoolFloorBytes}));
  return helper;
}

void HelperPool::setDeadline(HelperGroups::iterator group, Helper& helper) {
  helper.hangs = false;
  helper.suspicion.cancel();
  if (helper.answer && !helper.path.empty()) {
    helper.suspicion.start(kHangsAfter, [this, group, &helper] {
      helper.hangs = true;
      dispatch(group);
    });
  }
  const Millis limit = helper.answer ? settings_.patience : kIdleTime;
  helper.deadline.start(limit, [this, group, &helper, limit] {
    const std::string problem = fmt::format("the file system did not answer for {:g} s",
                                            std::chrono::duration<double>(limit).count());
    // Those that waited all this time would otherwise each wait as long again.
    std::deque<Call>& waiting = group->second.waiting;
    for (; !waiting.empty() && waiting.front().made + limit <= steadyNow(); waiting.pop_front()) {
      fail(std::move(waiting.front().answer), HelperOutcome::Failed, problem);
    }
    giveUp(group, helper, HelperOutcome::Stalled, problem);
  });
}

void HelperPool::receive(HelperGroups::iterator group, Helper& helper, std::string_view message) {
  HelperReply reply;
  try {
    if (!helper.answer) throw DecodeError("nothing was asked");
    reply = decode<HelperReply>(message);
  } catch (const DecodeError& error) {
    giveUp(group, helper, HelperOutcome::Failed,
           fmt::format("a helper's bad reply: {}", error.what()));
    return;
  }
  const Answer answer = reply.working ? nullptr : std::exchange(helper.answer, nullptr);
  setDeadline(group, helper);
  if (!answer) return;
  // A new helper sets itself up afresh, which may be the cure.
  if (!reply.problem.empty()) dismiss(group->second, helper);
  dispatch(group);
  bound(reply);
  answer(std::move(reply), HelperOutcome::Answered);
}

void HelperPool::giveUp(HelperGroups::iterator group, Helper& helper, HelperOutcome outcome,
                        const std::string& problem) {
  if (helper.answer) fail(std::move(helper.answer), outcome, problem);
  dismiss(group->second, helper);
  dispatch(group);
}

void HelperPool::dismiss(HelperGroup& group, Helper& helper) {
  killProcess(helper.process);
  const int fd = helper.process.get();
  dying_[fd] = std::move(helper.process);
  loop_.watch(fd, EPOLLIN, [this, fd] {
    reap(fd, WNOHANG);
    loop_.unwatch(fd);
    dying_.erase(fd);
  });
  group.helpers.remove_if([&](const Helper& one) { return &one == &helper; });
}

void HelperPool::fail(Answer answer, HelperOutcome outcome, std::string problem) {
  loop_.post([answer = std::move(answer), outcome, problem = std::move(problem)] {
    answer({.problem = problem}, outcome);
  });
}

}  // namespace ferry
