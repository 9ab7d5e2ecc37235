// Packs a folder's contents into one stream of bytes, and unpacks that stream again. An archive
// holds regular files, folders and symbolic links, with their permission bits and modification
// times. Failures throw std::exception.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/fd.h"

namespace ferry {

// Lists the folder once, and produces any part of its archive on demand, so that no copy takes up
// disk space. It follows no link. The caller must own the files, since the reader adds the owner's
// read permission where that is missing.
class ArchiveReader {
 public:
  // `moving` is called for each entry, so that the caller can show that the work has not hung.
  ArchiveReader(std::string folder, const std::function<void()>& moving);

  [[nodiscard]] std::uint64_t size() const { return entries_.back().end(); }
  // Two readers have different versions if a name, size, mode or time in the folder has changed.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  // Returns fewer than `count` bytes only at the end of the archive.
  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t count) const;

 private:
  struct Entry {
    std::uint64_t offset = 0;
    std::string header;
    std::string name;
    std::uint64_t bytes = 0;

    [[nodiscard]] std::uint64_t end() const { return offset + header.size() + bytes; }
  };

  void list(const std::string& prefix, const std::function<void()>& moving);
  void add(std::string header, std::string name, std::uint64_t bytes);

  std::string folder_;
  std::vector<Entry> entries_;  // The last entry marks the end of the archive.
  std::uint64_t version_ = 0;
};

// Unpacks an archive that is not trusted. It writes only below its folder, never through a link,
// and replaces nothing. Each file appears whole, and is synced.
class ArchiveWriter {
 public:
  // The folder must exist.
  ArchiveWriter(const std::string& folder, std::size_t mostEntries);
  ArchiveWriter(const ArchiveWriter&) = delete;
  ArchiveWriter& operator=(const ArchiveWriter&) = delete;
  ~ArchiveWriter();

  // Takes the next bytes of the archive.
  void add(std::string_view bytes);
  // Throws if the archive was cut short.
  void finish();

  [[nodiscard]] std::size_t files() const { return files_; }
  // Lists the entries that were not unpacked because something else was in the way. An existing
  // file of equal size and time is assumed to be the same file, and is not listed.
  [[nodiscard]] const std::vector<std::string>& skipped() const { return skipped_; }

 private:
  struct Entry {
    char kind = 0;
    mode_t mode = 0;
    timespec modified{};
    std::uint64_t bytes = 0;
    std::string name;
    std::string target;  // Only a link has a target.
  };

  // Returns nullopt, and consumes nothing, while the header is incomplete.
  static std::optional<Entry> takeHeader(std::string_view& bytes);
  void begin(Entry entry);
  void endFile();
  // Returns an empty Fd if a part of the path is missing, is a link, or is not a folder.
  [[nodiscard]] Fd openFolder(std::string_view path) const;

  Fd root_;
  std::size_t entriesLeft_;
  std::string pending_;
  bool ended_ = false;
  Entry entry_;
  std::uint64_t bytesLeft_ = 0;
  Fd parent_;
  Fd draft_;  // It is empty while a skipped file's bytes are discarded.
  std::string draftName_;
  std::vector<Entry> madeFolders_;
  std::size_t files_ = 0;
  std::vector<std::string> skipped_;
};

}  // namespace ferry
