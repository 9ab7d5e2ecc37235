// Builds the JSON of `/api/v1`, as docs/admin/monitoring.md describes it. Fields may be added but
// never removed. Each is copied by name, so nothing private can slip in. Only documents.cpp
// includes nlohmann-json.
#pragma once

#include <span>

#include "gateway/web/job_search.h"

namespace ferry::web {

// The federation at one moment, as this gateway sees it.
struct Sample {
  WallTime time;
  std::uint64_t slots = 0;  // Of this cluster and the peers whose link is up.
  std::uint64_t freeSlots = 0;
  std::uint64_t waiting = 0;  // This cluster's own jobs.
  std::uint64_t running = 0;
};

std::string statusDocument(const Overview& overview, WallTime now);
std::string historyDocument(std::span<const Sample> samples);
std::string jobsDocument(const JobPage& page);
std::string jobDocument(const ExplainedJob& explained);
std::string errorDocument(std::string_view words);

}  // namespace ferry::web
