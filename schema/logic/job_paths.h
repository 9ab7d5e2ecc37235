// Turns the paths of a submission, as typed, into the paths that they mean.
#pragma once

#include <string>
#include <string_view>

#include "schema/attempt.h"

namespace ferry {

inline constexpr std::string_view kNullDevice = "/dev/null";

// The folder that the job asked to run in: its -cwd, with patterns such as %J filled in and made
// absolute, or else its submission folder.
std::string wantedWorkDir(const AttemptKey& key, const JobSpec& spec, const JobDetails& details);

// A -cwd with a pattern names a folder of the job's own, which is made if it is missing.
bool createsWorkDir(const JobDetails& details);

// The job's -outdir, made absolute, or else its submission folder. The first leaves %J and %I in.
std::string outputDirPattern(const JobSpec& spec, const JobDetails& details);
std::string wantedOutputDir(const AttemptKey& key, const JobSpec& spec, const JobDetails& details);

// The folder whose identity is recorded for the job: its -cwd made absolute, or else its submission
// folder. A -cwd need not exist yet, since it may have a pattern or an earlier job may make it.
std::string folderToSurvey(const std::string& submitDir, std::string_view workDir,
                           std::string_view home);

// The further patterns that Slurm's file names need. `sbatch` writes them, and users need not.
enum class PathNumber : std::uint8_t { Id, Index, IndexLessOne, IdPlusIndex };
std::string numberPattern(PathNumber number, unsigned width);
inline constexpr std::string_view kPercentPattern = "%{%}";
inline constexpr std::string_view kHostPattern = "%{host}";

// The name that stands for kHostPattern. A peer must not choose a path at the origin, so for a
// forwarded job it is the cluster's name, and not the host's that the peer reports.
std::string hostInPaths(const Placement& placement);

// An -i, -o or -e path with %J, %I and those patterns filled in, and `~/` and relative paths made
// absolute.
std::string resolveJobFile(std::string_view path, const AttemptKey& key, std::string_view workDir,
                           std::string_view home, std::string_view host = {});

// Where an ended job's output goes at its origin, or nothing if it stays in the spool. It serves
// only to tell jobs that write to one file system from those that write to another.
std::string outputPlace(const AttemptKey& key, const JobSpec& spec, const JobDetails& details);

// False for a path that begins at the root or at the home.
bool isRelativeJobPath(std::string_view path);

// `east.00f3…9c.12.0.1`: unique to the attempt, and safe as a file name or a back end's job name.
std::string attemptName(const AttemptKey& key);

inline constexpr std::size_t kClusterNameBytes = 63;
// Letters, digits, '-', '_' and '.', with no '-' or '.' at the start, and not a reserved word.
bool isValidClusterName(std::string_view name);

}  // namespace ferry
