// Three gateways that send jobs to each other, and the links between them.
#pragma once

#include <array>
#include <optional>

#include "gateway/commands/demo/demo_cluster.h"
#include "platform/host.h"
#include "tests/chaos/small_disk.h"
#include "tests/support/machine.h"
#include "tests/support/relay.h"

namespace ferry::chaos {

inline constexpr std::uint64_t kMinFreeMiB = 8;

// A gateway that is started again whenever it has ended, as a service manager would.
class Gateway {
 public:
  Gateway(const test::Machine& machine, const std::string& program, std::string name,
          std::uint32_t slots);

  // Call often. Throws std::runtime_error if it has ended in a way that no fault accounts for.
  void supervise();

  [[nodiscard]] bool isRunning() const { return process_ != nullptr; }
  [[nodiscard]] pid_t pid() const { return process_ ? process_->pid() : 0; }
  [[nodiscard]] bool isReady() const { return ready_; }
  [[nodiscard]] const demo::Cluster& cluster() const { return cluster_; }
  // Null unless the run has a mount namespace.
  [[nodiscard]] const SmallDisk* disk() const { return disk_ ? &*disk_ : nullptr; }
  // What all its runs have logged.
  [[nodiscard]] std::string log() const { return log_ + (process_ ? process_->errors() : ""); }

  void signal(int number) const;
  void kill(Millis downtime);
  // Accounts for an end with this exit code, of the present process only.
  void expectExit(int exitCode) { expectedExit_ = exitCode; }

 private:
  void noteEnd(Millis downtime);

  std::string line_;  // It starts the gateway.
  demo::Cluster cluster_;
  std::optional<SmallDisk> disk_;
  std::unique_ptr<ChildProcess> process_;
  bool ready_ = false;
  std::optional<int> expectedExit_;
  SteadyTime startAt_;
  std::string log_;
};

// All that passes between two gateways.
class Link {
 public:
  // Gives each the other's Peer section. The first dials, and the second too if `bothDial`.
  Link(const demo::Cluster& first, const demo::Cluster& second, bool bothDial, bool sharedFiles);

  void hold(bool toSecond, bool toFirst);
  void cut();
  void mend();

 private:
  test::Relay toSecond_;
  test::Relay toFirst_;
};

struct Testbed {
  // `program` stands in for ferryd. Returns once every gateway is ready.
  explicit Testbed(const std::string& program);

  void supervise();

  test::Machine machine;
  std::array<Gateway, 3> gateways;
  std::array<Link, 3> links;
};

}  // namespace ferry::chaos
