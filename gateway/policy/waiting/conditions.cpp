#include "gateway/policy/waiting/conditions.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "gateway/policy/hosts/misfit.h"
#include "gateway/policy/placement/plans.h"
#include "schema/logic/abilities.h"
#include "schema/logic/digest.h"
#include "schema/logic/requirement_text.h"

namespace ferry {
namespace {

// Rounds `amount` down to as few leading bits as leave `isTooMuch` true. It must be true of
// `amount`.
template <class Number, class Predicate>
Number roundedDown(Number amount, Predicate isTooMuch) {
  const auto whole = static_cast<std::uint64_t>(amount);
  const auto width = static_cast<unsigned>(std::bit_width(whole));
  std::uint64_t tried = 0;
  for (unsigned kept = 1; kept < width; ++kept) {
    const std::uint64_t rounded = whole >> (width - kept) << (width - kept);
    if (rounded == whole) break;
    if (std::exchange(tried, rounded) != rounded && isTooMuch(static_cast<Number>(rounded)))
      return static_cast<Number>(rounded);
  }
  return amount;
}

Usage* memoryIn(Requirement& requirement) {
  const auto found =
      std::ranges::find(requirement.usage, std::string_view("mem"), &Usage::resource);
  return found == requirement.usage.end() ? nullptr : &*found;
}

// With other layouts, less memory might lead to a choice of hosts that does not work out.
bool fitsBetterWithLessMemory(const Requirement& requirement, std::uint32_t tasks) {
  const Span span = requirement.span;
  const bool wholeTiles = span.kind == SpanKind::Tile && span.tasks > 0 && tasks % span.tasks == 0;
  return (span.kind == SpanKind::Any || span.kind == SpanKind::OneHost || wholeTiles) &&
         std::ranges::none_of(requirement.hosts, &HostChoice::first);
}

// How many tasks the job must be able to put on one of its hosts.
std::uint32_t tasksOnFullestHost(const JobClass& jobClass) {
  const Span span = jobClass.requirement.span;
  if (span.kind == SpanKind::OneHost) return jobClass.tasks;
  return span.kind == SpanKind::Tile ? std::clamp(span.tasks, 1U, jobClass.tasks) : 1;
}

// A job of `tasks` on one host, with the memory and the GPUs that the job needs on its fullest.
JobClass leastOnAHost(const JobClass& jobClass, std::uint32_t tasks) {
  const Requirement& wanted = jobClass.requirement;
  JobClass least{.tasks = tasks,
                 .requirement = {.span = {SpanKind::OneHost}, .exclusive = wanted.exclusive}};
  if (const std::uint64_t mebibytes =
          usageOn(jobClass, "mem", tasksOnFullestHost(jobClass)) / bounds::kMiB)
    least.requirement.usage = {
        {"mem", static_cast<std::int64_t>(mebibytes) * kThousand, Per::Host}};
  if (wanted.gpu->count > 0)
    least.requirement.gpu = GpuRequest{wanted.gpu->count, Per::Host, wanted.gpu->model};
  return least;
}

// The simplest job that is no larger than this one, and of which `isHeldBack` is still true.
template <class Predicate>
JobClass simplest(const JobClass& jobClass, Predicate isHeldBack) {
  JobClass simple = leastOnAHost(jobClass, 1);
  if (!isHeldBack(simple)) simple = leastOnAHost(jobClass, tasksOnFullestHost(jobClass));
  if (!isHeldBack(simple)) simple = withoutDetails(jobClass);
  if (!fitsBetterWithLessMemory(simple.requirement, simple.tasks) || !isHeldBack(simple))
    simple = {.tasks = jobClass.tasks, .requirement = jobClass.requirement};
  Usage* memory = memoryIn(simple.requirement);
  if (memory == nullptr || !fitsBetterWithLessMemory(simple.requirement, simple.tasks))
    return simple;
  const std::int64_t asked = memory->thousandths;
  const auto isTooMuch = [&](std::int64_t amount) {
    memory->thousandths = amount;
    return isHeldBack(simple);
  };
  memory->thousandths = isTooMuch(0) ? 0 : roundedDown(asked, isTooMuch);
  return simple;
}

RoomWanted roomWanted(RouteName name, JobClass jobClass, std::optional<Seconds> run = {}) {
  Usage* memory = memoryIn(jobClass.requirement);
  const std::int64_t amount = memory == nullptr ? 0 : std::exchange(memory->thousandths, 0);
  return {std::move(name), jobClass.tasks, std::move(jobClass.requirement), run, amount};
}

// For a job that fits, but would be in the way of a plan or a reservation.
RoomWanted roomBesidePlans(const Plans& plans, const JobClass& jobClass, const Route& route,
                           RouteName name) {
  // A far longer limit counts as none, and then a reservation does not keep the job out.
  constexpr Seconds kLongestRounded = std::chrono::years(1);
  Seconds run = jobClass.limits.runTime;
  const auto isKeptOut = [&](JobClass some, Seconds limit) {
    some.queue = jobClass.queue;
    some.limits.runTime = limit;
    return plans.keepsOut(route, some);
  };
  JobClass simple = simplest(jobClass, [&](const JobClass& some) { return isKeptOut(some, run); });
  if (run < kLongestRounded)
    run = Seconds(
        roundedDown(run.count(), [&](auto less) { return isKeptOut(simple, Seconds(less)); }));
  return roomWanted(std::move(name), std::move(simple), run);
}

RoomWanted roomFor(const Plans& plans, const JobClass& jobClass, const Route& route,
                   RouteName name) {
  const Room& room = route.room;
  if (route.keptForOthers) return roomBesidePlans(plans, jobClass, route, std::move(name));
  if (jobClass.tasks > room.freeSlots) {
    const std::uint64_t mayWait = room.backlogJobs > 0 ? room.backlogTasks : 0;
    const std::uint64_t most = std::max(room.freeSlots, jobClass.tasks > mayWait ? mayWait : 0);
    return {std::move(name), most == 0 ? 1 : roundedDown(jobClass.tasks, [&](std::uint32_t tasks) {
              return tasks > most;
            })};
  }
  if (fitsNow(room, jobClass)) return {std::move(name)};
  return roomWanted(std::move(name),
                    simplest(jobClass, [&](const JobClass& some) { return !fitsNow(room, some); }));
}

LimitWanted limitWanted(const LimitBlock& block) {
  const auto isTooMuch = [&](std::uint64_t amount) {
    return block.used + amount > block.limit->max;
  };
  return {block.counter, isTooMuch(1) ? 1 : roundedDown(block.wanted, isTooMuch)};
}

std::uint64_t folderDigest(const Capacity& capacity, std::string_view cluster,
                           std::string_view user) {
  const Summary& summary = *capacity.findPeer(cluster)->summary();
  Digest digest;
  digest.add(summary.revision, summary.sharedFiles, capacity.sight.versionFor(user),
             takesWorkspaceOf({}, summary.abilities));
  return digest.value();
}

}  // namespace

std::optional<WaitCondition> conditionFor(const PlacementInputs& inputs, const JobClass& jobClass,
                                          const Route& route, Backlogged job) {
  RouteName name{std::string(route.cluster), std::string(route.queue), route.local, job};
  // A peer's host names arrive apart from its summary, so no digest shows when they have. They also
  // decide whether such a job counts as sent away.
  const bool byName = usesNames(jobClass.requirement);
  if (route.refusal != nullptr) return roomFor(inputs.plans, jobClass, route, std::move(name));
  switch (route.obstacle) {
    case Obstacle::NoQueue:
    case Obstacle::AccountRefused:
    case Obstacle::GroupUnknown:
    case Obstacle::RemoteOnly:
    case Obstacle::NotChosen:
    case Obstacle::FwdUsers:
    case Obstacle::NoPeer:
      return std::nullopt;
    case Obstacle::Credentials:
      if (!byName) return std::nullopt;
      break;
    case Obstacle::Files:
      if (byName) break;
      return ChangeWanted{std::move(name), jobClass.user,
                          folderDigest(inputs.capacity, route.cluster, jobClass.user)};
    case Obstacle::TooBig:
      if (byName) break;
      return ChangeWanted{std::move(name), "", route.room.sizes()};
    case Obstacle::Limit:
      // What a recall would give up is not in the counter's room.
      if (inputs.givenUp) break;
      if (!route.limit->unknownGroup.empty()) return std::nullopt;
      return limitWanted(*route.limit);
    default:
      break;
  }
  return roomFor(inputs.plans, jobClass, route, std::move(name));
}

bool replaces(const WaitCondition& newer, const WaitCondition& older) {
  if (std::holds_alternative<ChangeWanted>(older)) return true;
  const auto* limit = std::get_if<LimitWanted>(&newer);
  return newer.index() == older.index() &&
         (limit == nullptr || limit->counter == std::get<LimitWanted>(older).counter);
}

bool isHarder(const WaitCondition& harder, const WaitCondition& easier) {
  const auto* more = std::get_if<RoomWanted>(&harder);
  const auto* less = std::get_if<RoomWanted>(&easier);
  return more != nullptr && less != nullptr && more->memory >= less->memory &&
         std::tie(more->tasks, more->run, more->requirement, more->route) ==
             std::tie(less->tasks, less->run, less->requirement, less->route) &&
         fitsBetterWithLessMemory(more->requirement, more->tasks);
}

bool WaitConditionTest::isMet(const WaitCondition& condition) {
  if (const auto* room = std::get_if<RoomWanted>(&condition)) return isMet(*room);
  if (const auto* limit = std::get_if<LimitWanted>(&condition))
    return limit->amount <= inputs_.limits.roomIn(limit->counter);
  const auto& change = std::get<ChangeWanted>(condition);
  return change.digest != (change.user.empty()
                               ? routeNamed(change.route).room.sizes()
                               : folderDigest(inputs_.capacity, change.route.cluster, change.user));
}

bool WaitConditionTest::isMet(const RoomWanted& wanted) {
  const Route& route = routeNamed(wanted.route);
  const Room& room = route.room;
  if (route.obstacle != Obstacle::None) return false;
  if (room.backlogJobs > 0 && wanted.tasks <= room.backlogTasks &&
      !inputs_.plans.hasAny(route.cluster))
    return true;
  if (wanted.tasks > room.freeSlots) return false;
  JobClass jobClass{.tasks = wanted.tasks, .requirement = wanted.requirement};
  if (Usage* memory = memoryIn(jobClass.requirement)) memory->thousandths = wanted.memory;
  if (!fitsNow(room, jobClass)) return false;
  if (!wanted.run) return true;
  jobClass.queue = std::string(route.queue);
  jobClass.limits.runTime = *wanted.run;
  return !inputs_.plans.keepsOut(route, jobClass);
}

std::optional<std::uint64_t> WaitConditionTest::stateOf(const RouteName& name) {
  if (inputs_.plans.isPlannable(name.cluster)) return std::nullopt;
  const Route& route = routeNamed(name);
  const Room& room = route.room;
  Digest digest;
  digest.add(route.obstacle, room.growth, room.backlogJobs, room.backlogTasks, room.reservedSlots);
  return digest.value();
}

const Route& WaitConditionTest::routeNamed(const RouteName& name) {
  if (name_ == name) return route_;
  name_ = name;
  route_ = {.cluster = name_->cluster, .queue = name_->queue, .local = name.local};
  const Config& config = *inputs_.rules.config;
  bool takesJobs = false;
  if (name.local) {
    const QueueConfig* queue = config.findQueue(name.queue);
    const LocalCapacity& local = inputs_.capacity.local;
    route_.room =
        queue == nullptr ? local.room(config, {}, name.job) : local.room(config, *queue, name.job);
    takesJobs = true;
  } else if (const PeerCapacity* peer = inputs_.capacity.findPeer(name.cluster);
             peer != nullptr && peer->summary()) {
    const std::optional<Room> offered = peer->room(name.queue);
    route_.room = offered ? *offered : peer->wholeRoom();
    takesJobs = offered && peer->usable && !inputs_.rules.drainedPeers.contains(name.cluster);
  }
  if (!takesJobs || !route_.room.problem.empty()) route_.obstacle = Obstacle::LinkDown;
  return route_;
}

}  // namespace ferry
