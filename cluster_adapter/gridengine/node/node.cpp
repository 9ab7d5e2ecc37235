// The runner on a host of Grid Engine.
#include <fmt/core.h>

#include <csignal>
#include <fstream>
#include <stdexcept>

#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/text.h"
#include "platform/child_process.h"
#include "platform/host.h"

namespace ferry::gridengine {
namespace {

// Grid Engine sets these, but their names are so plain that a job may have its own.
bool hasPlainName(std::string_view name) {
  return isOneOf(name, {"ARC", "ENVIRONMENT", "JOB_ID", "JOB_NAME", "JOB_SCRIPT", "PE", "QUEUE",
                        "REQNAME", "REQUEST", "RESTARTED"});
}

// What Grid Engine, BACKEND_OPTIONS and the site's prolog have set for this job. The runner also
// inherits all that sge_execd happened to be started with.
Variables variablesSetForJob() {
  std::ifstream file(valueOf(variablesOf(ownEnvironment()), "SGE_JOB_SPOOL_DIR") + "/environment");
  std::vector<std::string> entries;
  for (std::string line; std::getline(file, line);) entries.push_back(line);
  return variablesOf(entries);
}

class GridEngineNode : public BackendNode {
 public:
  // Each line of the file starts with a host and its slots in one queue.
  [[nodiscard]] Allocation hosts(const JobManifest& /*manifest*/,
                                 const Variables& inherited) const override {
    std::ifstream file(valueOf(inherited, "PE_HOSTFILE"));
    Allocation allocation;
    for (std::string line; std::getline(file, line);) {
      const std::vector<std::string> words = copiedParts(line, " \t");
      if (words.size() > 1) allocation.push_back({words[0], leadingCount(words[1])});
    }
    return allocation;
  }

  [[nodiscard]] std::string_view hostVariable() const override { return "HOSTNAME"; }

  [[nodiscard]] bool describesJob(std::string_view name) const override {
    return name == "PE_HOSTFILE" || name.starts_with("SGE_JOB_") || name.starts_with("SGE_O_") ||
           name.starts_with("SGE_TASK_");
  }

  [[nodiscard]] bool withholds(std::string_view name) const override {
    static const Variables forJob = variablesSetForJob();
    return hasPlainName(name) || (!forJob.empty() && !forJob.contains(name));
  }

  void adjustVariables(const AttemptFolder& /*folder*/, const Allocation& /*allocation*/,
                       const Variables& inherited, Variables& variables) const override {
    for (const auto& [name, value] : inherited) {
      if (hasPlainName(name)) variables.try_emplace(name, value);
    }
    // Grid Engine's own values are those of the gateway, which ran qsub.
    variables["SGE_O_WORKDIR"] = valueOf(variables, "LS_SUBCWD");
    variables["SGE_O_HOST"] = valueOf(variables, "LSB_SUB_HOST");
  }

  // Each `qrsh -inherit` takes one of the job's slots, so this host's agent is started without it.
  // qrsh gives the words to a shell.
  [[nodiscard]] std::vector<AgentLauncher> launchers(const AgentRequest& request,
                                                     Variables& environment) const override {
    const std::string here = valueOf(variablesOf(ownEnvironment()), hostVariable());
    const std::string qrsh =
        findProgram("qrsh", fmt::format("{}:{}:{}", valueOf(environment, "SGE_O_PATH"),
                                        valueOf(environment, "SGE_BINARY_PATH"), kSystemPath));
    std::vector<AgentLauncher> all;
    for (const std::string& host : request.hosts) {
      std::vector<std::string> words = request.agent;
      words.push_back(host);
      if (host != here && request.allocation.size() > 1) {
        if (qrsh.empty())
          throw std::runtime_error("Grid Engine's qrsh is not on the gateway's PATH");
        for (std::string& word : words) word = shellWord(word);
        words.insert(words.begin(), {qrsh, "-inherit", host});
      }
      all.push_back({std::move(words), {host}});
    }
    return all;
  }

  [[nodiscard]] bool launchersPassSignals() const override { return false; }

  // With `qsub -notify`, SIGUSR2 comes before every SIGKILL. SIGUSR1 comes at a soft run limit, and
  // also before a suspension, which needs no help.
  [[nodiscard]] SignalMeaning meaningOf(int signal) const override {
    if (signal == SIGUSR2) return SignalMeaning::Terminate;
    return signal == SIGUSR1 ? SignalMeaning::RunLimitWarning : BackendNode::meaningOf(signal);
  }
};

}  // namespace

const BackendNode& node() {
  static const GridEngineNode instance;
  return instance;
}

}  // namespace ferry::gridengine
