// A real gateway on loopback, set up with the commands that an administrator would use. The demo,
// the system tests and the benchmark are made of these.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "platform/child_process.h"
#include "platform/reserved_port.h"

namespace ferry::demo {

struct Outcome {
  int exitCode = 0;
  std::string out;
  std::string err;
};

// Polls until `holds` returns true. After a minute it throws std::runtime_error, naming `what`.
void awaitThat(std::string_view what, const std::function<bool()>& holds);

// Throws std::runtime_error if the process is still running after four minutes.
Outcome finish(ChildProcess& process);

// Every method throws std::runtime_error on failure, with what the programs said.
class Cluster {
 public:
  // Runs `ferry init` for `folder`/`name`. Commands run in `folder`. Paths are absolute.
  Cluster(std::string binDir, std::string folder, std::string name, std::uint32_t slots);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string envDir() const { return folder_ + "/" + name_; }
  [[nodiscard]] std::uint16_t port() const { return port_.number(); }

  // `file` is a name inside the configuration folder.
  void write(std::string_view file, std::string_view text) const;
  void append(std::string_view file, std::string_view text) const;

  // Returns what `ferry card` prints. If the caller is root or nobody, whom `all` leaves out, its
  // name is added to USERS.
  [[nodiscard]] std::string card() const;
  void trust(const Cluster& peer) const { append("ferry.conf", peer.card()); }

  // Starts `line` under /bin/sh, with this cluster's commands on the PATH and little else in its
  // environment.
  [[nodiscard]] std::unique_ptr<ChildProcess> spawn(const std::string& line) const;
  [[nodiscard]] Outcome run(const std::string& line) const { return finish(*spawn(line)); }
  // Returns the standard output of a line that must succeed.
  std::string output(const std::string& line) const;

  // Runs a line that ends with an exec of `ferryd`, and returns once the gateway is ready.
  void start(const std::string& line = "exec ferryd");
  // Returns the gateway's exit code. Its jobs keep running.
  int stop(int signal);
  [[nodiscard]] bool isStarted() const { return gateway_ != nullptr; }
  [[nodiscard]] pid_t pid() const { return gateway_->pid(); }
  // Every run of the gateway logs to this file.
  [[nodiscard]] std::string logFile() const { return envDir() + "/ferryd.log"; }

  // Returns when `bclusters` shows a working flow to the peer.
  void awaitLink(const Cluster& peer) const;

 private:
  [[nodiscard]] ChildProcess::Launch launch(const std::string& line) const;

  std::string binDir_;
  std::string folder_;
  std::string name_;
  ReservedPort port_;
  std::unique_ptr<ChildProcess> gateway_;
};

// Returns a `Queue` section of lsb.queues, with `lines` after the queue's name.
std::string queueSection(std::string_view name, const std::vector<std::string>& lines = {});

}  // namespace ferry::demo
