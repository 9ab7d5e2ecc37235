// Real Grid Engine for one test.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/reserved_port.h"
#include "tests/support/temp_dir.h"

namespace ferry::test {

// A cluster of deploy/gridengine-sandbox, with the hosts g1 and g2. Made after a Machine, it knows
// that machine's accounts. Failures throw std::runtime_error.
class GridEngineSandbox {
 public:
  static std::optional<std::string> whyUnavailable();

  explicit GridEngineSandbox(int slotsPerHost = 4);
  GridEngineSandbox(const GridEngineSandbox&) = delete;
  GridEngineSandbox& operator=(const GridEngineSandbox&) = delete;
  ~GridEngineSandbox();

  [[nodiscard]] std::string binDir() const { return dir_ / "bin"; }
  // What its commands need, as `NAME=value`.
  [[nodiscard]] std::vector<std::string> environment() const;

  // Runs a line of shell as the cluster's manager.
  std::string output(const std::string& line) const;
  void killMaster() const;
  // A host finds a restarted master only after 30 s, unless it is restarted too.
  void killHosts() const;
  void revive() const;

 private:
  TempDir dir_;
  ReservedPort masterPort_;
  ReservedPort hostPort_;
};

}  // namespace ferry::test
