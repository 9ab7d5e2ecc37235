// One `bsub -f` that names a folder or a pattern, at the executor. Failures throw std::exception.
#pragma once

#include "cluster_adapter/runner/job/tree_copy.h"
#include "cluster_adapter/spool/attempt_folder.h"
#include "cluster_adapter/spool/spooled_file.h"

namespace ferry {

class JobTree {
 public:
  // Whether a file that is at `target` already is to be replaced. It may also throw.
  using MayReplace = std::function<bool(const std::string& target, const Fd& source)>;

  // `remote` is REMOTE as this process finds it.
  JobTree(const AttemptFolder& folder, const JobManifest& manifest, std::uint32_t copy,
          const std::string& remote);

  // False if the input, or the result, is a single file or does not exist.
  [[nodiscard]] bool hasInput() const;
  [[nodiscard]] bool hasResult() const;

  // The folders that the input's contents come from and go to, and the same for the result.
  [[nodiscard]] const std::string& inputAtOrigin() const { return input_.top(); }
  [[nodiscard]] const std::string& inputHere() const { return inputHere_; }
  [[nodiscard]] const std::string& resultHere() const { return result_.top(); }
  [[nodiscard]] std::string resultAtOrigin() const;

  // Before the job. What is noted as earlier does not count as the job's result.
  void noteEarlierResult() const;
  void place(const MayReplace& mayReplace) const;
  // Notes that all that is in the input's folder may be removed afterwards, unless the job changes
  // it.
  void notePlaced() const;

  // After the job: puts what it wrote into the spool. With `links`, that is by hard links.
  void gather(bool links, const Heartbeat& heartbeat) const;
  void requireMatch() const;
  void removePlaced() const;
  void removeResult() const;

 private:
  const JobManifest& manifest_;
  std::uint32_t index_;
  const FileCopy& copy_;
  SpooledFile sent_;
  SpooledFile gathered_;
  FileSet input_;
  std::string inputHere_;
  FileSet result_;
};

}  // namespace ferry
