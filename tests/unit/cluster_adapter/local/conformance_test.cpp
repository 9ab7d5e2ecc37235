// Runs the tests that every back end must pass against this machine.
#include "cluster_adapter/process.h"
#include "tests/unit/cluster_adapter/backend_fixture.h"

namespace ferry::test {
namespace {

class ThisMachine : public TestBackend {
 public:
  [[nodiscard]] bool hasEnded(const std::string& id) const override { return !livingProcess(id); }
};

BackendSetup thisMachine() {
  return {
      .adapter = "local", .name = "Local", .start = [] { return std::make_unique<ThisMachine>(); }};
}

FERRY_TEST_BACKEND(local, thisMachine());

}  // namespace
}  // namespace ferry::test
