// File work for a process that runs as the files' owner. Failures throw std::system_error.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "platform/fd.h"

namespace ferry {

// Long operations call this often, so that they are not taken to have hung.
using Heartbeat = std::function<void()>;

class UmaskScope {
 public:
  explicit UmaskScope(mode_t mask) : earlier_(::umask(mask)) {}
  UmaskScope(const UmaskScope&) = delete;
  UmaskScope& operator=(const UmaskScope&) = delete;
  ~UmaskScope() { ::umask(earlier_); }

 private:
  mode_t earlier_;
};

std::string parentOf(const std::string& path);

// True for a link too, wherever it points.
bool exists(const std::string& path);

// False for a link, wherever it points.
bool isRealFolder(const std::string& path);

// Opens a regular file for reading, without ever blocking on a pipe. Empty if there is none.
Fd openRegular(const std::string& path);

// The same for a file in the spool, which the job may have changed: a link counts as no file, and
// one that has lost its mode gets it back.
Fd openSpooled(const std::string& path);

// Also starts writing to disk, which keeps the sync at a large file's end short.
void writeAt(const Fd& file, std::uint64_t offset, std::string_view bytes);

void writeFile(const std::string& path, std::string_view bytes, mode_t mode);

// NFS sends what was written, and reports a failure, only when a descriptor is closed.
void flushFile(const Fd& file);
void syncFile(const Fd& file, const std::string& path);
// Syncs a large file in parts, with a heartbeat after each.
void syncInSteps(const Fd& file, const Heartbeat& heartbeat);
void syncFolder(const std::string& folder);

// Makes a client of a shared file system forget what it has cached about the folder's entries, for
// instance that one is missing. Never fails.
void refreshFolder(const std::string& folder);

// Makes the folder and any missing parents.
void makeFolders(const std::string& folder, mode_t mode);

// A note is a short text kept as the target of a symbolic link, which appears atomically even on
// NFS. Returns false if the name is taken.
bool makeNote(const std::string& path, const std::string& text);
// replaceNote() renames a temporary link, whose name has this ending.
inline constexpr std::string_view kNoteDraftEnd = ".new";
void replaceNote(const std::string& path, const std::string& text);
std::optional<std::string> readNote(const std::string& path);

// Follows no links, and enters read-only folders. A missing path is success.
void removeTree(const std::string& path, const Heartbeat& heartbeat);

}  // namespace ferry
