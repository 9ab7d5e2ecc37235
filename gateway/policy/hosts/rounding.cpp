#include "gateway/policy/hosts/rounding.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <ranges>
#include <tuple>
#include <unordered_map>

#include "schema/bounds.h"
#include "schema/logic/digest.h"
#include "schema/logic/gpu_models.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

struct FreeFigures {
  std::uint32_t slots = 0;
  std::uint32_t mebibytes = 0;
  std::uint16_t gpus = 0;
  bool idle = false;
  std::string gpuModel;
  std::uint32_t hosts = 0;

  auto operator<=>(const FreeFigures&) const = default;

  [[nodiscard]] bool covers(const FreeFigures& other) const {
    return slots >= other.slots && mebibytes >= other.mebibytes && gpus >= other.gpus &&
           (idle || !other.idle) && (other.gpuModel.empty() || gpuModel == other.gpuModel);
  }
  [[nodiscard]] FreeHosts entry() const { return {hosts, slots, mebibytes, gpus, idle, gpuModel}; }
};

// A figure that the back end does not report rules no job out.
template <class Number>
Number freeAmount(std::uint64_t free, std::uint64_t all, HostTraits traits) {
  constexpr std::uint64_t kMost = std::numeric_limits<Number>::max();
  return static_cast<Number>(all == 0 && traits.partlyKnown ? kMost : std::min(free, kMost));
}

// See FreeHosts::gpuModel.
std::string freeModelsOf(const HostClass& alike) {
  std::string models = alike.gpuModel;
  for (const GpuGroup& group : alike.mixedGpus) {
    if (group.freeGpus > 0) models += (models.empty() ? "" : ",") + group.model;
  }
  for (const GpuAlias& alias : alike.gpuAliases) {
    if (suitableGpus(alike, {.model = alias.name}, false).freeGpus > 0)
      models += (models.empty() ? "" : ",") + alias.name;
  }
  return models;
}

// How many GPUs are free of whichever of those models a job names.
std::uint32_t freeOfEachModel(const HostClass& alike) {
  std::uint32_t least = alike.freeGpus;
  for (const GpuGroup& group : alike.mixedGpus) {
    if (group.freeGpus > 0) least = std::min(least, group.freeGpus);
  }
  return least;
}

std::vector<FreeFigures> freeFiguresOf(const Hosts& hosts) {
  std::vector<FreeFigures> all;
  for (const HostClass& alike : hosts.classes) {
    if (alike.freeSlots == 0 || alike.hosts == 0) continue;
    const bool idle = alike.freeSlots >= alike.slots;
    const std::uint64_t bytes = alike.freeMemoryBytes + (idle ? bounds::kMiB - 1 : 0);
    const auto gpus = freeAmount<std::uint16_t>(idle ? alike.freeGpus : freeOfEachModel(alike),
                                                alike.gpus, hosts.traits);
    all.push_back({alike.freeSlots,
                   freeAmount<std::uint32_t>(bytes / bounds::kMiB, alike.memoryBytes, hosts.traits),
                   gpus, idle, gpus == 0 ? "" : freeModelsOf(alike), alike.hosts});
  }
  return all;
}

// Moves out of `all` the hosts that no other host covers, or an even sample of `most` of them.
std::vector<FreeFigures> takeBest(std::vector<FreeFigures>& all, std::size_t most) {
  std::vector<FreeFigures*> best;
  for (FreeFigures& one : all) {
    const auto covering =
        std::ranges::find_if(best, [&](const FreeFigures* other) { return other->covers(one); });
    if (covering != best.end()) {
      // A host that has covered one is likely to cover the next.
      std::iter_swap(covering, best.begin() + (covering - best.begin()) / 2);
      continue;
    }
    std::erase_if(best, [&](const FreeFigures* other) { return one.covers(*other); });
    // The bound keeps the search linear if hardly any host covers another.
    if (best.size() < 8 * most) best.push_back(&one);
  }
  std::ranges::sort(best, std::greater(), [](const FreeFigures* one) { return *one; });
  std::vector<FreeFigures> taken;
  const std::size_t count = std::min(best.size(), most);
  for (std::size_t i = 0; i < count; ++i) {
    FreeFigures& one = *best[i * (best.size() - 1) / std::max<std::size_t>(count - 1, 1)];
    taken.push_back(one);
    one.hosts = 0;
  }
  std::erase_if(all, [](const FreeFigures& one) { return one.hosts == 0; });
  return taken;
}

// Hosts with figures that are close.
class HostCell {
 public:
  explicit HostCell(const FreeFigures& first) : least_(first) { least_.hosts = 0; }

  void add(const FreeFigures& one) {
    least_.hosts += one.hosts;
    least_.mebibytes = std::min(least_.mebibytes, one.mebibytes);
    least_.gpus = std::min(least_.gpus, one.gpus);
    least_.idle = least_.idle && one.idle;
    if (one.gpuModel != least_.gpuModel) least_.gpuModel = {};
    mostMebibytes_ = std::max(mostMebibytes_, one.mebibytes);
    mostGpus_ = std::max(mostGpus_, one.gpus);
    slots_ += std::uint64_t{one.hosts} * one.slots;
  }

  // The slots are shared out evenly, which takes a second entry if some are left over.
  void appendTo(std::vector<FreeHosts>& entries) const {
    FreeHosts entry = least_.entry();
    if (entry.idle) std::tie(entry.mebibytes, entry.gpus) = std::pair(mostMebibytes_, mostGpus_);
    entry.slots = static_cast<std::uint32_t>(slots_ / entry.hosts);
    const auto withOneMore = static_cast<std::uint32_t>(slots_ % entry.hosts);
    entry.hosts -= withOneMore;
    entries.push_back(entry);
    entry.hosts = withOneMore;
    ++entry.slots;
    if (withOneMore > 0) entries.push_back(std::move(entry));
  }

