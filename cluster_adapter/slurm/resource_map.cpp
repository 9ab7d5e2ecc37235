#include "cluster_adapter/slurm/resource_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>
#include <span>
#include <utility>

#include "cluster_adapter/slurm/sbatch_options.h"
#include "cluster_adapter/text.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"

namespace ferry::slurm {
namespace {

// LSF's word for the model of a host that it cannot tell. Without one, a host would pass any test.
constexpr const char* kUnknownModel = "UNKNOWN";

bool hasAmount(MappedKind kind) {
  return kind == MappedKind::OnHost || kind == MappedKind::Shared || kind == MappedKind::TmpSpace;
}

// The part of a unit that is put down to the arithmetic, and not rounded up or down.
constexpr double kSlack = 1e-9;

CountedResource inJobsUnits(const ResourceMapping& row, std::span<const CountedResource> all) {
  const auto converted = [&](std::int64_t amount) {
    constexpr double kMost = 0x1p62;
    return static_cast<std::int64_t>(
        std::min(static_cast<double>(amount) / row.factor + kSlack, kMost));
  };
  const auto has = std::ranges::find(all, row.backendName, &CountedResource::name);
  if (has == all.end()) return {row.name};
  return {row.name, converted(has->total), converted(has->free)};
}

std::int64_t inSlurmsUnits(const ResourceMapping& row, const Usage& usage) {
  // In thousandths, the sum of all rows still fits.
  constexpr double kMost = 0x1p46;
  const double amount = static_cast<double>(usage.thousandths) / kThousand * row.factor;
  return static_cast<std::int64_t>(std::clamp(std::ceil(amount - kSlack), 1.0, kMost));
}

void describeGpuModel(const ResourceMapping& row, HostClass& host) {
  bool has = host.gpus > 0 && host.gpuModel == row.backendName;
  if (has) host.gpuMemoryBytes = std::max(host.gpuMemoryBytes, row.gpuMemoryBytes);
  for (GpuGroup& group : host.mixedGpus) {
    if (group.model != row.backendName) continue;
    has = true;
    group.memoryBytes = std::max(group.memoryBytes, row.gpuMemoryBytes);
  }
  if (has && row.name != row.backendName)
    host.gpuAliases.edit().push_back({row.name, row.backendName});
}

// The value that the option has so far. sbatch keeps only the last use of an option.
std::string presentValue(const std::vector<std::string>& words, std::string_view name,
                         std::string_view letter) {
  return sitesOption({.options = words}, name, letter);
}

// Adds `NAME:COUNT` to a list, in the place of any default for that name.
void addToList(std::vector<std::string>& words, std::string_view option, std::string_view letter,
               const std::string& name, std::int64_t count) {
  const std::string present = presentValue(words, option, letter);
  std::string list;
  for (const std::string_view entry : partsOf(present, ",")) {
    if (entry != name && entry.substr(0, entry.rfind(':')) != name) list.append(entry).append(",");
  }
  const std::string start = fmt::format("--{}=", option);
  std::erase_if(words, [&](const std::string& word) { return word.starts_with(start); });
  words.push_back(fmt::format("{}{}{}:{}", start, list, name, count));
}

void addFeature(std::vector<std::string>& words, const std::string& feature) {
  std::string present = presentValue(words, "constraint", "-C");
  if (mentions(present, {"|"}) && !mentions(present, {"[", "("})) present = '(' + present + ')';
  words.push_back(fmt::format("--constraint={}{}{}", present, present.empty() ? "" : "&", feature));
}

}  // namespace

ResourceMap::ResourceMap(std::vector<ResourceMapping> configured, const BackendCapacity& capacity,
                         std::vector<CountedResource> licences)
    : rows_(std::move(configured)), licences_(std::move(licences)) {
  std::set<std::string> names;
  for (const HostClass& alike : capacity.hosts) {
    for (const CountedResource& gres : alike.resources) names.insert(gres.name);
  }
  for (const std::string& name : names) addUnmapped(MappedKind::OnHost, name);
  for (const CountedResource& licence : licences_) addUnmapped(MappedKind::Shared, licence.name);
}

// A resource's name has only letters, digits and `_`, so `nvme:fast` becomes `nvme_fast`.
void ResourceMap::addUnmapped(MappedKind kind, const std::string& backendName) {
  std::string name = backendName;
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  const auto isTaken = [&](const ResourceMapping& row) {
    return row.name == name && (hasAmount(row.kind) || row.kind == MappedKind::Feature);
  };
  const auto amounts = std::ranges::count_if(rows_, hasAmount, &ResourceMapping::kind);
  if (std::cmp_less(amounts, bounds::kCountedResources) && !isBuiltInResource(name) &&
      std::ranges::none_of(rows_, isTaken))
    rows_.push_back({kind, std::move(name), backendName});
}

const ResourceMapping* ResourceMap::find(MappedKind kind, std::string_view name) const {
  const auto found = std::ranges::find_if(
      rows_, [&](const ResourceMapping& row) { return row.kind == kind && row.name == name; });
  return found == rows_.end() ? nullptr : &*found;
}

const ResourceMapping* ResourceMap::findAmount(std::string_view name) const {
  const auto found = std::ranges::find_if(
      rows_, [&](const ResourceMapping& row) { return hasAmount(row.kind) && row.name == name; });
  return found == rows_.end() ? nullptr : &*found;
}

void ResourceMap::describe(HostClass& host) const {
  const std::vector<std::string> features = host.features;
  std::vector<CountedResource> amounts;
  for (const ResourceMapping& row : rows_) {
    const bool hasFeature = std::ranges::binary_search(features, row.backendName);
    if (row.kind == MappedKind::Feature) {
      std::erase(host.features, row.name);
      if (hasFeature) host.features.push_back(row.name);
    } else if (row.kind == MappedKind::Model) {
      if (host.model.empty()) host.model = kUnknownModel;
      if (hasFeature && host.model == kUnknownModel) host.model = row.name;
    } else if (row.kind == MappedKind::OnHost) {
      amounts.push_back(inJobsUnits(row, *host.resources));
    } else if (row.kind == MappedKind::TmpSpace) {
      const auto space = static_cast<std::int64_t>(host.tmpBytes / bounds::kMiB) * kThousand;
      amounts.push_back(
          inJobsUnits(row, std::vector{CountedResource{row.backendName, space, space}}));
    } else if (row.kind == MappedKind::GpuModel) {
      describeGpuModel(row, host);
    }
  }
  std::ranges::sort(host.features);
  host.resources = std::move(amounts);
}

void ResourceMap::describe(BackendCapacity& capacity) const {
  if (capacity.abilities.empty()) return;
  std::set<std::string> abilities;
  CopyOnWrite<std::vector<CountedResource>> shared;
  for (const ResourceMapping& row : rows_) {
    if (hasAmount(row.kind))
      abilities.insert({fmt::format("rusage[{}]", row.name), fmt::format("select[{}]", row.name)});
    if (row.kind == MappedKind::Shared) shared.edit().push_back(inJobsUnits(row, licences_));
    if (row.kind == MappedKind::Model) abilities.insert({"select[model]", "same[model]"});
    if (row.kind == MappedKind::Mps) abilities.emplace(ability::kGpuMps);
    if (row.gpuMemoryBytes > 0) abilities.emplace(ability::kGpuMemory);
  }
  capacity.abilities.insert(capacity.abilities.end(), abilities.begin(), abilities.end());
  const auto describeAll = [&](std::vector<HostClass>& classes) {
    for (HostClass& alike : classes) {
      describe(alike);
      alike.sharedResources = shared;
    }
  };
  describeAll(capacity.hosts);
  for (BackendQueue& queue : capacity.queues) describeAll(queue.hosts);
}

void ResourceMap::translateSelect(Requirement& requirement) const {
  for (SelectStep& step : requirement.select.edit()) {
    const ResourceMapping* row = find(MappedKind::Feature, step.text);
    if (row != nullptr && step.operation == Operation::Name) step.text = row->backendName;
  }
}

// The demand states all of these for each host.
void ResourceMap::translateTmpSpace(std::vector<Usage>& usage) const {
  std::int64_t thousandths = 0;
  for (const Usage& one : usage) {
    if (const ResourceMapping* row = find(MappedKind::TmpSpace, one.resource))
      thousandths += inSlurmsUnits(*row, one) * kThousand;
  }
  if (thousandths == 0) return;
  const auto own = std::ranges::find(usage, std::string_view("tmp"), &Usage::resource);
  if (own == usage.end()) return usage.push_back({"tmp", thousandths, Per::Host});
  own->thousandths += thousandths;
}

std::vector<std::string> ResourceMap::options(Demand demand, const std::string& tag) const {
  Requirement& wanted = demand.jobClass.requirement;
  translateSelect(wanted);
  translateTmpSpace(wanted.usage);
  if (const ResourceMapping* row = find(MappedKind::GpuModel, wanted.gpu->model))
    wanted.gpu.edit().model = row->backendName;
  std::vector<std::string> words = sbatchOptions(demand, tag);
  for (const Usage& usage : wanted.usage) {
    // Its row has gone since the job was admitted. Slurm then refuses the job, which must not run
    // without the resource.
    if (!isBuiltInResource(usage.resource) && findAmount(usage.resource) == nullptr)
      addToList(words, "gres", "", usage.resource, inSlurmsUnits({}, usage));
    if (const ResourceMapping* gres = find(MappedKind::OnHost, usage.resource))
      addToList(words, "gres", "", gres->backendName, inSlurmsUnits(*gres, usage));
    if (const ResourceMapping* licence = find(MappedKind::Shared, usage.resource))
      addToList(words, "licenses", "-L", licence->backendName, inSlurmsUnits(*licence, usage));
  }
  if (const ResourceMapping* mps = wanted.gpu->mps ? find(MappedKind::Mps, "mps") : nullptr) {
    mps->isCounted ? addToList(words, "gres", "", mps->backendName, 1)
                   : addFeature(words, mps->backendName);
  }
  return words;
}

}  // namespace ferry::slurm
