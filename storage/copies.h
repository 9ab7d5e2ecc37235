// Writes new stores from the records of others. Only storage's own sources use it.
#pragma once

#include "storage/database.h"

namespace ferry {

// Makes a private folder beside `target`, and removes it with its contents unless keep() is called.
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

// A draft is a new store that is written beside its target, and then renamed to it atomically.
class Draft {
 public:
  explicit Draft(std::string target);

  [[nodiscard]] rocksdb::DB& db() const { return *db_; }
  [[nodiscard]] const std::string& folder() const { return folder_.path(); }

  // Without a value, it deletes the key.
  void write(std::string_view key, std::optional<std::string_view> value) const;
  void copyAll(rocksdb::DB& source) const;

  // Moves the draft to its target. It fails if the target holds anything.
  void publish();
  // Replaces the store at the target, which the caller must have locked. Returns the folder to
  // which the old store was moved.
  std::string replace();

 private:
  void seal();

  std::string target_;
  SideFolder folder_;
  database::Handle db_;
};

// Implements Store::backUp().
std::uint64_t writeBackup(rocksdb::DB& source, const BackupOrder& order);

}  // namespace ferry
