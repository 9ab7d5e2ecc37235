#include "cluster_adapter/local/gpu_finder.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>

#include "cluster_adapter/queueing/scheduler_call.h"
#include "cluster_adapter/spool_layout.h"
#include "cluster_adapter/text.h"
#include "platform/text.h"
#include "schema/bounds.h"

namespace ferry::local {
namespace {

constexpr std::string_view kGpuProgram = "nvidia-smi";

// As LSF writes it: `Tesla V100-SXM2-16GB` becomes `TeslaV100_SXM2_16GB`.
std::string gpuModelOf(std::string_view name) {
  std::string model;
  for (const char letter : name) {
    if (letter == '-') model += '_';
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) model += letter;
  }
  return model;
}

// A value that the GPU does not report is in brackets, as `[N/A]`.
std::string_view gpuValueIn(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of(' '), cell.size()));
  return cell.starts_with('[') ? "" : cell;
}

bool isVisibleToGateway(const FoundGpu& gpu, const DriverSettings& settings) {
  constexpr std::string_view kStart = "CUDA_VISIBLE_DEVICES=";
  const auto entry = std::ranges::find_if(
      settings.environment, [&](const std::string& one) { return one.starts_with(kStart); });
  if (entry == settings.environment.end()) return true;
  return std::ranges::any_of(partsOf(std::string_view(*entry).substr(kStart.size()), ", "),
                             [&](std::string_view word) {
                               return word == std::to_string(gpu.device.index) ||
                                      (word.starts_with("GPU-") && gpu.uuid.starts_with(word));
                             });
}

bool hasGpuProgram(const DriverSettings& settings) {
  const std::string path = gatewaysPath(settings);
  return std::ranges::any_of(partsOf(path, ":"), [](std::string_view folder) {
    return ::access(pathIn(folder, kGpuProgram).c_str(), X_OK) == 0;
  });
}

CommandCall gpuQuery(DriverSettings settings, std::string_view moreFields) {
  settings.binDir.clear();
  return schedulerCall(
      settings,
      {std::string(kGpuProgram),
       std::string("--query-gpu=index,uuid,memory.total,driver_version,name").append(moreFields),
       "--format=csv,noheader,nounits"},
      {}, {});
}

}  // namespace

std::vector<FoundGpu> gpusListedIn(std::string_view text) {
  enum Column { Index, Uuid, Memory, Driver, Name, Capability };
  std::vector<FoundGpu> found;
  for (const std::string_view line : linesOf(text)) {
    std::vector<std::string_view> cells = partsOf(line, ",");
    if (cells.size() <= Name || found.size() == bounds::kGpusPerHost) continue;
    cells.resize(Capability + 1);
    std::ranges::transform(cells, cells.begin(), gpuValueIn);
    const std::optional<std::uint32_t> index = wholeNumber<std::uint32_t>(cells[Index]);
    const auto isSame = [&](const FoundGpu& other) { return other.device.index == index; };
    if (!index || std::ranges::any_of(found, isSame)) continue;
    found.push_back({{.index = *index,
                      .model = gpuModelOf(cells[Name]),
                      .memoryBytes = leadingNumber(cells[Memory]) * bounds::kMiB,
                      .driver = std::string(cells[Driver]),
                      .computeCapability = std::string(cells[Capability])},
                     std::string(cells[Uuid])});
  }
  return found;
}

std::vector<GpuDevice> usableGpus(const DriverSettings& settings,
                                  const std::vector<FoundGpu>& found) {
  std::vector<GpuDevice> devices = settings.gpus.value_or(std::vector<GpuDevice>());
  for (const FoundGpu& gpu : found) {
    if (!settings.gpus && isVisibleToGateway(gpu, settings)) devices.push_back(gpu.device);
    const auto stated = std::ranges::find(devices, gpu.device.index, &GpuDevice::index);
    if (stated == devices.end()) continue;
    if (stated->model.empty()) stated->model = gpu.device.model;
    if (stated->memoryBytes == 0) stated->memoryBytes = gpu.device.memoryBytes;
    stated->driver = gpu.device.driver;
    stated->computeCapability = gpu.device.computeCapability;
  }
  return devices;
}

void GpuFinder::find(const DriverSettings& settings, const Done& done) {
  if ((settings.gpus && settings.gpus->empty()) || !hasGpuProgram(settings)) return done({}, "");
  commands_.configure(settings);
  const auto finish = [done](const CommandOutcome& outcome) {
    constexpr int kNoDevices = 6;
    done(gpusListedIn(outcome.out), outcome.exitCode == kNoDevices ? "" : outcome.problem());
  };
  commands_.run(gpuQuery(settings, ",compute_cap"), "",
                [this, finish, plain = gpuQuery(settings, "")](const CommandOutcome& outcome) {
                  // Drivers before 510 do not know the last field.
                  constexpr int kBadArgument = 2;
                  if (outcome.exitCode != kBadArgument) return finish(outcome);
                  commands_.run(plain, "", finish);
                });
}

}  // namespace ferry::local
