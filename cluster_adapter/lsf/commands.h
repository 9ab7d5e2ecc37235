// Runs the commands of the site's LSF, each in an account that LSF accepts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster_adapter/command_pool.h"
#include "cluster_adapter/lsf/installation.h"

namespace ferry::lsf {

class Commands {
 public:
  using Words = std::vector<std::string>;

  explicit Commands(EventLoop& loop) : loop_(loop), gateways_(loop), users_(loop) {}

  void configure(const DriverSettings& settings);
  // LSF's file system may have been mounted since the last search for it.
  void seekIfMissing();
  [[nodiscard]] const Installation& installation() const { return installation_; }

  void runAs(const Account& account, Words words, CommandPool::Done done, std::string input = "");
  // For the gateway's own calls. IBM LSF may refuse root, and another account then makes them:
  // BACKEND_USER from the start, or else the owner of lsf.conf from the first refusal on.
  void run(Words words, CommandPool::Done done);

  // Words a failure, or an output that is not understood, with what an administrator can do.
  [[nodiscard]] std::string problemOf(const CommandOutcome& outcome) const;

 private:
  void start(CommandPool& pool, const Account& account, Words words, CommandPool::Done done,
             std::string input = "");
  // `user` is a name or a uid.
  void adoptAndRun(const std::string& user, Words words, CommandPool::Done done);

  EventLoop& loop_;
  // There are two pools, so that a poll in another account never waits behind users' submissions.
  CommandPool gateways_;
  CommandPool users_;
  DriverSettings settings_;
  Installation installation_;
  std::optional<Account> inPlaceOfRoot_;
};

}  // namespace ferry::lsf
