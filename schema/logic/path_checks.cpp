#include "schema/logic/path_checks.h"

#include "platform/files/file_set.h"

namespace ferry {

bool hasPattern(const FileCopy& copy) {
  return patternDepthOf(copy.local) > 0 || patternDepthOf(copy.remote) > 0;
}

bool isSoundWorkspace(const Workspace& workspace) {
  const auto isPlain = [](const std::string& path) {
    return path.starts_with('/') && leadsDownwards(path.substr(1));
  };
  if (workspace.root.empty()) return workspace == Workspace();
  if (workspace.alias.empty()) return isPlain(workspace.root) && workspace.aliasTarget.empty();
  return isPlain(workspace.root) && workspace.alias.starts_with('/') &&
         isPlain(workspace.aliasTarget);
}

}  // namespace ferry
