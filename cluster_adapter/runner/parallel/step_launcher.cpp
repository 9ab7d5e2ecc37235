#include "cluster_adapter/runner/parallel/step_launcher.h"

#include <filesystem>

#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/job/environment.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "platform/host.h"

namespace ferry {
namespace {

constexpr std::string_view kStandInFolder = "bin-first";
// Holds the path of the real launcher.
constexpr const char* kLauncherVariable = "FERRY_STEP_LAUNCHER";

}  // namespace

void offerStepLauncher(const AttemptFolder& folder, const JobManifest& manifest,
                       Variables& variables) {
  const std::string_view name = backendNode(manifest.adapter).stepLauncher();
  if (!manifest.workspaceCopy || name.empty() || manifest.details.container.isSet()) return;
  const std::string real = findProgram(name, variables["PATH"]);
  if (real.empty()) return;
  const std::string programs = folder.file(kStandInFolder);
  makeFolders(programs, S_IRWXU);
  makeNote(pathIn(programs, name), runnerProgram());
  variables[kLauncherVariable] = real;
  variables["PATH"].insert(0, programs + ':');
}

void actAsStepLauncher(std::span<const std::string> words) {
  namespace fs = std::filesystem;
  const Variables variables = variablesOf(ownEnvironment());
  const std::string real = valueOf(variables, kLauncherVariable);
  if (words.empty() || real.empty() || fs::path(words[0]).filename() != fs::path(real).filename())
    return;
  const AttemptFolder folder(valueOf(variables, kJobFolderVariable));
  const JobManifest manifest = assignmentOfRunningJob(folder).manifest;
  const StepCall call = backendNode(manifest.adapter).readStepCall(words.subspan(1));
  JobCommand launcher{real, {real}, ownEnvironment(), "."};
  launcher.words.insert(launcher.words.end(), call.options.begin(), call.options.end());
  if (!call.command.empty()) {
    const std::string workDir = fs::current_path() / call.workDir;
    launcher.words.insert(launcher.words.end(),
                          {call.workDirOption + pathOnDisk(folder, manifest, workDir),
                           runnerProgram(), std::string(kEnterArgument), folder.path(), workDir});
    launcher.words.insert(launcher.words.end(), call.command.begin(), call.command.end());
  }
  execute(std::move(launcher));
}

}  // namespace ferry
