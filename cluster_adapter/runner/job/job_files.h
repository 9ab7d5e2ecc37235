// The files of `bsub -f` and `-i`, between a job's working folder and its spool folder.
#pragma once

#include "cluster_adapter/runner/job/job_tree.h"
#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// Puts the job's input files where it expects them. Called in the job's working folder. Throws
// StartFailure.
void placeInputs(const AttemptFolder& folder, const JobManifest& manifest, const RunStart& start);

// The path of the job's standard input. Throws StartFailure.
std::string standardInput(const AttemptFolder& folder, const JobManifest& manifest,
                          const RunStart& start);

// Call this after the job. It removes unfinished copies, and files that existed only to be copied.
void tidyFiles(const AttemptFolder& folder, const JobManifest& manifest, const RunStart& start);

// One `bsub -f`, or the job's program, at the executor. Each step may hang on the user's paths.
class JobFile {
 public:
  // `piece` must be Part::Program or Part::CopyIn. A file that is only copied back uses CopyIn too.
  JobFile(const AttemptFolder& folder, const JobManifest& manifest, const RunStart& start,
          Piece piece);

  // Before the job, and before any copy is placed: notes what is at REMOTE already.
  void noteEarlierFile() const;
  // Before the job. Throws StartFailure.
  void place() const;
  // Before the job: makes the folder that its result is written in.
  void makeResultFolder() const;
  // Before the job: makes the result itself, which is a folder at the origin.
  void makeResult() const;

  // After the job: writes the file to its place at the origin if that can be done from here, and
  // otherwise puts it in the spool folder. It can be repeated, and leaves notes for outcome().
  void sendBack(const Heartbeat& heartbeat) const;
  // Reads only the spool folder.
  [[nodiscard]] ReturnedFile outcome() const;

  void tidy() const;

 private:
  [[nodiscard]] std::string placeAtExecutor() const;
  [[nodiscard]] bool namesOutput(Part part, const std::string& path, const std::string& workDir,
                                 const std::string& home) const;
  [[nodiscard]] std::string printedFile() const;
  [[nodiscard]] bool isInScratch(const std::string& path) const;
  [[nodiscard]] std::string noteOf(Piece piece, std::string_view what) const;
  [[nodiscard]] FileFacts factsToReturn(const Fd& file, const std::string& source) const;
  [[nodiscard]] bool isShared(const std::string& folder) const;
  [[nodiscard]] bool isSameTree(const std::string& atOrigin, const std::string& here) const;
  [[nodiscard]] bool isCarriedByWorkspace() const;
  [[nodiscard]] bool isInCopy(const std::string& path) const;
  [[nodiscard]] bool isExecutorsOwn() const;
  [[nodiscard]] bool isLocalItself(const std::string& path) const;
  [[nodiscard]] bool isRemovable(const std::string& path) const;
  // False if the target has those bytes already. Throws if it is a file that must not be replaced.
  [[nodiscard]] bool mayReplace(const std::string& target, const Fd& source) const;
  void placeFromSpool(const std::string& target) const;
  void placeDirectly(const std::string& target) const;
  void placeTree(const JobTree& tree) const;
  void sendTreeBack(const JobTree& tree, const Heartbeat& heartbeat) const;
  void tidyTree(const JobTree& tree) const;
  void removeEmptyFolders(std::string folder) const;
  // Nothing for the job's program.
  [[nodiscard]] std::optional<JobTree> asTree() const;
  void requireWritten(const std::string& source) const;
  [[nodiscard]] bool writesDirectly(const std::string& source, const Heartbeat& heartbeat) const;
  void gather(const std::string& source, const Heartbeat& heartbeat) const;

  const AttemptFolder& folder_;
  const JobManifest& manifest_;
  const RunStart& start_;
  Piece in_;
  Piece back_;
  FileCopy copy_;
  std::string local_;
  std::string remote_;  // As the job sees it.
  std::string onDisk_;  // The same, as this process finds it.
};

}  // namespace ferry
