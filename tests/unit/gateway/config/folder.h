// A configuration folder for a test to fill and load.
#pragma once

#include <gmock/gmock.h>

#include "gateway/config/keys.h"
#include "gateway/config/loader.h"
#include "platform/text.h"
#include "tests/support/temp_dir.h"

namespace ferry::test {

using Strings = std::vector<std::string>;

inline std::string section(const std::string& name, const std::string& body) {
  return "Begin " + name + "\n" + body + "\nEnd " + name + "\n";
}

// The body starts on line 3.
inline std::string queue(const std::string& body) {
  return section("Queue", "QUEUE_NAME = q\n" + body);
}

inline std::string peer(const std::string& name, char keyDigit, const std::string& more = "") {
  return section("Peer",
                 "CLUSTER = " + name + "\nKEY = " + std::string(64, keyDigit) + "\n" + more);
}

// Starts as cluster east, with the peers west and north.
class Folder : public testing::Test {
 protected:
  Folder() {
    const conf::KeyPair keys = conf::makeKeyPair();
    write(conf::kPublicKeyFile, toHex(keys.publicKey));
    write(conf::kSecretKeyFile, toHex(keys.secretKey));
    ::chmod((dir / conf::kSecretKeyFile).c_str(), 0600);
    write("ferry.conf", gateway("") + peer("west", '1') + peer("north", '2'));
  }

  // The body starts on line 4, and the section takes five lines if the body takes one.
  static std::string gateway(const std::string& body) {
    return section("Gateway", "CLUSTER = east\nLISTEN = 127.0.0.1:7811\n" + body);
  }

  void write(const std::string& name, const std::string& bytes) const {
    writeFile(dir / name, bytes);
  }

  // Throws, which fails the test, if there is an error.
  [[nodiscard]] Config load() const {
    const LoadedConfig loaded = loadConfig(dir.path(), KeyUse::WithSecret);
    if (!loaded.config) throw std::runtime_error(testing::PrintToString(problems()));
    return *loaded.config;
  }

  // With paths relative to the folder.
  [[nodiscard]] Strings texts(const std::vector<Problem>& found) const {
    Strings lines;
    for (const Problem& problem : found)
      lines.push_back(toString(problem).substr(dir.path().size() + 1));
    return lines;
  }

  [[nodiscard]] Strings problems() const {
    return texts(loadConfig(dir.path(), KeyUse::WithSecret).problems);
  }

  // Writes the file, and expects it to give one problem, which starts with `name` + `start`.
  void expectProblem(const std::string& name, const std::string& bytes,
                     const std::string& start) const {
    write(name, bytes);
    const LoadedConfig loaded = loadConfig(dir.path(), KeyUse::WithSecret);
    EXPECT_THAT(texts(loaded.problems), testing::ElementsAre(testing::StartsWith(name + start)))
        << bytes.substr(0, 300);
    EXPECT_EQ(loaded.config == nullptr, start.find("error:") != std::string::npos) << start;
  }

  TempDir dir;
};

// Each limit as `name KEYWORD=max`, and then its consumers.
inline Strings limitsOf(const Config& config) {
  Strings lines;
  for (const LimitConfig& limit : config.limits) {
    std::string line = limit.name + " " + limit.keyword + "=" + std::to_string(limit.max);
    const auto add = [&](const std::string& kind, const LimitScope& scope) {
      if (scope.each || !scope.names.text.empty())
        line += (scope.each ? " per-" : " ") + kind + "(" + scope.names.text + ")";
    };
    add("user", limit.users);
    add("queue", limit.queues);
    add("project", limit.projects);
    add("cluster", limit.clusters);
    lines.push_back(line);
  }
  return lines;
}

// Each target as `queue@cluster+preference`.
inline Strings targetsOf(const QueueConfig& from) {
  Strings lines;
  for (const Target& target : from.targets) {
    lines.push_back(target.queue + "@" + target.cluster + "+" + std::to_string(target.preference));
  }
  return lines;
}

}  // namespace ferry::test
