// The runner on the gateway's own machine.
#include "cluster_adapter/runner/backend_node.h"

namespace ferry::local {
namespace {

class LocalNode : public BackendNode {
 public:
  // On one machine MPI forks its ranks, so the runner sees them without blaunch.
  [[nodiscard]] MpiSteering mpiSteering(const Allocation& /*allocation*/) const override {
    return {.throughBlaunch = false};
  }

  // No scheduler signals the job.
  [[nodiscard]] bool signalsOnlyFirstGroup() const override { return false; }
};

}  // namespace

const BackendNode& node() {
  static const LocalNode instance;
  return instance;
}

}  // namespace ferry::local
