// Lays a job's tasks out over a cluster's hosts. Under a scheduler this is a forecast, which tells
// whether the job can start there now or ever; the back end has the last word.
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
};

struct Hosts {
  std::span<const HostClass> classes;
  std::string_view cluster;
  HostTraits traits;
};

// `count` hosts of one class, from its `first`.
struct Stretch {
  std::size_t kind = 0;
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  std::uint32_t tasks = 0;       // On each.
  std::uint32_t preference = 0;  // From -m.
};
using Layout = std::vector<Stretch>;

// Whether the job needs nothing but slots, anywhere.
bool isPlain(const JobClass& jobClass);

// The best hosts by -m and `order` come first. Empty if the job does not fit.
Layout layOut(const Hosts& hosts, const JobClass& jobClass, Moment moment);

// The hosts that pass -m and `select`, and have the `same` values as the first of `layout`.
Layout eligible(const Hosts& hosts, const JobClass& jobClass, const Layout& layout, Moment moment);

// Whether it tells alike hosts apart.
bool usesNames(const Requirement& requirement);

// The first thing that keeps a job from fitting.
enum class Lack : std::uint8_t {
  NamedHost,
  Selected,
  Slots,
  IdleHost,
  Memory,
  Gpus,
  Space,
  Spread
};
Lack lackOf(const Hosts& hosts, const JobClass& jobClass, Moment moment);

// Takes what the job needs from the hosts of its layout, `times` over, which splits their classes.
void occupy(std::vector<HostClass>& classes, Layout layout, const JobClass& jobClass,
            std::uint64_t times = 1);

// Takes that many slots, or all that are free.
void occupySlots(std::vector<HostClass>& classes, std::uint64_t slots);

std::vector<std::string> namesOf(std::span<const HostClass> classes, const Layout& layout);

// What `tasks` of the job's tasks need of a resource on one host, in bytes.
std::uint64_t usageOn(const JobClass& jobClass, std::string_view resource, std::uint64_t tasks);

}  // namespace ferry
