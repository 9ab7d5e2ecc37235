#include "cluster_adapter/runner/surroundings/container.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/job/variables.h"
#include "cluster_adapter/runner/job/work_folder.h"
#include "cluster_adapter/runner/parallel/launch_board.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"
#include "cluster_adapter/runner/surroundings/container_init.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "cluster_adapter/spool/file_copy.h"
#include "cluster_adapter/spool/spooled_file.h"
#include "cluster_adapter/text.h"
#include "platform/child_process.h"
#include "platform/hash.h"
#include "platform/host.h"
#include "schema/logic/abilities.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

using CommandLine = std::vector<std::string>;

// A runtime's program, and the environment that it runs in. None of the job's variables is in that,
// since they would configure the runtime for another host.
class Runtime {
 public:
  Runtime(const AttemptFolder& folder, const Assignment& assignment,
          Variables ofNode = variablesOf(ownEnvironment()))
      : account_(assignment.manifest.account), variables_(std::move(ofNode)) {
    const std::string path =
        fmt::format("{}:{}:{}", valueOf(variables_, "PATH"), assignment.gatewayPath, kSystemPath);
    const RuntimeNames& names = namesOf(assignment.manifest.details.container.runtime);
    program_ = findProgram(names.program, path);
    if (program_.empty()) program_ = findProgram(names.formerProgram, path);
    variables_["PATH"] = fmt::format("{}:{}:/usr/sbin", parentOf(program_), kSystemPath);
    variables_["HOME"] = account_.home;
    variables_["USER"] = account_.name;
    if (names.runtime == ContainerRuntime::Podman && !variables_.contains("XDG_RUNTIME_DIR"))
      offerRuntimeFolder(folder);
  }

  [[nodiscard]] bool exists() const { return !program_.empty(); }
  void set(const std::string& name, std::string value) { variables_[name] = std::move(value); }

  // Returns the last line that it prints. Throws std::runtime_error with its complaint.
  std::string run(CommandLine words) const {
    words.insert(words.begin(), program_);
    ChildProcess child(
        {.words = std::move(words), .environment = entriesOf(variables_), .folder = "/"});
    if (child.wait(-1) != 0) throw std::runtime_error(lastLineOf(child.errors()));
    return lastLineOf(child.output());
  }

  [[noreturn]] void become(CommandLine words) const {
    if (!exists()) throw std::runtime_error("this node lacks the job's container runtime");
    words.insert(words.begin(), program_);
    execute({program_, std::move(words), entriesOf(variables_), "/"});
  }

 private:
  // podman runs all of a user's containers in the mount namespace of the first. So clusters that
  // share a host, and see different files, must not share this folder.
  void offerRuntimeFolder(const AttemptFolder& folder) {
    const std::string path = fmt::format("/tmp/ferry-{:016x}", digestOf(parentOf(folder.path())));
    ::mkdir(path.c_str(), S_IRWXU);
    struct stat status{};
    if (::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
        status.st_uid == ::geteuid())
      variables_["XDG_RUNTIME_DIR"] = path;
  }

  static std::string lastLineOf(const std::string& text) {
    const std::vector<std::string_view> lines = linesOf(text);
    return lines.empty() ? "" : std::string(lines.back());
  }

  const Account& account_;
  std::string program_;
  Variables variables_;
};

// The job's user may be unable to reach the runner's file by its path.
std::string reachableRunner(const AttemptFolder& folder) {
  if (std::string program = runnerProgram(); ::access(program.c_str(), X_OK) == 0) return program;
  std::string copy = folder.file("runner");
  if (!exists(copy)) {
    replaceFile(openFile("/proc/self/exe", O_RDONLY), copy,
                fmt::format("{}.{:x}", copy, randomNumber()), S_IRWXU, [] {});
  }
  return copy;
}

// Both runtimes read a mount as one line of CSV.
std::string mountOption(const std::string& source, const std::string& target) {
  const auto quoted = [](const std::string& field) {
    std::string text = "\"";
    for (const char letter : field) text.append(letter == '"' ? 2 : 1, letter);
    return text + '"';
  };
  return fmt::format("--mount=type=bind,{},{}", quoted("source=" + source),
                     quoted("destination=" + target));
}

