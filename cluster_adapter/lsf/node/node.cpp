// The runner on a host of LSF.
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "cluster_adapter/runner/backend_node.h"
#include "platform/child_process.h"

namespace ferry::lsf {
namespace {

class LsfNode : public BackendNode {
 public:
  [[nodiscard]] Allocation hosts(const JobManifest& manifest,
                                 const Variables& inherited) const override {
    const std::vector<std::string> words = copiedParts(valueOf(inherited, "LSB_MCPU_HOSTS"), " \t");
    Allocation allocation;
    // LSF may list only the one slot that was asked for on a whole host, so every host is taken to
    // have as many slots as this one has CPUs.
    const std::uint32_t least =
        manifest.spec.jobClass->requirement.fillsHosts ? std::thread::hardware_concurrency() : 0;
    for (std::size_t i = 0; i + 1 < words.size(); i += 2)
      allocation.push_back({words[i], std::max(leadingCount(words[i + 1]), least)});
    return allocation;
  }

  // LSF's own blaunch is called once for each host, since an agent must be told the name that LSF
  // has for its host. It gives the words to a shell.
  [[nodiscard]] std::vector<AgentLauncher> launchers(const AgentRequest& request,
                                                     Variables& environment) const override {
    const std::string commands = valueOf(environment, "LSF_BINDIR");
    const std::string program = findProgram("blaunch", commands);
    if (program.empty() || std::filesystem::equivalent(program, "/proc/self/exe")) {
      throw std::runtime_error(
          fmt::format("this cluster's LSF has no blaunch of its own in <{}>", commands));
    }
    std::vector<AgentLauncher> all;
    for (const std::string& host : request.hosts) {
      std::vector<std::string> words{program, host};
      for (const std::string& word : request.agent) words.push_back(shellWord(word));
      words.push_back(shellWord(host));
      all.push_back({std::move(words), {host}});
    }
    return all;
  }

  // LSF suspends a parallel job with SIGTSTP, and any other with SIGSTOP.
  [[nodiscard]] SignalMeaning meaningOf(int signal) const override {
    return signal == SIGTSTP ? SignalMeaning::Suspend : BackendNode::meaningOf(signal);
  }
};

}  // namespace

const BackendNode& node() {
  static const LsfNode instance;
  return instance;
}

}  // namespace ferry::lsf
