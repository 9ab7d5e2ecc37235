// What a test with real gateways needs of the machine, and gives back.
#pragma once

#include <string>
#include <vector>

#include "tests/support/temp_dir.h"

namespace ferry::test {

// The build's folder of programs, which other accounts may be unable to reach.
const std::string& builtPrograms();

// A folder for one test. As root it also enters a private mount namespace, where /etc/passwd and
// /etc/group are files of that folder and hold these accounts:
//
//   ann  primary group users, and a listed member of lab
//   bob  primary group lab
//   cat  primary group users
//   ops  primary group users
//   low  primary group users, and a uid under 1000
//
// At the end it kills every process that the test left behind.
class Machine {
 public:
  static constexpr uid_t kAnnsUid = 61001;
  static constexpr uid_t kCrowdUid = 40000;

  Machine();
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  [[nodiscard]] const TempDir& dir() const { return dir_; }
  // The built programs, where every account can reach them.
  [[nodiscard]] const std::string& binDir() const { return binDir_; }
  [[nodiscard]] bool hasAccounts() const { return !mounts_.empty(); }
  [[nodiscard]] std::string home(const std::string& user) const { return dir_ / ("home/" + user); }

  // Adds user1, user2, ... with the uids after kCrowdUid, and no homes. It needs hasAccounts().
  void addCrowd(uid_t size) const;

 private:
  void makeAccounts();
  void bind(const std::string& source, const std::string& target);

  TempDir dir_;
  std::string binDir_;
  std::vector<std::string> mounts_;
};

}  // namespace ferry::test