// By the path inside, so that a folder is mounted before those below it.
std::map<std::string, std::string> foldersToShow(const AttemptFolder& folder,
                                                 const JobManifest& manifest,
                                                 const std::string& workDir) {
  const JobDetails& details = manifest.details;
  std::vector<std::string> paths{"/tmp", manifest.account.home, folder.path(),
                                 details.workspace.root, details.workspace.alias};
  const std::string scratch = scratchFolder(folder, manifest.key);
  if (workDir.starts_with(scratch)) {
    paths.push_back(scratch);
  } else if (!pathInWorkspace(details.workspace, workDir)) {
    paths.push_back(workDir);
  }
  std::map<std::string, std::string> sources;
  for (const std::string& path : paths) {
    const std::string source = pathOnDisk(folder, manifest, path);
    if (path.size() > 1 && ::access(pathIn(source, ".").c_str(), X_OK) == 0) sources[path] = source;
  }
  sources[std::string(kRunnerInContainer)] = reachableRunner(folder);
  return sources;
}

// Apptainer makes no mount point inside a folder of the node's. So where the node lacks the
// workspace's path, a folder of the spool that has the rest of that path covers its beginning.
std::vector<std::string> coverAbsentFolders(const AttemptFolder& folder, const Workspace& workspace,
                                            std::map<std::string, std::string>& sources) {
  std::vector<std::string> covers;
  for (const std::string& path : {workspace.root, workspace.alias}) {
    const std::string absent = firstAbsentPart(folder, path);
    if (absent.empty() || (absent == path && isRealFolder(path))) continue;
    const auto holdsIt = [&](const auto& shown) { return absent.starts_with(shown.first + '/'); };
    if (!isRealFolder(absent) && std::ranges::none_of(sources, holdsIt)) continue;
    const std::string& cover =
        covers.emplace_back(isRealFolder(absent) ? absent : parentOf(absent));
    sources[cover] = folder.file("around") + cover;
    for (const auto& [target, source] : sources) {
      if (target.starts_with(cover + '/')) makeFolders(folder.file("around") + target, S_IRWXU);
    }
  }
  return covers;
}

// The image as the runtime is to be given it. A file that has come from the origin is in the spool.
std::string imageHere(const AttemptFolder& folder, const Container& container) {
  const std::string path = imagePath(container);
  const SpooledFile sent(folder.path(), {Part::Image});
  if (path.empty()) return container.image;
  const std::string here = sent.whole() ? WorkingCopy(sent.path()).tree() : path;
  checked(::access(here.c_str(), R_OK), "the container's image " + path);
  return container.image.substr(0, container.image.size() - path.size()) + here;
}

bool usesGpus(const JobManifest& manifest) {
  return manifest.spec.jobClass->requirement.gpu->count > 0;
}

CommandLine apptainerOptions(const AttemptFolder& folder, const JobManifest& manifest,
                             const std::string& image, Runtime& runtime) {
  CommandLine words{"--silent", "exec", "--cleanenv", "--no-mount=home,cwd,tmp", "--pwd=/"};
  if (usesGpus(manifest)) words.emplace_back(exists("/dev/kfd") ? "--rocm" : "--nv");
  if (!isRealFolder(image) && ::access("/dev/fuse", R_OK | W_OK) != 0) {
    words.emplace_back("--unsquash");
    // What a killed runtime has unpacked then goes with the attempt's folder.
    makeFolders(folder.file("unpacked"), S_IRWXU);
    runtime.set("APPTAINER_TMPDIR", folder.file("unpacked"));
  }
  return words;
}

std::string labelOf(const JobManifest& manifest) { return "ferry=" + attemptName(manifest.key); }

