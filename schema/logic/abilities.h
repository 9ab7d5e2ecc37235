// An ability is a feature that a cluster offers and a job may need. Its name is what users write,
// so a refusal can quote it, even if only a newer peer knows the feature.
//
//   select[mem] order[mem] same[mem] rusage[mem]   each resource in each section
//   select[bool]                                    boolean resources
//   rusage[mem/task] rusage[mem/host] rusage[mem/job]   a method, where a job may span hosts
//
// In a back end's list, `*` in place of a resource stands for any: `select[*]`, `rusage[*/task]`.
// A leading `!` makes an exception to that: `!select[maxslots]`.
// The other abilities have the constants below. Peers compare the names, so none may change.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/job.h"

namespace ferry {
namespace ability {

inline constexpr std::string_view kTile = "span[ptile]";
inline constexpr std::string_view kTileOfAllSlots = "span[ptile='!']";
inline constexpr std::string_view kBlock = "span[block]";
inline constexpr std::string_view kStripe = "span[stripe]";
inline constexpr std::string_view kGpu = "-gpu";
inline constexpr std::string_view kGpuModel = "-gpu gmodel";
inline constexpr std::string_view kGpuMemory = "-gpu gmem";
inline constexpr std::string_view kGpuMps = "-gpu mps";
inline constexpr std::string_view kHosts = "-m";
inline constexpr std::string_view kHostGroups = "-m with a host group";
inline constexpr std::string_view kFirstHost = "-m !";
inline constexpr std::string_view kExclusive = "-x";
inline constexpr std::string_view kMemoryLimit = "-M";
inline constexpr std::string_view kCpuLimit = "-c";
inline constexpr std::string_view kCopies = "-f";
inline constexpr std::string_view kArrays = "arrays";
inline constexpr std::string_view kPreExec = "-E";
inline constexpr std::string_view kPostExec = "-Ep";
inline constexpr std::string_view kLoginShell = "-L";
inline constexpr std::string_view kInteractive = "-I";
inline constexpr std::string_view kReservation = "-U";
inline constexpr std::string_view kWarningSignal = "-wa";
inline constexpr std::string_view kDirectOutput = "output written while the job runs";
inline constexpr std::string_view kOutputDir = "-outdir";
inline constexpr std::string_view kProcessLimits = "process limits";
inline constexpr std::string_view kBinding = "affinity[]";
inline constexpr std::string_view kWideTasks = "several slots for each task";
inline constexpr std::string_view kFilledHosts = "-nnodes";
inline constexpr std::string_view kGpusOfWideTasks = "GPUs for each task of several slots";
inline constexpr std::string_view kSlurmJobs = "sbatch";
inline constexpr std::string_view kApptainer = "apptainer container";
inline constexpr std::string_view kPodman = "podman container";
// A job in a workspace needs this one only where its folders are not seen and it has no container.
inline constexpr std::string_view kWorkspaces = "workspaces";
// No job needs this one. It means that `ptile` and `stripe` take as many slots on a job's last host
// as on its other hosts.
inline constexpr std::string_view kWholeTiles = "whole tiles";
// No job needs this one either. It means that a job with `gmem` gets only those of a host's GPUs
// that have the memory. Without it, a job that names no model may get any of them.
inline constexpr std::string_view kChosenGpus = "chosen GPUs";

// The runner or the gateway provides these, so every back end has them.
inline constexpr std::array kOfRunner{
    kMemoryLimit,   kCpuLimit,    kCopies,      kArrays,        kPreExec,      kPostExec,
    kLoginShell,    kInteractive, kReservation, kWarningSignal, kDirectOutput, kOutputDir,
    kProcessLimits, kBinding,     kWideTasks,   kFilledHosts,   kHostGroups,   kSlurmJobs};

}  // namespace ability

// Returns ability::kOfRunner, which every back end's list of abilities begins with.
std::vector<std::string> runnerAbilities();

bool isInteractive(const JobClass& jobClass);

struct RuntimeNames {
  ContainerRuntime runtime = ContainerRuntime::None;
  std::string_view program;  // It is also the name in the configuration.
  std::string_view formerProgram;
  std::string_view ability;
};
inline constexpr std::array kRuntimes{
    RuntimeNames{ContainerRuntime::Apptainer, "apptainer", "singularity", ability::kApptainer},
    RuntimeNames{ContainerRuntime::Podman, "podman", "podman", ability::kPodman}};

// The runtime must not be None.
const RuntimeNames& namesOf(ContainerRuntime runtime);
// The runtimes that a list of abilities, or of a job's needs, names.
std::vector<ContainerRuntime> runtimesAmong(std::span<const std::string> abilities);

// Whether a cluster with these abilities can give the job a copy of its workspace.
bool takesWorkspaceOf(const JobClass& jobClass, std::span<const std::string> abilities);

// The abilities in `section`, such as `select[mem]`, for every resource that a HostClass describes.
std::vector<std::string> hostClassAbilities(std::string_view section);

// Whether LSF itself defines the resource, so that it cannot be one of a site's boolean resources.
bool isBuiltInResource(std::string_view name);

// Whether all of a job's tasks are bound to be on one host.
bool isOnOneHost(const JobClass& jobClass);

// How many of the user's tasks fit in that many of the job's slots, with a part counted as one.
std::uint64_t tasksIn(const Requirement& requirement, std::uint64_t slots);

// The first ability that the job class needs and the list lacks, or empty.
std::string missingAbility(const JobClass& jobClass, std::span<const std::string> abilities);

}  // namespace ferry
