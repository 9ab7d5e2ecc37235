// A folder's contents as one stream of bytes, and that stream as a folder again. An archive holds
// regular files, folders and symbolic links, with their permission bits and modification times.
// Failures throw std::exception.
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

// Lists the folder once, and makes any part of its archive on demand, so no copy takes up disk. It
// follows no link. The caller owns the files, and gives itself the right to read them.
class ArchiveReader {
 public:
  // `moving` is called for each entry.
  ArchiveReader(std::string folder, const std::function<void()>& moving);

  [[nodiscard]] std::uint64_t size() const { return entries_.back().end(); }
  // Differs once anything in the folder has changed.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  // Shorter than `count` only at the end.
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
  std::vector<Entry> entries_;  // The last marks the end.
  std::uint64_t version_ = 0;
};

// Unpacks an archive that is not trusted. It writes only below its folder, never through a link,
// and replaces nothing. Each file appears whole, and is synced.
class ArchiveWriter {
 public:
  // The folder exists.
  ArchiveWriter(const std::string& folder, std::size_t mostEntries);
  ArchiveWriter(const ArchiveWriter&) = delete;
  ArchiveWriter& operator=(const ArchiveWriter&) = delete;
  ~ArchiveWriter();

  // Takes the next bytes of the archive.
  void add(std::string_view bytes);
  // Throws if the archive was cut short.
  void finish();

  [[nodiscard]] std::size_t files() const { return files_; }
  // The names that something else had already. A file of equal size and time is taken for the same.
  [[nodiscard]] const std::vector<std::string>& skipped() const { return skipped_; }

 private:
  struct Entry {
    char kind = 0;
    mode_t mode = 0;
    timespec modified{};
    std::uint64_t bytes = 0;
    std::string name;
    std::string target;  // Of a link.
  };

  // Nothing while the header is incomplete.
  static std::optional<Entry> takeHeader(std::string_view& bytes);
  void begin(Entry entry);
  void endFile();
  // Empty if a part of the path is no real folder.
  [[nodiscard]] Fd openFolder(std::string_view path) const;

  Fd root_;
  std::size_t entriesLeft_;
  std::string pending_;
  bool ended_ = false;
  Entry entry_;
  std::uint64_t bytesLeft_ = 0;
  Fd parent_;
  Fd draft_;  // Empty while the bytes are passed over.
  std::string draftName_;
  std::vector<Entry> madeFolders_;
  std::size_t files_ = 0;
  std::vector<std::string> skipped_;
};

}  // namespace ferry
