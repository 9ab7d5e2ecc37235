// Writes a job's report and output to the -o and -e files that it asked for.
#pragma once

#include <string>
#include <vector>

#include "cluster_adapter/spool/files.h"
#include "cluster_adapter/spool/returned_links.h"
#include "schema/orders.h"

namespace ferry {

// True if standard error has a file of its own; otherwise it joins standard output.
bool separatesError(const JobDetails& details);

// One of the files that a job's output goes to.
struct OutputPath {
  Part part = Part::Unset;
  std::string path;
  bool overwrite = false;
};

// The files of -o and -e, in that order, without /dev/null. They come from the submission alone,
// never from what the executor reported.
std::vector<OutputPath> outputPathsOf(const EndedRun& job);

// Makes the folders that such a path lacks. Throws std::system_error.
void makeFolderForOutput(const EndedRun& job, const std::string& path);

enum class OnFailure : std::uint8_t {
  WriteTheRest,  // A file that cannot be written does not keep the other from being written.
  Stop,          // Nothing is committed, so withdrawOutput() can undo every write.
};

// `folder` holds the job's `stdout` and `stderr`, and gets the notes that make a repeat, also after
// a crash, write only what is missing. Deliveries to one file from different processes take turns.
// Returns the problems, or nothing if both files are written and synced. It may block for ever on
// a hung path, and then stops calling `heartbeat`.
std::string deliverOutput(const EndedRun& job, std::string_view script, const std::string& folder,
                          const ReturnedLinks& links, OnFailure onFailure,
                          const Heartbeat& heartbeat);

// Removes what a failed deliverOutput() appended, so that someone else can deliver in its place.
void withdrawOutput(const EndedRun& job, std::string_view script, const std::string& folder,
                    const ReturnedLinks& links, const Heartbeat& heartbeat);

}  // namespace ferry
