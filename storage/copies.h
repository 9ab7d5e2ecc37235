// Writes new stores from the records of others. For this folder's sources only.
#pragma once

#include "storage/database.h"

namespace ferry {

// A private folder beside `target`, removed with all that it holds unless it is kept.
class SideFolder {
 public:
  explicit SideFolder(const std::string& target);
  SideFolder(const SideFolder&) = delete;
  SideFolder& operator=(const SideFolder&) = delete;
  ~SideFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  void keep() { kept_ = true; }

 private:
  std::string path_;
  bool kept_ = false;
};

// A store that is written beside its place, and then takes that place in one step.
class Draft {
 public:
  explicit Draft(std::string target);

  [[nodiscard]] rocksdb::DB& db() const { return *db_; }
  [[nodiscard]] const std::string& folder() const { return folder_.path(); }

  // Without a value, it drops the key.
  void write(std::string_view key, std::optional<std::string_view> value) const;
  void copyAll(rocksdb::DB& source) const;

  // Fails if the place holds anything.
  void publish();
  // Takes the place of a locked store, and returns where that is now.
  std::string replace();

 private:
  void seal();

  std::string target_;
  SideFolder folder_;
  database::Handle db_;
};

// Does Store::backUp().
std::uint64_t writeBackup(rocksdb::DB& source, const BackupOrder& order);

}  // namespace ferry
