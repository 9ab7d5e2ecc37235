// Notes which packs hold a dataset, so that its origin can be told how much of it is still here.
#pragma once

#include <map>
#include <optional>

#include "cluster_adapter/cache/cache_folder.h"

namespace ferry {

struct DatasetRecord {
  // Nothing if the file is missing or damaged.
  static std::optional<DatasetRecord> load(const std::string& path);
  // Throws std::system_error.
  void save(const std::string& path) const;

  CacheScope scope;
  std::map<PackId, std::uint64_t> bytesByPack;
};

}  // namespace ferry
