#include "tests/bench/scripted_slurm/controller.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <cstdio>
#include <system_error>

#include "platform/frames.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "tests/bench/scripted_slurm/queries.h"

namespace ferry::bench {
namespace {

constexpr const char* kControllerSocket = "slurmctld.sock";
constexpr Millis kChurnPeriod{1000};
// The end of a script is noticed before any call is answered, and else within this time.
constexpr int kLongestWaitMillis = 200;

void sendWords(const Fd& socket, const std::vector<std::string>& words) {
  std::string joined;
  for (const std::string& word : words) joined += word + '\0';
  sendFrame(socket.get(), joined);
}

std::string receiveText(const Fd& socket) {
  std::optional<std::string> frame = receiveFrame(socket.get(), 256 * bounds::kMiB);
  if (!frame) throw std::system_error(std::make_error_code(std::errc::connection_reset));
  return std::move(*frame);
}

std::vector<std::string> receiveWords(const Fd& socket) {
  const std::string joined = receiveText(socket);
  std::vector<std::string> words;
  for (std::size_t from = 0; from < joined.size(); from += words.back().size() + 1)
    words.emplace_back(joined.c_str() + from);
  return words;
}

SlurmCall receiveCall(const Fd& socket) {
  ucred caller{};
  socklen_t size = sizeof caller;
  checked(::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &caller, &size), "getsockopt");
  return {caller.uid, caller.gid, receiveWords(socket), receiveWords(socket), receiveText(socket)};
}

class Controller {
 public:
  Controller(std::size_t nodes, std::uint64_t seed) : nodes_(nodes, seed), jobs_(nodes_, seed) {}

  void advance() {
    if (steadyNow() >= nextChurn_) {
      nextChurn_ += kChurnPeriod;
      nodes_.churn();
      jobs_.purge();
    }
    jobs_.advance();
  }

  // The answer is two frames: the refusal, which may be empty, and then the output.
  void serve(const Fd& socket) try {
    std::string refusal;
    std::string output;
    try {
      output = answer(receiveCall(socket));
    } catch (const SlurmRefusal& error) {
      refusal = error.what();
    }
    sendFrame(socket.get(), refusal);
    sendFrame(socket.get(), output);
  } catch (const std::system_error&) {
    return;  // The command was killed.
  }

 private:
  std::string answer(const SlurmCall& call) {
    const std::string& command = call.words.at(0);
    if (command == "counts")
      return fmt::format("{} {} {}\n", jobs_.submissions(), jobs_.unfinished(), queries_);
    if (call.words.back() == "--version" || call.words.back() == "-V") return "slurm-wlm 22.05.8\n";
    if (command == "sbatch") return jobs_.sbatch(call);
    if (command == "scancel") return jobs_.scancel(call);
    ++queries_;
    if (command == "squeue") return squeue(call, jobs_);
    if (command == "sinfo") return sinfo(call, nodes_);
    if (command == "scontrol") return scontrol(call, nodes_);
    throw Unscripted(command);
  }

  SlurmNodes nodes_;
  SlurmJobs jobs_;
  SteadyTime nextChurn_ = steadyNow() + kChurnPeriod;
  std::size_t queries_ = 0;
};

}  // namespace

void serveSlurm(const std::string& folder, std::size_t nodes, std::uint64_t seed) {
  Controller controller(nodes, seed);
  const Fd listener = listenUnix(folder, kControllerSocket);
  std::fputs("ready\n", stderr);
  while (true) {
    pollfd waiting{listener.get(), POLLIN};
    ::poll(&waiting, 1, kLongestWaitMillis);
    controller.advance();
    const Fd socket(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) continue;
    controller.serve(socket);
    controller.advance();
  }
}

std::string callSlurm(const std::string& folder, const SlurmCall& call) {
  const Fd socket = connectUnix(folder, kControllerSocket);
  sendWords(socket, call.words);
  sendWords(socket, call.environment);
  sendFrame(socket.get(), call.input);
  if (const std::string refusal = receiveText(socket); !refusal.empty())
    throw SlurmRefusal(refusal);
  return receiveText(socket);
}

}  // namespace ferry::bench
