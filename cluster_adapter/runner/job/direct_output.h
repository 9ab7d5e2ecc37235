// Gives a job its -o and -e files as its own streams, as Slurm does. The spool then has no copy, so
// a note there says where `bpeek` finds the output.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// In the job's first process, since a path may hang. It does nothing and returns false unless the
// job asks for this and this node is known to see both files. Throws std::system_error.
bool attachDirectOutput(const AttemptFolder& folder, const JobManifest& manifest,
                        const RunStart& start);

// A chunk of what has been written to the part's file since the job began, or nothing if the part
// is not written directly. Throws std::system_error.
std::optional<std::string> readDirectOutput(const AttemptFolder& folder, Part part,
                                            std::uint64_t offset);

}  // namespace ferry
