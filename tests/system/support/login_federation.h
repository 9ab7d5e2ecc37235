// A federation whose east also serves a login node, through a munged of the test's own.
#pragma once

#include "tests/system/support/federation.h"

namespace ferry::test {

// With a new key, in a new folder.
class PrivateMunge {
 public:
  explicit PrivateMunge(std::string folder);

  void start();
  void stop() { daemon_.reset(); }
  [[nodiscard]] std::string socket() const { return folder_ + "/socket"; }

 private:
  std::string folder_;
  std::unique_ptr<ChildProcess> daemon_;
};

// The login node is a folder with a Server section, which says nothing of east's socket.
class LoginFederation : public Federation {
 protected:
  LoginFederation();

  // The lines of a Server section that leads to east.
  [[nodiscard]] std::vector<std::string> serverLines() const;
  // Rewrites the login node's ferry.conf, where of a repeated key the last wins.
  void configureLogin(const std::vector<std::string>& moreLines = {}) const;
  // The command line as typed there.
  [[nodiscard]] std::string atLogin(const std::string& command) const;

  PrivateMunge munge{machine.dir() / "munge"};
  std::string loginDir = machine.dir() / "login";
};

}  // namespace ferry::test
