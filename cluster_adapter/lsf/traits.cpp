#include "cluster_adapter/registry/backends.h"

namespace ferry::lsf {

// It lists no commands, since Ferry's own have the same names. findInstallation() tells them apart.
BackendTraits traits() {
  return {.title = "LSF",
          .queuesJobs = true,
          .booksReservations = true,
          .extendsRunLimits = true,
          .wakesWorkers = true,
          .optionsWithValues = {"-q", "-P", "-G", "-g", "-Jd", "-Lp", "-sla", "-app", "-U"}};
}

}  // namespace ferry::lsf
