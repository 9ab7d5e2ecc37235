// The daemon's one interface to its own cluster, which is the back end and the spool together.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cluster_adapter/driver_settings.h"
#include "platform/event_loop.h"
#include "schema/helper.h"

namespace ferry {

struct OrderWithContent {
  Order order;
  std::string script;  // For Prepare. If empty, the manifest's command is the whole script.
  std::string environment;
};

// Which of an attempt's folders holds the output.
enum class OutputPlace : std::uint8_t { AttemptFolder, KeptCopy };

struct FileOutcome {
  std::string problem;  // Empty if it worked.
  bool final = false;   // With a problem: the file system refused. Otherwise asking again may work.
  std::string bytes;    // From a read.
  std::string folder;   // From work on the kept copy: its path.
  // From transfer(), as in HelperReply.
  FileFacts file;
  bool missing = false;
  std::uint64_t arrived = 0;
  FolderSurvey survey;
  CacheReply cache;
  std::vector<AttemptUse> uses;
};

using FileRequest =
    std::variant<ReadInput, ReadGathered, StageFile, ReturnFile, InputEvent, ReadLeftovers,
                 ReturnLeftovers, SurveyFolders, CacheRequest, ReadUses>;

// Every method returns at once, and every callback comes later on `loop`, exactly once unless the
// ClusterDriver is destroyed first. The work is done on the ClusterDriver's own thread, and users'
// files are touched only by a helper process that runs as the user. Work on one attempt is done in
// the order given. Destroying the ClusterDriver, or killing the process, leaves jobs running.
class ClusterDriver {
 public:
  using Done = std::function<void(FileOutcome)>;

  struct Listener {
    std::function<void(Observation)> observed;
    std::function<void(BackendCapacity)> capacity;  // At the start, and whenever it is looked at.
  };

  // Makes the spool folder if it is missing. Throws std::runtime_error if it cannot be used.
  ClusterDriver(EventLoop& loop, DriverSettings settings, Listener listener);
  ClusterDriver(const ClusterDriver&) = delete;
  ClusterDriver& operator=(const ClusterDriver&) = delete;
  ~ClusterDriver();

  // Applies new settings, except that the spool folder cannot change.
  void reconfigure(DriverSettings settings);

  // Each order is answered by one Observation, within a bounded time.
  void execute(std::vector<OrderWithContent> orders);

  // Safe to repeat. `done` gets the problem, or nothing if it worked.
  void book(Booking booking, std::function<void(std::string)> done);

  // Up to kChunkBytes of Part::Output or Part::Error. A file not yet made reads as empty.
  void readOutput(const Account& account, const AttemptKey& key, OutputPlace place, Part part,
                  std::uint64_t offset, Done done);

  // At the origin: writes a chunk of output into the attempt's kept copy. Safe to repeat. Output
  // that is in this spool already has `arrived` whole after its first chunk.
  void stage(const Account& account, const AttemptKey& key, Part part, std::uint64_t offset,
             std::string bytes, Done done);

  // At the origin: syncs the kept copy, then writes the job report and the output to the -o and
  // -e files that the job asked for, if any. However often it is repeated or cut short, each file
  // gets them once. The report quotes `script`, or without one the job's command. A path that
  // hangs is a final problem.
  void deliver(const Account& account, EndedRun run, Done done, const std::string& script = {});

  // Works on a file of `bsub -f` or `-i`, or on the cache, posts an input event, or reads live use.
  // Unlike the other methods, this is not ordered with the rest of the work on the attempt.
  void transfer(const Account& account, const AttemptKey& key, FileRequest request, Done done);

  // Does a RemoveAttemptFolder, RemoveKeptOutput or RemoveScratch. A missing folder is success.
  void remove(const CleanupTask& cleanup, Done done);

 private:
  class Worker;
  std::unique_ptr<Worker> worker_;
};

}  // namespace ferry
