#include "tests/system/support/login_federation.h"

#include <fmt/core.h>

#include <filesystem>

#include "platform/host.h"

namespace ferry::test {

PrivateMunge::PrivateMunge(std::string folder) : folder_(std::move(folder)) {
  writeFile(folder_ + "/key", fmt::format("{:032}{:032}", randomNumber(), randomNumber()));
  std::filesystem::permissions(folder_ + "/key", std::filesystem::perms::owner_read);
  start();
}

void PrivateMunge::start() {
  const auto shell = [&](const std::string& line) {
    return ChildProcess::Launch{{"/bin/sh", "-c", line}, {"PATH=/usr/sbin:/usr/bin"}, folder_};
  };
  // Without --force it refuses a folder below /tmp.
  daemon_ = std::make_unique<ChildProcess>(
      shell("exec munged --foreground --force --origin=127.0.0.1 --socket=$PWD/socket "
            "--key-file=$PWD/key --pid-file=$PWD/pid --seed-file=$PWD/seed"));
  awaitThat("munged answers", [&] {
    if (daemon_->wait(0)) throw std::runtime_error("munged did not start: " + daemon_->errors());
    ChildProcess probe(shell("munge --no-input --socket=$PWD/socket"));
    return demo::finish(probe).exitCode == 0;
  });
}

LoginFederation::LoginFederation() {
  set(east, "Gateway", "MUNGE_SOCKET", munge.socket());
  configureLogin();
}

std::vector<std::string> LoginFederation::serverLines() const {
  return {fmt::format("ADDRESS = 127.0.0.1:{}", east.port()),
          "KEY = " + readFile(east.envDir() + "/ferry.pub"), "MUNGE_SOCKET = " + munge.socket()};
}

void LoginFederation::configureLogin(const std::vector<std::string>& moreLines) const {
  std::vector<std::string> lines = serverLines();
  lines.insert(lines.end(), moreLines.begin(), moreLines.end());
  writeFile(loginDir + "/ferry.conf", section("Server", lines));
}

std::string LoginFederation::atLogin(const std::string& command) const {
  return fmt::format("export FERRY_ENVDIR={}; {}", shellWord(loginDir), command);
}

}  // namespace ferry::test
