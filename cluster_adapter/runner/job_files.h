// The files of `bsub -f` and `-i`, between a job's working folder and its spool folder.
#pragma once

#include "cluster_adapter/runner/attempt_folder.h"

namespace ferry {

// Puts the job's input files where it expects them, and returns the path of its standard input.
// Called in the job's working folder. Throws std::exception with the cause.
std::string placeInputs(const AttemptFolder& folder, const RunSheet& sheet, const RunStart& start);

// Where a job runs in its scratch folder: so deep that no `..` of a copy leads out of it.
std::string workDirIn(const std::string& scratch, const JobDetails& details);

// Removes a scratch folder that holds nothing but the working folder. False if it stays.
bool removeIfUnused(const std::string& scratch, const JobDetails& details);

// One `bsub -f` at the executor. Each step may hang on the user's paths.
class JobFile {
 public:
  JobFile(const AttemptFolder& folder, const RunSheet& sheet, const RunStart& start,
          std::uint32_t copy);

  // Before the job. Throws std::exception with the cause.
  void place() const;

  // After the job: writes the file to its place at the origin if that can be done from here, and
  // otherwise puts it in the spool folder. It can be repeated, and leaves notes for outcome().
  void sendBack(const Heartbeat& heartbeat) const;
  // Reads only the spool folder.
  [[nodiscard]] ReturnedFile outcome() const;

  // Last of all: removes a copy cut short, and what a scratch folder holds only for the copying.
  void tidy() const;

 private:
  [[nodiscard]] std::string placeAtExecutor() const;
  [[nodiscard]] bool namesOutput(Part part, const std::string& path, const std::string& workDir,
                                 const std::string& home) const;
  [[nodiscard]] std::string printedFile() const;
  [[nodiscard]] bool isInScratch(const std::string& path) const;
  [[nodiscard]] std::string noteOf(Part part, std::string_view what) const;
  [[nodiscard]] FileFacts factsToReturn(const Fd& file, const std::string& source) const;
  void placeFromSpool(const std::string& target) const;
  void placeDirectly(const std::string& target) const;
  [[nodiscard]] bool writesDirectly(const std::string& source, const Heartbeat& heartbeat) const;
  void gather(const std::string& source, const Heartbeat& heartbeat) const;

  const AttemptFolder& folder_;
  const RunSheet& sheet_;
  const RunStart& start_;
  std::uint32_t index_;
  const FileCopy& copy_;
  std::string local_;
  std::string remote_;
};

}  // namespace ferry
