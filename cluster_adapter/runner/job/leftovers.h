// Copies the files that a job left in its private folder back to its origin. Failures throw
// std::exception.
#pragma once

#include <optional>
#include <string>

#include "cluster_adapter/spool/files.h"
#include "platform/files/archive.h"
#include "schema/helper.h"

namespace ferry {

// A job's working folder is nested a few levels inside its private folder. Each level has this
// name.
inline constexpr std::string_view kNestedFolder = "ferry.cwd";

// Reads a private folder as an archive, at the executor. It caches the latest folder's listing,
// since a transfer asks for many chunks.
class LeftoversReader {
 public:
  HelperReply read(const std::string& privateFolder, std::uint64_t offset,
                   const Heartbeat& heartbeat);

 private:
  std::string folder_;
  std::optional<ArchiveReader> archive_;
};

// At the origin: makes the request's new folder from the archive in the kept copy. It appears
// whole, and once however often this is repeated. Anything else of that name stays, and is a
// failure.
void returnLeftovers(const std::string& kept, const AttemptKey& key, const ReturnLeftovers& request,
                     const Heartbeat& heartbeat);

}  // namespace ferry
