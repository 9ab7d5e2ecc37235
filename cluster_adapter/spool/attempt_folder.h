// An attempt's folder in the spool, as its runner and its user's helper use it.
#pragma once

#include "cluster_adapter/spool/files.h"
#include "cluster_adapter/spool_layout.h"
#include "schema/helper.h"

namespace ferry {

// The files that a command needs in its folder.
inline constexpr std::string_view kScriptFile = "script";
inline constexpr std::string_view kHostsFile = "hosts";

// `stdout` or `stderr`, in an attempt's folder or a kept copy.
std::string outputPath(const std::string& folder, Part part);

// Renames the folder away, so that no runner can start in it, and then deletes it.
void discardFolder(const std::string& folder, const Heartbeat& heartbeat);

// Failures throw std::system_error. The job can write here, so a damaged file reads as no file.
class AttemptFolder {
 public:
  explicit AttemptFolder(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string file(std::string_view name) const { return pathIn(path_, name); }

  // It is also true if a file or a link has replaced the folder.
  [[nodiscard]] bool isGone() const { return !isRealFolder(path_); }

  // Atomic and synced. It takes over the inputs that have arrived. A folder that exists is left as
  // it is.
  void create(const Assignment& assignment) const;
  [[nodiscard]] std::optional<Assignment> assignment() const;

  // Only the first claim on a folder succeeds, and it is never released. Claims are synced, and do
  // nothing if the folder is missing.
  [[nodiscard]] bool claimAsRunner() const;
  void claimAsGateway() const;
  // For a runner that does not see the job's folders. Like the gateway's claim, it proves that the
  // command never started.
  void claimToDecline(FolderVisibility sight) const;
  // The same, for a node that lacks something else.
  void claimToDecline(Cause cause) const;

  // Fills in `spool`, `status`, `concluding` and `process`.
  [[nodiscard]] HelperReply state() const;

  // Merges `more` into the runner's request, where nothing can undo a kill. It works on a full
  // disk.
  void addRequest(const RunRequest& more) const;
  // If the folder is gone this returns a kill, since the job could no longer be controlled or give
  // a result.
  [[nodiscard]] RunRequest request() const;

  void writeStatus(const RunStatus& status) const;
  // The result as it stands before the output is delivered. Synced. It only guards against a crash,
  // so it is left out if there is no room.
  void writeEnded(const RunStatus& status) const;
  [[nodiscard]] std::optional<RunStatus> ended() const;
  // The result is synced. This works on a full disk.
  void writeResult(const RunStatus& status) const;

 private:
  [[nodiscard]] bool claim(const std::string& claimant) const;

  std::string path_;
};

}  // namespace ferry
