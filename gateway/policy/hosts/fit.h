// Lays a job's tasks out over a cluster's hosts. If the back end is a scheduler, this only predicts
// whether the job can start there now or ever, and the back end decides.
#pragma once

#include <optional>
#include <span>

#include "gateway/policy/hosts/host_match.h"
#include "schema/job.h"

namespace ferry {

// How a back end treats its hosts.
struct HostTraits {
  bool partlyKnown = false;  // See HostView.
  bool wholeTiles = false;   // See abilities.h.
  bool rounded = false;      // The classes are from toClasses(), and are not the real hosts.
  bool chosenGpus = false;   // See abilities.h.
};

struct Hosts {
  std::span<const HostClass> classes;
  std::string_view cluster;
  HostTraits traits;
};

// `count` consecutive hosts of the class with index `kind`, starting with its host number `first`.
struct HostRange {
  std::size_t kind = 0;
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  std::uint32_t tasks = 0;       // On each host.
  std::uint32_t preference = 0;  // From -m.
};
using Layout = std::vector<HostRange>;

// Whether the job needs only slots, on any hosts.
bool isPlain(const JobClass& jobClass);

// Whether the job's fit depends on more of a host than its free slots, memory and GPUs.
bool needsHostDetails(const JobClass& jobClass);
// A job that takes as many slots, as much memory and as many GPUs, on any hosts.
JobClass withoutDetails(const JobClass& jobClass);

// Chooses hosts for the job's tasks, the best by -m and `order` first. Empty if the job does not
// fit.
Layout layOut(const Hosts& hosts, const JobClass& jobClass, HostCondition condition);

// The hosts that pass -m and `select`, and have the `same` values as the first of `layout`.
Layout eligible(const Hosts& hosts, const JobClass& jobClass, const Layout& layout,
                HostCondition condition);

// Whether the requirement refers to host names, so that the hosts of one class must be tried one by
// one.
bool usesNames(const Requirement& requirement);

// The first thing that keeps a job from fitting.
enum class Shortage : std::uint8_t {
  NamedHost,
  Selected,
  Slots,
  IdleHost,
  Memory,
  Gpus,
  Space,
  Counted,
  Spread
};
Shortage shortageOf(const Hosts& hosts, const JobClass& jobClass, HostCondition condition);

// Subtracts what `times` such jobs need from the hosts of the layout. A class is split if only some
// of its hosts are used.
void occupy(std::vector<HostClass>& classes, Layout layout, const JobClass& jobClass,
            std::uint64_t times = 1);

// Takes that many slots, or all that are free.
void occupySlots(std::vector<HostClass>& classes, std::uint64_t slots);

std::vector<std::string> namesOf(std::span<const HostClass> classes, const Layout& layout);

// How many GPUs `tasks` of the job's tasks need on one host.
std::uint64_t gpusOn(const JobClass& jobClass, std::uint64_t tasks);

// What `tasks` of the job's tasks need of a resource on one host, in bytes.
std::uint64_t usageOn(const JobClass& jobClass, std::string_view resource, std::uint64_t tasks);

}  // namespace ferry
