#include "gateway/commands/demo/private_slurm.h"

#include <unistd.h>

#include <cstdio>
#include <stdexcept>

#include "platform/child_process.h"

namespace ferry {

std::string PrivateSlurm::runScript(std::vector<std::string> words,
                                    std::vector<std::string> environment) {
  const std::string script = words.front();
  const std::string lastWord = words.back();
  environment.emplace_back("PATH=/usr/bin:/bin");
  ChildProcess process(
      {.words = std::move(words), .environment = std::move(environment), .folder = "/"});
  const std::optional<int> exitCode = process.wait(240'000);
  if (exitCode == 0) return process.output();
  std::string problem = process.errors();
  if (problem.ends_with('\n')) problem.pop_back();
  if (problem.empty()) problem = script + " failed at `" + lastWord + "`";
  throw std::runtime_error(problem);
}

std::optional<std::string> PrivateSlurm::whyUnavailable(const std::string& script) {
  if (::access(script.c_str(), X_OK) != 0) return script + " is missing.";
  try {
    runScript({script, "check"});
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

PrivateSlurm::PrivateSlurm(std::string script, std::string folder, const Options& options)
    : script_(std::move(script)), folder_(std::move(folder)), ports_(options.nodes + 1) {
  std::vector<std::string> words{script_, "up", folder_, std::to_string(options.cpus)};
  for (const ReservedPort& port : ports_) words.push_back(std::to_string(port.number()));
  runScript(std::move(words),
            {"SANDBOX_CONF=" + options.extraConf, "SANDBOX_NODE_PREFIX=" + options.nodePrefix,
             "SANDBOX_NODES=" + options.nodeConf, "SANDBOX_OWNER=" + std::to_string(::getpid())});
}

PrivateSlurm::~PrivateSlurm() {
  try {
    runScript({script_, "down", folder_});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "Stopping Slurm: %s\n", error.what());
  }
}

}  // namespace ferry
