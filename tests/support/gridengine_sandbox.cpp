#include "tests/support/gridengine_sandbox.h"

#include <unistd.h>

#include <iostream>
#include <stdexcept>

#include "platform/child_process.h"
#include "platform/host.h"

namespace ferry::test {
namespace {

std::string runGridEngineSandbox(std::vector<std::string> words) {
  std::vector<std::string> environment{"PATH=/usr/bin:/bin",
                                       "SANDBOX_OWNER=" + std::to_string(::getpid())};
  for (const std::string& entry : ownEnvironment()) {
    if (entry.starts_with("HOME=") || entry.starts_with("XDG_CACHE_HOME="))
      environment.push_back(entry);
  }
  words.insert(words.begin(), FERRY_GRIDENGINE_SANDBOX);
  ChildProcess process({.words = words, .environment = std::move(environment), .folder = "/"});
  if (process.wait(240'000) == 0) return process.output();
  throw std::runtime_error(words.back() + ": " + process.errors() + process.output());
}

}  // namespace

std::optional<std::string> GridEngineSandbox::whyUnavailable() try {
  runGridEngineSandbox({"check"});
  return std::nullopt;
} catch (const std::runtime_error& error) {
  return error.what();
}

GridEngineSandbox::GridEngineSandbox(int slotsPerHost) {
  runGridEngineSandbox({"up", dir_.path(), "2", std::to_string(slotsPerHost),
                        std::to_string(masterPort_.number()), std::to_string(hostPort_.number())});
}

GridEngineSandbox::~GridEngineSandbox() {
  try {
    runGridEngineSandbox({"down", dir_.path()});
  } catch (const std::exception& error) {
    std::cerr << "Stopping Grid Engine: " << error.what() << '\n';
  }
}

std::vector<std::string> GridEngineSandbox::environment() const {
  std::vector<std::string> entries;
  std::ifstream file(dir_ / "env");
  for (std::string line; std::getline(file, line);) entries.push_back(line);
  return entries;
}

std::string GridEngineSandbox::output(const std::string& line) const {
  return runGridEngineSandbox({"run", dir_.path(), "/bin/sh", "-c", line});
}

void GridEngineSandbox::killMaster() const { runGridEngineSandbox({"kill-master", dir_.path()}); }

void GridEngineSandbox::killHosts() const { runGridEngineSandbox({"kill-hosts", dir_.path()}); }

void GridEngineSandbox::revive() const { runGridEngineSandbox({"revive", dir_.path()}); }

}  // namespace ferry::test
