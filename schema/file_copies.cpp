#include "schema/file_copies.h"

#include <algorithm>

#include "schema/job_paths.h"

namespace ferry {

std::vector<Piece> inputsOf(const AttemptKey& key, const JobDetails& details) {
  std::vector<Piece> pieces;
  if (!details.input.empty() && details.input != kNullDevice && !readsCopiedInput(key, details)) {
    pieces.push_back({Part::Input});
  }
  for (std::uint32_t copy = 0; copy < details.copies.size(); ++copy) {
    if (details.copies[copy].before) pieces.push_back({Part::CopyIn, copy});
  }
  return pieces;
}

std::string pathAtOrigin(const AttemptKey& key, const JobSpec& spec, const JobDetails& details,
                         Piece piece) {
  if (piece.part == Part::Input) {
    return resolveJobFile(details.input, key, wantedWorkDir(key, spec, details), details.home);
  }
  return resolveJobFile(details.copies.at(piece.copy).local, key, details.submitDir, details.home);
}

bool returnsFiles(const RunResult& result) {
  const EndReason reason = result.reason;
  return reason != EndReason::StartFailed && reason != EndReason::CwdNotExist &&
         reason != EndReason::PreExecFailed && reason != EndReason::RequeueOwner &&
         reason != EndReason::RequeueAdmin;
}

bool readsCopiedInput(const AttemptKey& key, const JobDetails& details) {
  // The working folder is not known until the job starts, and is the same for both names.
  const auto resolved = [&](const std::string& path) {
    return resolveJobFile(path, key, ".", "~");
  };
  return !details.input.empty() && std::ranges::any_of(details.copies, [&](const FileCopy& copy) {
    return copy.before && resolved(copy.remote) == resolved(details.input);
  });
}

}  // namespace ferry
