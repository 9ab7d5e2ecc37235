// Hands jobs' mail to LSB_MAILPROG, which runs as each job's user, from a thread of its own.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <thread>

#include "cluster_adapter/cluster_driver.h"
#include "cluster_adapter/command_pool.h"
#include "gateway/config/config.h"
#include "gateway/core/turn.h"
#include "gateway/daemon/log.h"

namespace ferry {

// A message is sent at most once. One that fails is logged, and no job waits for one.
class Mailer {
 public:
  // Only `helperProgram` and `patience` are used from `settings`.
  Mailer(const Log& log, const Archive& archive, ClusterDriver& driver, DriverSettings settings,
         const Config& config);

  void reconfigure(const Config& config);
  void send(const JobMail& mail);

 private:
  void logProblem(const JobMail& mail, std::string_view problem) const;

  const Log& log_;
  const Archive& archive_;
  ClusterDriver& driver_;
  std::string program_;
  std::string mailTo_;
  std::atomic<std::size_t> waiting_ = 0;
  EventLoop loop_;
  CommandPool commands_{loop_};
  std::jthread thread_;  // Last, so that it stops first.
};

}  // namespace ferry
