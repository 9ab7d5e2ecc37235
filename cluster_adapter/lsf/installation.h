// Finds the site's own LSF on a machine where Ferry has commands and files of the same names.
#pragma once

#include "cluster_adapter/site_settings.h"

namespace ferry::lsf {

struct Installation {
  std::string problem;                   // Not empty: nothing may be run, and the rest is empty.
  std::string binDir;                    // Absolute.
  std::vector<std::string> environment;  // For its commands, as `NAME=value`.
  // Of bare sizes in `bsub -R`. None: its lsf.conf was not found.
  std::optional<std::uint64_t> unitBytes;
};

inline constexpr std::string_view kNameTheConfiguration =
    "set BACKEND_ENVDIR to the folder of LSF's own lsf.conf";

// Reads folders and the site's lsf.conf.
Installation findInstallation(const SiteSettings& settings);

}  // namespace ferry::lsf
