#include "cluster_adapter/registry/backends.h"

namespace ferry::slurm {

BackendTraits traits() {
  return {.title = "Slurm",
          .queuesJobs = true,
          .booksReservations = true,
          .closesReservedHosts = true,
          .extendsRunLimits = true,
          .wakesWorkers = true,
          .mapsResources = true,
          .needsHostLists = true,
          .confinesToReservedMemory = true,
          .optionsWithValues = {"-A", "--account", "-q", "--qos", "-p", "--partition", "--comment",
                                "--wckey", "--reservation", "-G"},
          .joinsOptionValues = true,
          .commands = {"sbatch", "squeue", "sinfo", "scancel", "scontrol"}};
}

}  // namespace ferry::slurm
