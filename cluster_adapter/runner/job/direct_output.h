// Writes what a job prints to its -o and -e files while it runs. The spool keeps a copy all the
// same, so that what a file could not take is delivered, or kept, when the job ends.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

class DirectOutput {
 public:
  // Opens the files, if the job asks for that and this node is known to see both. It may hang on
  // their paths.
  DirectOutput(const AttemptFolder& folder, const JobManifest& manifest);

  [[nodiscard]] bool isOpen() const { return !files_.empty(); }

  // After a failure, the file gets nothing more. These two throw std::system_error if the spool
  // cannot note a failure either.
  void write(Part part, std::string_view bytes);
  // Called once the job has ended.
  void sync();

 private:
  struct File {
    Fd fd;
    std::uint64_t writtenBytes = 0;
  };

  const AttemptFolder& folder_;
  std::map<Part, File> files_;
};

// Notes that only the first `writtenBytes` of the part are in its file. A later note has no effect.
void noteEndOfDirectOutput(const AttemptFolder& folder, Part part, std::uint64_t writtenBytes);

// How many of the part's `bytes` in the spool did not reach its file.
std::uint64_t unwrittenBytesOf(const AttemptFolder& folder, Part part, std::uint64_t bytes);

}  // namespace ferry
