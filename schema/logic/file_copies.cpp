#include "schema/logic/file_copies.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "platform/files/file_set.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/retry_rules.h"

namespace ferry {
namespace {

// For comparing paths where the attempt is not known. %J and %I become numbers that differ from
// each other, and from any that a user would type.
AttemptKey anyAttempt() {
  return {.id = {std::numeric_limits<std::uint64_t>::max()},
          .index = std::numeric_limits<std::uint32_t>::max()};
}

// The working folder is not known until the job starts, and is the same for both names.
bool nameOneFile(const AttemptKey& key, const std::string& first, const std::string& second) {
  return resolveJobFile(first, key, ".", "~") == resolveJobFile(second, key, ".", "~");
}

std::string normalPath(const AttemptKey& key, const std::string& typed, const std::string& folder,
                       const JobDetails& details) {
  return std::filesystem::path(resolveJobFile(typed, key, folder, details.home)).lexically_normal();
}

// True if the copy's result is the very file that the job would write if it ran at its origin.
// There the job would see the file's earlier contents, so at a peer the file must be an input too.
bool updatesLocal(const AttemptKey& key, const FileCopy& copy, const JobSpec& spec,
                  const JobDetails& details) {
  const auto isAlsoInput = [&](const FileCopy& other) {
    return other.before && nameOneFile(key, other.remote, copy.remote);
  };
  return copy.after && !copy.append && isRelativeJobPath(copy.remote) &&
         !namesPrinted(copy, details) && std::ranges::none_of(details.copies, isAlsoInput) &&
         normalPath(key, copy.local, details.submitDir, details) ==
             normalPath(key, copy.remote, wantedWorkDir(key, spec, details), details);
}

// Drops the blanks and the plain `NAME=value` words before a command.
std::string_view withoutAssignments(std::string_view command) {
  for (;;) {
    command.remove_prefix(std::min(command.find_first_not_of(" \t\n"), command.size()));
    const std::string_view word = command.substr(0, command.find_first_of(" \t"));
    if (word.find('=') >= word.find('/') ||
        word.find_first_of("'\"`\\;&|<>()\n") != std::string_view::npos)
      return command;
    command.remove_prefix(word.size());
  }
}

// Adds what the job would have found in its own folder and a private folder lacks: its -cwd, its
// program, and the folders that its results are written in.
void addSurroundings(const JobSpec& spec, const JobDetails& details, std::vector<Piece>& pieces) {
  if (!details.workDir.empty() && !createsWorkDir(details)) pieces.push_back({Part::WorkFolder});
  if (!programOf(spec, details).empty()) pieces.push_back({Part::Program});
  for (std::uint32_t index = 0; index < details.copies.size(); ++index) {
    const FileCopy& copy = details.copies[index];
    if (copy.before || !isRelativeJobPath(copy.remote)) continue;
    if (copy.remote.find('/') != std::string::npos) pieces.push_back({Part::ResultFolder, index});
    if (copy.remote == copy.local && patternDepthOf(copy.remote) == 0)
      pieces.push_back({Part::ResultAsFolder, index});
  }
}

// The folders of a -cwd from its first % pattern on are made when the job starts, so the origin may
// not have them. A path that leaves them by `..` is therefore rewritten not to pass through them.
std::string avoidingNewFolders(const std::string& path, std::string workDir,
                               const JobDetails& details) {
  constexpr std::string_view kUp = "/../";
  if (!createsWorkDir(details) || !path.starts_with(workDir)) return path;
  std::string rest = path.substr(workDir.size());
  const auto dropLast = [](std::string& folder) {
    const std::size_t slash = folder.rfind('/', folder.find_last_not_of('/'));
    folder.erase(slash == std::string::npos ? 0 : slash);
  };
  for (std::string typed = details.workDir;
       typed.find('%') != std::string::npos && rest.starts_with(kUp); dropLast(typed)) {
    dropLast(workDir);
    rest.erase(0, kUp.size() - 1);
  }
  return workDir + rest;
}

}  // namespace

std::vector<Piece> inputsOf(const AttemptKey& key, const JobSpec& spec, const JobDetails& details,
                            Mobility mobility) {
  std::vector<Piece> pieces;
  const bool portable = mobility >= Mobility::Portable;
  if (portable && !details.workspace.root.empty()) pieces.push_back({Part::Workspace});
  if (!imagePath(details.container).empty()) pieces.push_back({Part::Image});
  // Only a copy under another name takes a job out of its workspace and into a private folder.
  const bool staysInWorkspace = details.copies.empty() && worksInWorkspace(details);
  if (portable && !staysInWorkspace && !runsInExecutorsFolder(details, mobility))
    addSurroundings(spec, details, pieces);
  if (!details.input.empty() && details.input != kNullDevice && !readsCopiedInput(key, details)) {
    pieces.push_back({Part::Input});
  }
  for (std::uint32_t copy = 0; copy < details.copies.size(); ++copy) {
    if (details.copies[copy].before ||
        (mobility == Mobility::Portable && updatesLocal(key, details.copies[copy], spec, details)))
      pieces.push_back({Part::CopyIn, copy});
  }
  return pieces;
}

bool isOptionalInput(Piece piece, const JobDetails& details) {
  return piece.part == Part::Input || piece.part == Part::Program || piece.part == Part::Image ||
         (piece.part == Part::CopyIn && !details.copies.at(piece.copy).before);
}

std::string pathAtOrigin(const AttemptKey& key, const JobSpec& spec, const JobDetails& details,
                         Piece piece) {
  if (piece.part == Part::CopyIn || piece.part == Part::CopyBack)
    return resolveJobFile(details.copies.at(piece.copy).local, key, details.submitDir,
                          details.home);
  if (piece.part == Part::Workspace || piece.part == Part::Changes) return details.workspace.root;
  if (piece.part == Part::Image) return imagePath(details.container);
  std::string workDir = wantedWorkDir(key, spec, details);
  if (piece.part == Part::WorkFolder) return workDir;
  const auto resolve = [&](const std::string& typed) {
    return avoidingNewFolders(resolveJobFile(typed, key, workDir, details.home), workDir, details);
  };
  if (piece.part == Part::Program)
    return avoidingNewFolders(workDir + '/' + programOf(spec, details), workDir, details);
  if (piece.part == Part::Input) return resolve(details.input);
  const std::string& remote = details.copies.at(piece.copy).remote;
  std::string result = resolve(remote);
  if (piece.part == Part::ResultAsFolder) return result;
  return FileSet(result, std::max(patternDepthOf(remote), 1U)).top() + '/';
}

std::uint32_t patternDepthAtOrigin(const JobDetails& details, Piece piece) {
  return piece.part == Part::CopyIn ? patternDepthOf(details.copies.at(piece.copy).local) : 0;
}

std::string folderForResult(const AttemptKey& key, const JobSpec& spec, const JobDetails& details,
                            std::uint32_t copy) {
  const FileCopy& asked = details.copies.at(copy);
  const std::string local = pathAtOrigin(key, spec, details, {Part::CopyBack, copy});
  if (asked.before) return FileSet(local, patternDepthOf(asked.local)).top();
  return folderToCopyInto(local, asked.local, asked.remote);
}

std::string imagePath(const Container& container) {
  std::string_view image = container.image;
  for (const std::string_view transport : {"docker-archive:", "oci-archive:"}) {
    if (image.starts_with(transport)) image.remove_prefix(transport.size());
  }
  return std::string(image.starts_with('/') ? image : "");
}

std::optional<std::string> pathInWorkspace(const Workspace& workspace, const std::string& path) {
  if (workspace.root.empty()) return std::nullopt;
  const auto isIn = [](const std::string& inner, const std::string& folder) {
    return !folder.empty() && (inner + '/').starts_with(folder + '/');
  };
  std::string real = isIn(path, workspace.alias)
                         ? workspace.aliasTarget + path.substr(workspace.alias.size())
                         : path;
  real = std::filesystem::path(real).lexically_normal();
  if (real.ends_with('/')) real.pop_back();
  if (!isIn(real, workspace.root)) return std::nullopt;
  return real.substr(std::min(workspace.root.size() + 1, real.size()));
}

bool worksInWorkspace(const JobDetails& details) {
  return !details.workspace.root.empty() &&
         pathInWorkspace(details.workspace,
                         folderToSurvey(details.submitDir, details.workDir, details.home));
}

bool owesChanges(const JobDetails& details, const Execution& execution) {
  return !details.workspace.root.empty() && execution.start && execution.start->workspaceCopy &&
         execution.result && !execution.result->workspaceUnchanged;
}

std::string commandPath(std::string_view command) {
  constexpr std::string_view kWordEnds = " \t\n;&|<>()";
  constexpr std::string_view kExpanded = "$`\\*?[~=";
  command = withoutAssignments(command);
  std::string word;
  char quote = 0;
  for (const char letter : command) {
    if (quote == 0 && kWordEnds.find(letter) != std::string_view::npos) break;
    if (letter == quote || (quote == 0 && (letter == '\'' || letter == '"'))) {
      quote = quote == 0 ? letter : '\0';
    } else if (quote != '\'' && kExpanded.find(letter) != std::string_view::npos) {
      return "";
    } else {
      word += letter;
    }
  }
  return word.find('/') == std::string::npos ? "" : word;
}

std::string programOf(const JobSpec& spec, const JobDetails& details) {
  std::string path = spec.script->bytes == 0 ? commandPath(details.command) : "";
  return path.starts_with('/') ? "" : path;
}

bool readsCopiedInput(const AttemptKey& key, const JobDetails& details) {
  return !details.input.empty() && std::ranges::any_of(details.copies, [&](const FileCopy& copy) {
    return copy.before && nameOneFile(key, copy.remote, details.input);
  });
}

bool namesPrinted(const FileCopy& copy, const JobDetails& details) {
  const auto names = [&](const OutputFile& file) {
    return !file.path.empty() && file.path != kNullDevice &&
           nameOneFile(anyAttempt(), copy.remote, file.path);
  };
  return !copy.before && (names(details.output) || names(details.error));
}

bool runsInExecutorsFolder(const JobDetails& details, Mobility mobility) {
  return mobility == Mobility::SentAway && details.workDir.starts_with('/') &&
         !worksInWorkspace(details);
}

bool copiesInPlace(const JobDetails& details) {
  return std::ranges::any_of(details.copies, [&](const FileCopy& copy) {
    if (isRelativeJobPath(copy.remote) || namesPrinted(copy, details)) return false;
    const std::string remote = normalPath(anyAttempt(), copy.remote, details.submitDir, details);
    if (pathInWorkspace(details.workspace, remote)) return false;
    const auto isIn = [&](const std::string& folder) { return remote.starts_with(folder + '/'); };
    return remote == normalPath(anyAttempt(), copy.local, details.submitDir, details) ||
           isIn(details.submitDir) || isIn(details.home);
  });
}

bool needsItsFolders(const JobClass& jobClass, Mobility mobility) {
  return mobility == Mobility::Bound || (mobility == Mobility::Portable && jobClass.copiesInPlace);
}

bool namesResults(const JobDetails& details) {
  return std::ranges::any_of(details.copies, &FileCopy::after);
}

bool commandWasStarted(EndReason reason) {
  return reason != EndReason::StartFailed && reason != EndReason::CwdNotExist &&
         reason != EndReason::PreExecFailed && reason != EndReason::InputFailed;
}

bool returnsFiles(const RunResult& result) {
  return commandWasStarted(result.reason) && result.reason != EndReason::RequeueOwner &&
         result.reason != EndReason::RequeueAdmin;
}

bool owesLeftovers(const JobDetails& details, const Execution& execution) {
  const RunResult result = execution.result.value_or(RunResult{});
  const bool stayedInCopy =
      execution.start && execution.start->workspaceCopy && !execution.start->scratch;
  return result.scratchKept && !stayedInCopy && !namesResults(details) && returnsFiles(result) &&
         !callsForRetry(details, result);
}

std::string leftoversName(JobId id, std::uint32_t index) {
  return index == 0 ? fmt::format("{}.files", id.value)
                    : fmt::format("{}.{}.files", id.value, index);
}

}  // namespace ferry
