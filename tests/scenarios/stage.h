// Carries out the steps of one scenario on a simulated federation.
#pragma once

#include <set>
#include <sstream>

#include "tests/simulation/world.h"
#include "tests/support/temp_dir.h"

namespace ferry::sim {

// Each call throws std::exception for a step that makes no sense or does not hold.
class Stage {
 public:
  void perform(std::string step);
  // Lifts all faults, lets every job end, and checks that nothing is left.
  void close();

  [[nodiscard]] std::string trace() const;
  [[nodiscard]] int expectationsMet() const { return expectationsMet_; }

 private:
  struct NamedJob {
    std::string origin;
    JobId id;
    std::uint32_t index = 0;
  };

  template <class Value = std::string>
  Value next();
  std::string rest();
  NamedJob nextJob();

  bool setUp(const std::string& verb);
  bool actAsUser(const std::string& verb);
  bool disturbGateway(const std::string& verb);
  bool disturbLink(const std::string& verb);
  void start();
  void submit();
  void reserve(bool adds);
  void limitJobGroup(JobGroupAction action);
  void expect();
  void expectUse(const NamedJob& job);
  void expectOverTime();
  void expectState(const NamedJob& job, const std::string& state);
  JobView view(const NamedJob& job);

  World world_{1, true};
  test::TempDir dir_;
  std::istringstream words_;
  std::map<std::string, std::map<std::string, std::string>> files_;  // By cluster and name.
  std::set<std::string> schedulers_;
  std::map<std::string, Disk> backups_;
  int expectationsMet_ = 0;
  std::uint8_t reservations_ = 0;
};

}  // namespace ferry::sim
