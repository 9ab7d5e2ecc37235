#include "gateway/web/user_workers.h"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "gateway/api/refusal.h"
#include "platform/spawn.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"

namespace ferry::web {
namespace {

constexpr std::size_t kWorkersPerAccount = 4;
constexpr Seconds kWorkerIdleTime{60};
constexpr Seconds kLongestCall{120};
constexpr std::size_t kWorkerReplyBytes = 64 * bounds::kMiB;

ApiReply unavailable(const std::string& words) {
  return api::Refusal(api::Status::Unavailable, words).reply();
}

}  // namespace

UserWorkers::~UserWorkers() {
  for (const auto& [account, group] : groups_) {
    for (const Worker& worker : group.workers) ::kill(-worker.pid, SIGKILL);
  }
  for (const auto& [pid, process] : dying_) loop_.unwatch(process.get());
}

void UserWorkers::call(const Account& account, const ApiCall& call, Done done) {
  const auto group = groups_.try_emplace(account).first;
  group->second.waiting.push_back({encode(call), std::move(done)});
  dispatch(group);
}

void UserWorkers::dispatch(Groups::iterator group) {
  auto& [workers, waiting] = group->second;
  while (!waiting.empty()) {
    const auto idle = std::ranges::find_if(workers, [](const Worker& one) { return !one.done; });
    if (idle == workers.end() && workers.size() == kWorkersPerAccount) return;
    Waiting next = std::move(waiting.front());
    waiting.pop_front();
    try {
      Worker& worker = idle == workers.end() ? startWorker(group) : *idle;
      worker.channel->send(next.call);
      worker.done = std::move(next.done);
      setDeadline(group, worker);
    } catch (const std::system_error& error) {
      fail(std::move(next.done),
           unavailable(fmt::format("Cannot start ferry-api: {}", error.what())));
    }
  }
  if (workers.empty()) groups_.erase(group);
}

UserWorkers::Worker& UserWorkers::startWorker(Groups::iterator group) {
  auto [ours, theirs] = makeSocketPair();
  const pid_t pid = start_(group->first, theirs);
  Worker& worker = group->second.workers.emplace_back(loop_);
  worker.pid = pid;
  worker.channel = std::make_unique<FrameChannel>(
      loop_, std::move(ours), kWorkerReplyBytes,
      FrameChannel::Handlers{
          .received = [this, group,
                       &worker](std::string_view bytes) { receive(group, worker, bytes); },
          .closed =
              [this, group, &worker](const std::string&) {
                dismiss(group, worker,
                        "ferry-api has ended, or the user cannot run it. The request may have "
                        "taken effect");
              }});
  return worker;
}

void UserWorkers::setDeadline(Groups::iterator group, Worker& worker) {
  worker.deadline.start(worker.done ? kLongestCall : kWorkerIdleTime, [this, group, &worker] {
    dismiss(group, worker,
            fmt::format("The request took over {} s, as when a hook or a file system hangs. It may "
                        "have taken effect",
                        kLongestCall.count()));
  });
}

void UserWorkers::receive(Groups::iterator group, Worker& worker, std::string_view bytes) {
  ApiReply reply;
  try {
    if (!worker.done) throw DecodeError("nothing was asked");
    reply = decode<ApiReply>(bytes);
  } catch (const DecodeError& error) {
    return dismiss(group, worker, fmt::format("A bad reply from ferry-api: {}", error.what()));
  }
  const Done done = std::exchange(worker.done, nullptr);
  setDeadline(group, worker);
  dispatch(group);
  done(std::move(reply));
}

void UserWorkers::dismiss(Groups::iterator group, Worker& worker, const std::string& problem) {
  if (worker.done) fail(std::move(worker.done), unavailable(problem));
  const pid_t pid = worker.pid;
  ::kill(-pid, SIGKILL);
  try {
    loop_.watch((dying_[pid] = openProcess(pid)).get(), EPOLLIN, [this, pid] {
      ::waitpid(pid, nullptr, WNOHANG);
      loop_.unwatch(dying_.extract(pid).mapped().get());
    });
  } catch (const std::system_error&) {
    // For lack of descriptors it stays a zombie, which is better than to wait for it here.
    dying_.erase(pid);
  }
  group->second.workers.remove_if([&](const Worker& one) { return &one == &worker; });
  dispatch(group);
}

void UserWorkers::fail(Done done, ApiReply reply) {
  loop_.post([done = std::move(done), reply = std::move(reply)] { done(reply); });
}

}  // namespace ferry::web
