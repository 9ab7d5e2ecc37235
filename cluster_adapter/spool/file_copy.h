// Copies a user's file within one host, as that user. Failures throw std::exception.
#pragma once

#include <exception>

#include "cluster_adapter/spool/files.h"
#include "schema/helper.h"
#include "schema/logic/file_copies.h"

namespace ferry {

// What went wrong, without the path.
std::string causeOf(const std::exception& error);

// The size, mode and version of a file that was opened as `path`.
FileFacts factsOf(const Fd& file, const std::string& path);
// Differs once the file has been changed or replaced. Zero if there is no such file.
std::uint64_t stateAt(const std::string& path);
// The same, but a change of its permission bits does not count.
std::string contentStateAt(const std::string& path);
// True if `path` names the very file that the facts were taken from, perhaps on another host, and
// though it may have been changed or replaced since.
bool isOriginal(const std::string& path, const FileFacts& original);

// Opens a regular file for reading. Anything else is refused without being opened.
Fd openSource(const std::string& path);

// All of a file whose size says nothing of its contents, as in /proc and /sys. Nothing for any
// other. Throws if it has more than fits a chunk.
std::optional<std::string> readIfUnsized(const Fd& file);

// The file that a copy to `path` writes: where a link points, and in a folder the last part of
// `sourceName`.
std::string targetOf(const std::string& path, std::string_view sourceName);

// True if a copy between the two paths would be of a file onto itself, also if that is yet to be
// made.
bool nameSameFile(const std::string& local, const std::string& remote);

bool haveSameContents(const Fd& first, const Fd& second);

// Throws if something other than a regular file has the name.
void requireReplaceable(const std::string& target);

// The temporary name, beside its target, under which a copy is written. A retry gets the same name.
std::string draftOf(const std::string& target, const AttemptKey& key, Piece piece);

// Readers see the old file or the whole of the new one, which is synced.
void replaceFile(const Fd& source, const std::string& target, const std::string& draft, mode_t mode,
                 const Heartbeat& heartbeat);

// The arguments of writeBack(), which writes a job's file to its `target` at the origin exactly
// once, however often it is called. `notes` is the prefix of the notes that record its progress,
// and `facts` describe the original file.
struct WriteBack {
  Fd source;
  FileFacts facts;
  std::string target;
  std::string draft;
  bool append = false;
  std::string notes;
};
void writeBack(WriteBack file, const Heartbeat& heartbeat);
void noteWrittenBack(const std::string& notes);
bool isWrittenBack(const std::string& notes);

}  // namespace ferry
