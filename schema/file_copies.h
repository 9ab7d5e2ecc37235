// What both ends of a `bsub -f` or `-i` must agree on.
#pragma once

#include "schema/job.h"

namespace ferry {

// One of an attempt's files that travel in chunks.
struct Piece {
  Part part = Part::Unset;
  std::uint32_t copy = 0;  // With CopyIn and CopyBack: its place in JobDetails::copies.

  [[nodiscard]] bool isInput() const { return part == Part::Input || part == Part::CopyIn; }
  // A file of the user's, and not what the job printed or was submitted with.
  [[nodiscard]] bool isUserFile() const { return isInput() || part == Part::CopyBack; }
  bool operator==(const Piece&) const = default;
};

// The files that a job needs before it starts.
std::vector<Piece> inputsOf(const AttemptKey& key, const JobDetails& details);

// The absolute path, as the origin sees it, of a piece that the job has.
std::string pathAtOrigin(const AttemptKey& key, const JobSpec& spec, const JobDetails& details,
                         Piece piece);

// True if -i names the file that one of the job's own copies puts in place.
bool readsCopiedInput(const AttemptKey& key, const JobDetails& details);

// False if the command never ran, or if the job is to run again from its unchanged inputs.
bool returnsFiles(const RunResult& result);

// True if the file is in the attempt's folder for the origin to fetch. One that has neither a mode
// nor a problem was put in its place by the runner.
inline bool awaitsFetching(const ReturnedFile& file) {
  return file.problem.empty() && file.mode != 0;
}

}  // namespace ferry
