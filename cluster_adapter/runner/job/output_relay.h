// Copies what a job prints into the spool through pipes. If the job wrote to the spool's files
// directly, `echo > /dev/stderr` would truncate them, and a failed write would go unnoticed.
#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <system_error>

#include "cluster_adapter/spool/attempt_folder.h"
#include "platform/event_loop.h"

namespace ferry {

// Streams that go to one file share one pipe, which keeps their order. While the spool refuses a
// write the job waits, and after a third of the assignment's patience the output is lost.
class OutputRelay {
 public:
  struct Listener {
    std::function<void()> grown;  // After each MiB, and when a write fails.
    std::function<void(std::string cause)> lost;
  };

  // Throws std::system_error.
  OutputRelay(EventLoop& loop, const AttemptFolder& folder, const Assignment& assignment,
              Listener listener);
  OutputRelay(const OutputRelay&) = delete;
  OutputRelay& operator=(const OutputRelay&) = delete;
  ~OutputRelay();

  // Also copies from this non-blocking descriptor. With Part::Unset it only empties it.
  void add(Fd source, Part part);

  // In the job's first process: makes the pipes its standard output and error.
  void attach() const;
  // The pipes' reading ends for Part::Output and Part::Error, or -1 for a part that has none.
  [[nodiscard]] int pipeOf(Part part) const;

  // Saves what has been printed so far. False if some of it must wait for the spool.
  bool flush();
  // The same once the job has ended. It also learns of failures that NFS has held back.
  bool finish();
  // Nothing more is saved, and nothing more is reported.
  void abandon();

 private:
  struct Outlet {
    Outlet(EventLoop& loop, Fd from, Part to) : source(std::move(from)), part(to), pause(loop) {}

    Fd source;
    Part part;
    Fd jobsEnd;  // Open here too, so that `source` never hangs up.
    Fd file;     // Made with the first byte.
    std::string unwritten;
    std::optional<SteadyTime> failingSince;
    SteadyTime lastRead;
    Timer pause;
  };

  [[nodiscard]] const Outlet* outletOf(Part part) const;
  void listen(Outlet& outlet);
  void pauseFor(Outlet& outlet, Millis time);
  std::size_t pass(Outlet& outlet);
  void save(Outlet& outlet);
  void fail(const std::system_error& error);

  EventLoop& loop_;
  const AttemptFolder& folder_;
  const JobDetails& details_;
  Millis patience_;
  Listener listener_;
  std::list<Outlet> outlets_;
  std::uint64_t savedBytes_ = 0;
  bool abandoned_ = false;
};

// Appends what waits in a pipe to the output in an attempt's folder. Throws std::system_error.
void saveRestOfPipe(int pipe, const AttemptFolder& folder, Part part);

}  // namespace ferry
