// Writes a text to a file of -o, -e or -f exactly once, even if the writing is interrupted and
// repeated.
#pragma once

#include <utility>

#include "cluster_adapter/spool/files.h"

namespace ferry {

struct OutputText {
  std::string head;
  Fd body;  // May be empty.
  std::string tail;
};

// Call open(), lock(), write(), and then commit() or takeBack(). Failures throw std::system_error.
// Before the first byte is appended, a synced note says where it goes. A repeat compares the file
// from there with the text, which tells how much has arrived.
class OutputTarget {
 public:
  // `notes` is the path that the names of this target's notes start with.
  OutputTarget(std::string path, bool overwrite, OutputText text, const std::string& notes);

  static std::string doneNoteOf(const std::string& notes) { return notes + ".done"; }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool begun() const { return exists(startNote_); }
  [[nodiscard]] bool committed() const { return exists(doneNote_); }

  void open();
  // The file's device and inode.
  [[nodiscard]] std::pair<dev_t, ino_t> identity() const;
  void appendOnly() { overwrite_ = false; }

  // Waits for other deliveries to the file. Held until any target for that file is destroyed.
  void lock(const Heartbeat& heartbeat);
  void write(const Heartbeat& heartbeat);
  void commit();
  // Removes what write() has put in a regular file. Never throws.
  void takeBack();
  // In place of write(): removes what an earlier delivery appended, if nothing has followed it.
  void takeBackEarlier(const Heartbeat& heartbeat);

  // All the steps, for a target that depends on no other.
  void writeAlone(const Heartbeat& heartbeat);

 private:
  [[nodiscard]] std::string chunk(std::uint64_t from) const;
  std::uint64_t findPlace(const Heartbeat& heartbeat);
  std::optional<std::uint64_t> findEarlier(const Heartbeat& heartbeat);
  std::uint64_t matchingBytes(std::uint64_t offset, const Heartbeat& heartbeat);
  void noteStart(std::uint64_t offset);

  std::string path_;
  bool overwrite_;
  OutputText text_;
  std::uint64_t bodyBytes_;
  std::string startNote_;
  std::string doneNote_;
  Fd file_;
  Fd reader_;  // Stays open, since closing any descriptor of the file gives up the lock.
  bool regular_ = false;
  std::optional<std::uint64_t> start_;  // The text's offset, if nothing follows it in the file.
};

}  // namespace ferry
