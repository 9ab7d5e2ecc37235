// What a back end can do and what it needs. The configuration, the policy and the core ask these
// traits, and never which back end it is.
#pragma once

#include <string_view>
#include <vector>

#include "schema/types.h"

namespace ferry {

// A back end's number in the registry, by which a job's manifest names it to the runner.
using BackendId = Strong<struct BackendIdTag, std::uint16_t>;

// These are fixed for each kind of back end. Which of a job's options it can express may differ
// between sites, so its adapter reports that in BackendCapacity::abilities.
struct BackendTraits {
  BackendId id;            // The registry sets this.
  std::string_view name;   // The value of ADAPTER. The registry sets this.
  std::string_view title;  // What messages call it.

  // It is a scheduler, with a queue and hosts of its own. If not, jobs run on the gateway's
  // machine, and the gateway alone decides when each one starts.
  bool queuesJobs = false;

  // `brsvadd` and `bsub -U` work. A scheduler needs BatchSystem::book() for this.
  bool booksReservations = false;
  // It reports the hosts of an active reservation as closed, so the gateway must not subtract
  // their slots a second time.
  bool closesReservedHosts = false;
  // EXTENDABLE_RUNLIMIT works. A scheduler needs BatchSystem::extend() for this.
  bool extendsRunLimits = false;
  // It starts sleeping workers for jobs that wait, so ferry.conf may have Profile sections.
  bool wakesWorkers = false;
  // ferry.conf may have a BackendResources section.
  bool mapsResources = false;

  // It cannot apply `select`, `same`, `order` or -m by itself. The gateway applies them, and names
  // the resulting hosts in Demand::excludedHosts and Demand::chosenHosts.
  bool needsHostLists = false;
  // It confines a job to the memory that the job reserved, or else to a default. The gateway
  // therefore reserves the memory limit (-M) of a job that has reserved none.
  bool confinesToReservedMemory = false;

  // The options of its submit command that take the next word as their value, whatever that word
  // looks like. In BACKEND_OPTIONS, %P and %G may begin a word only after one of these.
  std::vector<std::string_view> optionsWithValues;
  // Its submit command also takes `-Avalue` and `--name=value`. The gateway then writes %P and %G
  // that way, so that no word begins with a user's text.
  bool joinsOptionValues = false;

  // The programs that `ferry doctor` looks for in BACKEND_BINDIR, or else on the gateway's PATH.
  std::vector<std::string_view> commands;

  bool operator==(const BackendTraits&) const = default;
};

// The back end of a configuration that names none.
inline BackendTraits defaultBackend() {
  return {.name = "local",
          .title = "the gateway's machine",
          .booksReservations = true,
          .extendsRunLimits = true};
}

}  // namespace ferry
