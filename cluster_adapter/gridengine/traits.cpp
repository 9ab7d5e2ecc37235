#include "cluster_adapter/registry/backends.h"

namespace ferry::gridengine {

BackendTraits traits() {
  return {.title = "Grid Engine",
          .queuesJobs = true,
          .needsHostLists = true,
          .optionsWithValues = {"-P", "-A"},
          .commands = {"qsub", "qstat", "qdel", "qconf", "qselect"}};
}

}  // namespace ferry::gridengine