// The job stays in its scheduler's control group and its node's network, as any job does. The
// container's root is the job's user outside.
CommandLine podmanOptions(const JobManifest& manifest, const JobCommand& command) {
  CommandLine words = copiedParts(
      "run --rm --quiet --interactive --read-only --network=host --uts=host "
      "--sig-proxy=false --log-driver=none --user=0 --entrypoint= --workdir=/ "
      "--security-opt=label=disable",
      " ");
  words.insert(words.begin(), "--cgroup-manager=cgroupfs");
  // podman prefers crun, which refuses a host that has both versions of control groups.
  if (exists("/sys/fs/cgroup/unified") && !findProgram("runc", "/usr/sbin:/usr/bin").empty())
    words.insert(words.begin(), "--runtime=runc");
  words.push_back(mountOption("/dev/shm", "/dev/shm"));
  words.push_back("--label=" + labelOf(manifest));
  if (manifest.details.interaction == Interaction::Terminal && ::isatty(STDIN_FILENO) == 1)
    words.emplace_back("--tty");
  if (usesGpus(manifest)) {
    // The job's CUDA_VISIBLE_DEVICES counts among all of the node's GPUs.
    const bool isAmd = !valueOf(variablesOf(command.environment), "ROCR_VISIBLE_DEVICES").empty() &&
                       exists("/dev/kfd");
    words.emplace_back(isAmd ? "--device=amd.com/gpu=all" : "--device=nvidia.com/gpu=all");
  }
  return words;
}

// An archive is loaded and then run by its id, since another job may load another under its name.
CommandLine podmanImage(const Runtime& runtime, const std::string& image) {
  if (!image.starts_with('/')) return {image};
  if (std::filesystem::is_directory(image)) return {"--rootfs", image};
  try {
    return {runtime.run({"pull", "--quiet", "docker-archive:" + image})};
  } catch (const std::runtime_error&) {
    return {runtime.run({"pull", "--quiet", "oci-archive:" + image})};
  }
}

void extend(CommandLine& words, const CommandLine& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace

bool wakeRuntime(const AttemptFolder& folder, const Assignment& assignment) try {
  const Runtime runtime(folder, assignment);
  if (runtime.exists() && assignment.manifest.details.container.runtime == ContainerRuntime::Podman)
    runtime.run({"ps", "--quiet"});
  return runtime.exists();
} catch (const std::runtime_error& error) {
  fmt::print(stderr, "ferry-runner: {}\n", error.what());
  return false;
}

void executeInContainer(const AttemptFolder& folder, const Assignment& assignment,
                        JobCommand command) {
  const JobManifest& manifest = assignment.manifest;
  const Container& container = manifest.details.container;
  const bool isPodman = container.runtime == ContainerRuntime::Podman;
  // A task on another node is started with the job's variables.
  Runtime runtime(
      folder, assignment,
      isUnderScheduler(manifest) ? savedBackendVariables(folder) : variablesOf(ownEnvironment()));
  const std::string image = imageHere(folder, container);
  CommandLine words = isPodman ? podmanOptions(manifest, command)
                               : apptainerOptions(folder, manifest, image, runtime);
  std::map<std::string, std::string> shown = foldersToShow(folder, manifest, command.workDir);
  const CommandLine readOnly = manifest.workspaceCopy
                                   ? coverAbsentFolders(folder, manifest.details.workspace, shown)
                                   : CommandLine();
  for (const auto& [target, source] : shown)
    words.push_back(mountOption(source, target) +
                    (std::ranges::count(readOnly, target) > 0 ? ",ro" : ""));
  extend(words, container.options);
  extend(words, isPodman ? podmanImage(runtime, image) : CommandLine{image});
  const std::string file = folder.file(fmt::format("command.{:x}", randomNumber()));
  writeFile(file, encode(command), S_IRUSR | S_IWUSR);
  extend(words, {std::string(kRunnerInContainer), std::string(kInitArgument), file,
                 std::to_string(::geteuid()), std::to_string(::getegid())});
  runtime.become(std::move(words));
}

void removeContainers(const AttemptFolder& folder, const Assignment& assignment) try {
  if (assignment.manifest.details.container.runtime != ContainerRuntime::Podman) return;
  Runtime(folder, assignment)
      .run({"rm", "--force", "--time=0", "--filter=label=" + labelOf(assignment.manifest)});
} catch (const std::runtime_error&) {
  // The job's result does not depend on it.
}

}  // namespace ferry
