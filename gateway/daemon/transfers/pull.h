// Copies one of an attempt's files into this cluster's spool. It reads chunks ahead as far as the
// link allows, writes them in order, and resumes after the link has been down.
#pragma once

#include <map>
#include <memory>

#include "gateway/daemon/transfers/chunks.h"

namespace ferry {

// How often work on a file is tried, and how long apart, when its failure may be temporary.
inline constexpr int kFileTries = 3;
inline constexpr Millis kFileRetryDelay{200};

struct Pulled {
  std::string problem;   // Empty if the file is whole.
  bool missing = false;  // The problem is that there is no such file to read.
  // If the sender has listed the file, nothing was written. These are the listing's root and the
  // facts.
  std::string root;
  FileFacts file;
};

class Pull : public std::enable_shared_from_this<Pull> {
 public:
  struct Plan {
    OutputSource source;
    Piece piece;
    Account owner;  // The account that writes the file here.
    // The size of job output, if the runner reported it. A user's file gives its size with each
    // chunk.
    std::optional<std::uint64_t> size;
    // These two are as in ReadChunk.
    std::uint64_t listsUpTo = 0;
    ListingId staleListing;
    bool mustBeListed = false;
    std::function<bool()> wanted;      // Once this is false, the pull ends with a problem.
    std::function<void(Pulled)> done;  // Called later, once, unless the pull is destroyed first.
  };

  // It must be owned by a std::shared_ptr.
  Pull(EventLoop& loop, ClusterDriver& driver, Chunks& chunks, Plan plan);

  [[nodiscard]] Copied progress() const { return {written_, plan_.size.value_or(0)}; }

 private:
  void advance();
  void askAhead();
  [[nodiscard]] ChunkQuery nextRange() const;
  void noteAsked(const ChunkQuery& range);
  Chunks::Done handlerFor(std::uint64_t offset);
  void take(ChunkOutcome chunk);
  void takeUserFile(ChunkOutcome chunk);
  void takeBytes(ChunkOutcome chunk);
  void write(ChunkOutcome chunk);
  void onWritten(const FileOutcome& outcome, std::uint64_t end);
  void askAgain(Millis delay);
  void retryOrFail(std::string problem);
  void finish(Pulled outcome);

  ClusterDriver& driver_;
  Chunks& chunks_;
  Plan plan_;
  FileFacts file_;  // From the first chunk, to notice if the file changes.
  std::uint64_t written_ = 0;
  std::uint64_t asked_ = 0;
  // The requests that are open or answered, by offset.
  std::map<std::uint64_t, std::optional<ChunkOutcome>> requests_;
  std::uint64_t generation_ = 0;  // Answers to requests of an earlier generation are dropped.
  bool writing_ = false;
  int failures_ = 0;  // Counts consecutive failures.
  int versions_ = 1;
  Timer pause_;
};

}  // namespace ferry