 private:
  FreeFigures least_;
  std::uint32_t mostMebibytes_ = 0;
  std::uint16_t mostGpus_ = 0;
  std::uint64_t slots_ = 0;
};

// Numbers the steps of a logarithmic scale, on which a step is `sixteenths` of a doubling.
std::uint32_t stepOf(std::uint32_t amount, std::uint32_t sixteenths) {
  if (amount == 0) return 0;
  const auto width = static_cast<std::uint32_t>(std::bit_width(amount));
  const auto fraction = static_cast<std::uint32_t>(std::uint64_t{amount} << 5U >> width) - 16;
  return 1 + ((width - 1) * 16 + fraction) / sixteenths;
}

// Nothing if that takes more than `most` entries.
std::optional<std::vector<FreeHosts>> inSteps(std::span<const FreeFigures> all,
                                              std::uint32_t sixteenths, std::size_t most) {
  using Key = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, bool, std::string_view>;
  std::map<Key, HostCell> cells;
  for (const FreeFigures& one : all) {
    const Key key{one.idle ? one.slots : stepOf(one.slots, sixteenths),
                  stepOf(one.mebibytes, sixteenths), stepOf(one.gpus, sixteenths), one.idle,
                  one.gpuModel};
    cells.try_emplace(key, one).first->second.add(one);
    if (cells.size() > most) return std::nullopt;
  }
  std::vector<FreeHosts> entries;
  for (const auto& [key, cell] : cells) cell.appendTo(entries);
  return entries.size() <= most ? std::optional(std::move(entries)) : std::nullopt;
}

std::vector<FreeHosts> merged(std::span<const FreeFigures> all, std::size_t most) {
  for (const std::uint32_t sixteenths : {1U, 4U, 8U, 16U, 24U, 32U, 48U, 64U, 128U, 512U}) {
    if (auto entries = inSteps(all, sixteenths, most)) return std::move(*entries);
  }
  HostCell whole(all.front());
  for (const FreeFigures& one : all) whole.add(one);
  std::vector<FreeHosts> entries;
  whole.appendTo(entries);
  return entries;
}

std::uint64_t digestOfBuild(const HostClass& alike) {
  Digest digest;
  digest.add(alike.slots, alike.memoryBytes, alike.gpus, alike.tmpBytes, alike.swapBytes);
  digest.add(alike.type, alike.model, alike.gpuModel);
  for (const std::string& feature : alike.features) digest.add(feature);
  for (const GpuGroup& group : alike.mixedGpus)
    digest.add(group.model, group.gpus, group.memoryBytes);
  digest.add(alike.gpuMemoryBytes);
  for (const GpuAlias& alias : alike.gpuAliases) digest.add(alias.name, alias.model);
  for (const auto* resources : {&alike.resources, &alike.sharedResources}) {
    for (const CountedResource& one : *resources) digest.add(one.name, one.total);
  }
  return digest.value();
}

}  // namespace

std::vector<FreeHosts> roundHosts(const Hosts& hosts, std::size_t most) {
  std::vector<FreeFigures> rest = freeFiguresOf(hosts);
  std::vector<FreeHosts> entries;
  if (rest.size() > most) {
    std::vector<FreeFigures> best = takeBest(rest, most / 2);
    entries = merged(rest, most - best.size());
    rest = std::move(best);
  }
  // The best hosts come last, so that a layout uses them only for jobs that fit nowhere else.
  for (const FreeFigures& one : rest) entries.push_back(one.entry());
  return entries;
}

std::vector<HostClass> toClasses(std::span<const FreeHosts> free) {
  std::vector<HostClass> classes;
  classes.reserve(free.size());
  for (const FreeHosts& some : free) {
    const std::uint64_t bytes = std::uint64_t{some.mebibytes} * bounds::kMiB;
    // A total of zero would mean that the figure is not known.
    classes.push_back({.hosts = some.hosts,
                       .slots = some.slots + (some.idle ? 0 : 1),
                       .freeSlots = some.slots,
                       .memoryBytes = bytes + 1,
                       .freeMemoryBytes = bytes,
                       .gpus = some.gpus + 1U,
                       .freeGpus = some.gpus,
                       .gpuModel = some.gpuModel});
    if (some.gpuModel.find(',') == std::string::npos) continue;
    for (const auto model : std::views::split(some.gpuModel, ','))
      classes.back().mixedGpus.push_back({{model.begin(), model.end()}, some.gpus + 1U, some.gpus});
  }
  return classes;
}

std::vector<HostClass> mergedByBuild(std::span<const HostClass> classes) {
  std::vector<HostClass> builds;
  std::unordered_map<std::uint64_t, std::size_t> places;
  for (const HostClass& alike : classes) {
    const auto [place, added] = places.try_emplace(digestOfBuild(alike), builds.size());
    if (!added) {
      builds[place->second].hosts += alike.hosts;
      continue;
    }
    HostClass& build = builds.emplace_back(alike);
    build.names.clear();
    build.freeMemoryBytes = build.freeGpus = build.freeSlots = 0;
  }
  return builds;
}

std::uint64_t digestOfSizes(std::span<const HostClass> classes) {
  std::uint64_t sum = 0;
  for (const HostClass& alike : classes) {
    const std::uint64_t build = digestOfBuild(alike);
    const auto addHost = [&](const std::string& name) {
      Digest digest;
      digest.add(build, name);
      sum += digest.value();
    };
    sum += alike.hosts * build;
    if (alike.hosts == 1) {
      addHost(alike.names);
    } else {
      std::ranges::for_each(expandHostList(alike.names), addHost);
    }
  }
  return sum;
}

}  // namespace ferry
