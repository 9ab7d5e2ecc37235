// Where things are in the spool. docs/internals/spool.md describes each file.
#pragma once

#include <string>
#include <string_view>

#include "platform/files/paths.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/job_paths.h"

namespace ferry {

// The runner replaces these two by renaming, and each says that the attempt has changed.
inline constexpr std::string_view kStatusFile = "status";
inline constexpr std::string_view kResultFile = "result";

// The folder in SPOOL_DIR where a runner then leaves a link, named after the attempt, this mark and
// a random number.
inline constexpr std::string_view kNewsFolder = ".news";
inline constexpr char kNewsMark = '+';

// A user's file in an attempt's folder or a kept copy.
inline std::string spooledPath(std::string_view folder, Piece piece) {
  if (piece.part == Part::Input) return pathIn(folder, "stdin");
  if (piece.part == Part::Program) return pathIn(folder, "program");
  if (piece.part == Part::WorkFolder) return pathIn(folder, "cwd");
  if (piece.part == Part::Leftovers) return pathIn(folder, "leftovers");
  if (piece.part == Part::Workspace) return pathIn(folder, "workspace");
  if (piece.part == Part::Changes) return pathIn(folder, "changes");
  if (piece.part == Part::Image) return pathIn(folder, "image");
  if (piece.part == Part::ResultAsFolder)
    return pathIn(folder, "is-folder.") + std::to_string(piece.copy + 1);
  if (piece.part == Part::ResultFolder)
    return pathIn(folder, "folder.") + std::to_string(piece.copy + 1);
  return pathIn(folder, piece.isInput() ? "in." : "back.") + std::to_string(piece.copy + 1);
}

// An attempt's inputs arrive before it has a folder. They gather in one of that name with this
// ending, which then becomes the attempt's.
inline constexpr std::string_view kStagingEnd = ".in";

// One user's part of the spool.
struct UserSpool {
  static UserSpool of(std::string_view spoolDir, Uid uid) {
    return {pathIn(spoolDir, std::to_string(uid.value))};
  }

  [[nodiscard]] std::string attempt(const AttemptKey& key) const {
    return pathIn(root, attemptName(key));
  }
  [[nodiscard]] std::string kept(const AttemptKey& key) const {
    return pathIn(root, "kept/" + attemptName(key));
  }
  [[nodiscard]] std::string scratch(const AttemptKey& key) const {
    return pathIn(root, "scratch/" + attemptName(key));
  }
  [[nodiscard]] std::string staging(const AttemptKey& key) const {
    return attempt(key).append(kStagingEnd);
  }
  [[nodiscard]] std::string cache() const { return pathIn(root, "cache"); }

  std::string root;
};

}  // namespace ferry
