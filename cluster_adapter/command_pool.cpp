#include "cluster_adapter/command_pool.h"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "cluster_adapter/process.h"
#include "platform/child_process.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

constexpr std::size_t kRunningPerLane = 8;
constexpr std::size_t kOutputBytes = 256 * bounds::kMiB;
constexpr std::size_t kErrorBytes = 64 * bounds::kKiB;
constexpr std::size_t kComplaintBytes = 400;
constexpr Millis kRetryLookGap{500};

// Unlike a pipe, it never makes either side wait.
Fd fileHolding(std::string_view bytes) {
  Fd file(checked(::memfd_create("ferry-command", MFD_CLOEXEC), "memfd_create"));
  writeAll(file.get(), bytes);
  checked(::lseek(file.get(), 0, SEEK_SET), "lseek");
  return file;
}

CommandOutcome unfinished(const CommandCall& call, std::string why) {
  const std::string& path = call.words.front();
  return {.program = path.substr(path.rfind('/') + 1), .err = std::move(why)};
}

}  // namespace

pid_t startCommand(const std::string& runner, const CommandCall& call,
                   const std::array<int, 3>& streams) {
  const Fd file = fileHolding(encode(call));
  return startRunnerProgram(runner, std::string(kCommandArgument),
                            {file.get(), streams[0], streams[1], streams[2]});
}

std::string CommandOutcome::complaint() const {
  std::string text = err.empty() ? out : err;
  text.resize(std::min(text.find_last_not_of(" \t\r\n") + 1, kComplaintBytes));
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  if (text.empty()) text = fmt::format("exit code {}", exitCode.value_or(0));
  return text.starts_with(program + ":") ? text : program + ": " + text;
}

CommandPool::~CommandPool() {
  for (const Lane* lane : {&gateways_, &users_}) {
    for (const Running& running : lane->running) {
      loop_.unwatch(running.process.get());
      ::kill(-running.pid, SIGKILL);
      ::waitpid(running.pid, nullptr, WNOHANG);
    }
  }
}

void CommandPool::configure(const DriverSettings& settings) {
  program_ = settings.helperProgram;
  timeout_ = settings.commandTimeout;
}

void CommandPool::run(CommandCall call, std::string input, Done done,
                      std::vector<std::string> retrying) {
  Lane& lane = call.account.name.empty() ? gateways_ : users_;
  lane.waiting.push_back({std::move(call), std::move(input), std::move(done), std::move(retrying)});
  dispatch(lane);
}

void CommandPool::dispatch(Lane& lane) {
  while (!lane.waiting.empty() && lane.running.size() < kRunningPerLane) {
    Running& running = lane.running.emplace_back(loop_);
    running.call = std::move(lane.waiting.front());
    lane.waiting.pop_front();
    try {
      start(lane, running);
    } catch (const std::system_error& error) {
      loop_.post([done = std::move(running.call.done),
                  outcome = unfinished(running.call.command, error.what())] { done(outcome); });
      lane.running.pop_back();
    }
  }
}

void CommandPool::start(Lane& lane, Running& running) {
  const Fd input = fileHolding(running.call.input);
  running.out = fileHolding("");
  running.err = fileHolding("");
  running.pid = startCommand(program_, running.call.command,
                             {input.get(), running.out.get(), running.err.get()});
  running.process = openProcess(running.pid);
  loop_.watch(running.process.get(), EPOLLIN, [this, &lane, &running] { finish(lane, running); });
  running.deadline.start(timeout_, [this, &running] {
    giveUp(running,
           fmt::format("no answer in {:g} s", std::chrono::duration<double>(timeout_).count()));
  });
  if (!running.call.retrying.empty()) watchForRetries(running);
}

void CommandPool::watchForRetries(Running& running) {
  running.look.start(kRetryLookGap, [&running] {
    const std::string said = readAt(running.err, 0, kErrorBytes);
    for (const std::string& words : running.call.retrying) {
      if (said.find(words) != std::string::npos) return giveUp(running, words);
    }
    watchForRetries(running);
  });
}

// The command keeps its place until it has really gone, so hung ones cannot pile up.
void CommandPool::giveUp(Running& running, std::string why) {
  ::kill(-running.pid, SIGKILL);
  running.deadline.cancel();
  running.look.cancel();
  std::exchange(running.call.done, nullptr)(unfinished(running.call.command, std::move(why)));
}

void CommandPool::finish(Lane& lane, Running& running) {
  int status = 0;
  if (::waitpid(running.pid, &status, WNOHANG) == 0) return;
  loop_.unwatch(running.process.get());
  CommandOutcome outcome = unfinished(running.call.command, "it was killed");
  outcome.crashed = WIFSIGNALED(status);
  if (WIFEXITED(status)) {
    outcome.out = readAt(running.out, 0, kOutputBytes + 1);
    const bool whole = outcome.out.size() <= kOutputBytes;
    outcome.err = whole ? readAt(running.err, 0, kErrorBytes) : "its output is too long";
    if (whole) outcome.exitCode = WEXITSTATUS(status);
  }
  const Done done = std::move(running.call.done);
  lane.running.remove_if([&](const Running& one) { return &one == &running; });
  dispatch(lane);
  if (done) done(std::move(outcome));
}

std::string valueIn(const std::vector<std::string>& environment, std::string_view name) {
  const std::string start = std::string(name) + '=';
  for (const std::string& entry : environment) {
    if (entry.starts_with(start)) return entry.substr(start.size());
  }
  return "";
}

std::string runnerScript(const DriverSettings& settings, const std::string& folder) {
  return fmt::format("#!/bin/sh\nexec {} {}\n",
                     shellWord(settings.runner.empty() ? settings.helperProgram : settings.runner),
                     shellWord(folder));
}

}  // namespace ferry
