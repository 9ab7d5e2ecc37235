// Finds the site's own LSF on a machine where Ferry has commands and files of the same names.
#pragma once

#include "cluster_adapter/driver_settings.h"
#include "schema/bounds.h"

namespace ferry::lsf {

// The bytes in a size that `bsub` is given without a unit.
struct Units {
  std::uint64_t size = bounds::kMiB;  // In -R.
  std::uint64_t tmp = bounds::kMiB;
  std::uint64_t memoryLimit = bounds::kMiB;
  bool totalsInMiB = false;  // For `maxmem`, `maxswp` and `maxtmp`.
};

// What the site's lsf.conf says of units.
struct UnitSettings {
  std::optional<std::uint64_t> bytes;  // LSF_UNIT_FOR_LIMITS.
  bool coversTmp = false;              // LSF_ENABLE_TMP_UNIT.

  // IBM LSF and its open-source fork have different defaults for these keys.
  [[nodiscard]] Units units(bool isIbms) const;
};

struct Installation {
  std::string problem;                   // Not empty: nothing may be run, and the rest is empty.
  std::string binDir;                    // Absolute.
  std::vector<std::string> environment;  // For its commands, as `NAME=value`.
  std::optional<UnitSettings> unit;      // None: its lsf.conf was not found.
  std::optional<Uid> owner;              // Of its lsf.conf, unless that is root.
  bool hasReservations = false;
};

inline constexpr std::string_view kNameTheConfiguration =
    "set BACKEND_ENVDIR to the folder of LSF's own lsf.conf";

// Reads folders and the site's lsf.conf.
Installation findInstallation(const DriverSettings& settings);

}  // namespace ferry::lsf
