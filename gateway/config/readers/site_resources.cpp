// ferry.conf: the GPUS key and the BackendResources section.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gateway/config/parse/text.h"
#include "gateway/config/readers/readers.h"
#include "gateway/syntax/resources/resource_words.h"
#include "schema/bounds.h"

namespace ferry::conf {
namespace {

constexpr std::string_view kMpsName = "mps";

std::string parseModelName(std::string_view text) {
  if (!syntax::isPlainName(text))
    throw BadValue(fmt::format("{} is not a name that a job can ask for", shown(text)));
  return std::string(text);
}

MappedKind parseMappedKind(std::string_view text) {
  using enum MappedKind;
  constexpr auto kKinds =
      std::to_array<std::pair<std::string_view, MappedKind>>({{"feature", Feature},
                                                              {"model", Model},
                                                              {"gres", OnHost},
                                                              {"license", Shared},
                                                              {"licence", Shared},
                                                              {"tmp", TmpSpace},
                                                              {"gmodel", GpuModel}});
  for (const auto& [word, kind] : kKinds) {
    if (sameWord(text, word)) return kind;
  }
  throw BadValue(
      fmt::format("{} is none of feature, model, gres, license, tmp and gmodel", shown(text)));
}

// It becomes part of an option, in which other characters have meanings of their own.
std::string parseBackendName(std::string_view text, MappedKind kind) {
  const std::string_view marks = kind == MappedKind::OnHost   ? "_-.:"
                                 : kind == MappedKind::Shared ? "_-.@"
                                                              : "_-.=";
  const auto isAllowed = [&](char c) {
    return isLetterOrDigit(c) || marks.find(c) != std::string_view::npos;
  };
  if (text.empty() || text.size() > bounds::kNameBytes || !std::ranges::all_of(text, isAllowed))
    throw BadValue(fmt::format("{} may hold only letters, digits and {}", shown(text), marks));
  if (kind == MappedKind::OnHost && (text == "gpu" || text.starts_with("gpu:")))
    throw BadValue("jobs ask for GPUs with -gpu; a gmodel row gives a model another name");
  return std::string(text);
}

// `1024`, `0.5` or `1/1024`.
double parseFactor(std::string_view text) {
  constexpr double kMost = 1e15;
  std::string_view rest = text;
  const std::optional<double> above = syntax::parseDecimal(syntax::takeUntil(rest, '/'));
  const std::optional<double> below =
      text.find('/') == std::string_view::npos ? 1.0 : syntax::parseDecimal(rest);
  if (!above || !below || *above <= 0 || *above > kMost * *below || *above < *below / kMost)
    throw BadValue(fmt::format("{} is not a factor such as 1024 or 1/1024", shown(text)));
  return *above / *below;
}

bool isAmount(MappedKind kind) {
  return kind == MappedKind::OnHost || kind == MappedKind::Shared || kind == MappedKind::TmpSpace;
}

ResourceMapping readMapping(const Record& record, Report& report) {
  ResourceMapping mapping;
  const MappedKind& kind = mapping.kind;
  Fields fields(record, report);
  fields.require("KIND", [&](const Entry& entry) { mapping.kind = parseMappedKind(entry.value); });
  fields.require("NAME", [&](const Entry& entry) {
    const bool isModel = kind == MappedKind::Model || kind == MappedKind::GpuModel;
    mapping.name = isModel ? parseModelName(entry.value) : parseFeature(entry.value);
  });
  mapping.backendName = mapping.name;
  fields.read("BACKEND_NAME", [&](const Entry& entry) {
    if (kind == MappedKind::TmpSpace) throw BadValue("a tmp row has none; write -");
    mapping.backendName = parseBackendName(entry.value, kind);
  });
  fields.read("FACTOR", [&](const Entry& entry) {
    if (!isAmount(kind)) throw BadValue("it is for gres, license and tmp rows; write -");
    mapping.factor = parseFactor(entry.value);
  });
  fields.read("GMEM", [&](const Entry& entry) {
    if (kind != MappedKind::GpuModel) throw BadValue("it is for gmodel rows; write -");
    mapping.gpuMemoryBytes = parseMemory(entry.value);
  });
  fields.refuseTheRest();
  if (mapping.name != kMpsName || (kind != MappedKind::Feature && kind != MappedKind::OnHost))
    return mapping;
  mapping.isCounted = kind == MappedKind::OnHost;
  mapping.kind = MappedKind::Mps;
  if (mapping.isCounted && mapping.backendName == kMpsName) {
    report.error(record.place,
                 "the GRES mps is a share of one GPU, which cannot come with whole GPUs; name the "
                 "feature or GRES that starts MPS for a job, or leave the row out");
  }
  return mapping;
}

// Models have names of their own, while all other kinds share the names of resources.
bool clash(const ResourceMapping& a, const ResourceMapping& b) {
  const auto spaceOf = [](MappedKind kind) {
    return kind == MappedKind::Model || kind == MappedKind::GpuModel ? kind : MappedKind::Feature;
  };
  if (spaceOf(a.kind) != spaceOf(b.kind)) return false;
  // A host has one model, but a model may stand for several features.
  return a.kind == MappedKind::Model ? a.backendName == b.backendName : a.name == b.name;
}

}  // namespace

std::vector<GpuDevice> parseGpus(std::string_view text) {
  std::vector<GpuDevice> devices;
  if (sameWord(text, "none")) return devices;
  for (std::string_view word : parseWords(text)) {
    GpuDevice device{.index =
                         parseNumber(syntax::takeUntil(word, ':'), 0, bounds::kGpusPerHost - 1)};
    if (const std::string_view model = syntax::takeUntil(word, ':'); !model.empty())
      device.model = parseModelName(model);
    if (!word.empty()) device.memoryBytes = parseMemory(word);
    if (std::ranges::count(devices, device.index, &GpuDevice::index) > 0)
      throw BadValue(fmt::format("GPU {} is listed twice", device.index));
    devices.push_back(std::move(device));
  }
  return devices;
}

void readBackendResources(const Records& records, Config& config, Report& report) {
  std::vector<ResourceMapping>& all = config.resourceMappings;
  for (const Record& record : records) {
    if (record.section != "BackendResources") continue;
    if (!config.adapter.mapsResources) {
      return report.error(record.place, fmt::format("BackendResources needs ADAPTER = {}",
                                                    adapterNames(&BackendTraits::mapsResources)));
    }
    const std::size_t errorsBefore = report.errors();
    ResourceMapping mapping = readMapping(record, report);
    if (report.errors() > errorsBefore) continue;
    const auto amounts =
        static_cast<std::size_t>(std::ranges::count_if(all, isAmount, &ResourceMapping::kind));
    if (all.size() == bounds::kListEntries ||
        (isAmount(mapping.kind) && amounts == bounds::kCountedResources)) {
      return report.error(record.place,
                          fmt::format("this row is past the bound of {} rows, or {} with amounts",
                                      bounds::kListEntries, bounds::kCountedResources));
    }
    if (std::ranges::any_of(all, [&](const auto& other) { return clash(mapping, other); })) {
      const bool isModel = mapping.kind == MappedKind::Model;
      report.error(record.place, fmt::format("{} already has a row",
                                             shown(isModel ? mapping.backendName : mapping.name)));
    }
    all.push_back(std::move(mapping));
  }
}

}  // namespace ferry::conf
