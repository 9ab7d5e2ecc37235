#include "gateway/commands/demo/demo_cluster.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <thread>

#include "platform/host.h"

namespace ferry::demo {

void awaitThat(std::string_view what, const std::function<bool()>& holds) {
  const SteadyTime deadline = steadyNow() + std::chrono::minutes(1);
  while (!holds()) {
    if (steadyNow() > deadline) throw std::runtime_error(fmt::format("gave up waiting: {}", what));
    std::this_thread::sleep_for(Millis(20));
  }
}

Outcome finish(ChildProcess& process) {
  const std::optional<int> exitCode = process.wait(240'000);
  if (!exitCode) throw std::runtime_error("a command did not end: " + process.errors());
  return {*exitCode, process.output(), process.errors()};
}

Cluster::Cluster(std::string binDir, std::string folder, std::string name, std::uint32_t slots)
    : binDir_(std::move(binDir)), folder_(std::move(folder)), name_(std::move(name)) {
  output(fmt::format("ferry init {0} --cluster {0} --listen {1} --slots {2}", name_,
                     port_.address(), slots));
}

void Cluster::write(std::string_view file, std::string_view text) const {
  const std::string path = fmt::format("{}/{}", envDir(), file);
  writeAll(openFile(path, O_WRONLY | O_CREAT | O_TRUNC, 0644).get(), text);
}

void Cluster::append(std::string_view file, std::string_view text) const {
  const std::string path = fmt::format("{}/{}", envDir(), file);
  writeAll(openFile(path, O_WRONLY | O_CREAT | O_APPEND, 0644).get(), text);
}

std::string Cluster::card() const {
  return output(R"sh(card=$(ferry card) && case $(id -u) in 0 | 65534) me=" $(id -un)" ;; esac &&
                   echo "$card" | sed "s/^USERS.*/&$me/")sh");
}

ChildProcess::Launch Cluster::launch(const std::string& line) const {
  return {.words = {"/bin/sh", "-c", line},
          .environment = {fmt::format("PATH={}:/usr/bin:/bin", binDir_), "FERRY_ENVDIR=" + envDir(),
                          "LSB_NTRIES=30"},
          .folder = folder_};
}

std::unique_ptr<ChildProcess> Cluster::spawn(const std::string& line) const {
  return std::make_unique<ChildProcess>(launch(line));
}

std::string Cluster::output(const std::string& line) const {
  Outcome outcome = run(line);
  if (outcome.exitCode != 0) {
    throw std::runtime_error(fmt::format("`{}` at {} exited with {}: {}{}", line, name_,
                                         outcome.exitCode, outcome.out, outcome.err));
  }
  return std::move(outcome.out);
}

void Cluster::start(const std::string& line) {
  ChildProcess::Launch logged = launch(line);
  logged.errorFile = logFile();
  auto gateway = std::make_unique<ChildProcess>(std::move(logged));
  awaitThat(name_ + " is ready", [&] {
    if (gateway->wait(0)) throw std::runtime_error(name_ + " did not start: " + gateway->errors());
    // The leading space keeps "Address already in use" from matching.
    return gateway->errors().find(" ready") != std::string::npos;
  });
  gateway_ = std::move(gateway);
}

int Cluster::stop(int signal) {
  const std::unique_ptr<ChildProcess> gateway = std::move(gateway_);
  if (!gateway->wait(0)) ::kill(gateway->pid(), signal);
  return finish(*gateway).exitCode;
}

void Cluster::awaitLink(const Cluster& peer) const {
  // A drained cluster shows as `reject`, but only once its link is up.
  const std::string line = fmt::format("bclusters | grep -Eq ' {} +(ok|reject) *$'", peer.name());
  awaitThat(name_ + " reaches " + peer.name(), [&] { return run(line).exitCode == 0; });
}

std::string queueSection(std::string_view name, const std::vector<std::string>& lines) {
  std::string section = fmt::format("Begin Queue\nQUEUE_NAME = {}\n", name);
  for (const std::string& line : lines) section += line + "\n";
  return section + "End Queue\n";
}

}  // namespace ferry::demo
