// Starts other programs. Only the runner forks by itself, to set up a job between fork and exec.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/fd.h"

namespace ferry {

// These stand for a descriptor in Spawn::descriptors.
inline constexpr int kDevNull = -1;
inline constexpr int kInherited = -2;

enum class Isolation : std::uint8_t {
  None,     // The child shares the caller's process group, signal settings and open descriptors.
  Group,    // It leads a process group, and has default signals and only the listed descriptors.
  Session,  // It is as Group, and also leads a session.
};

struct Spawn {
  std::string program;             // A name with no slash is looked up in the caller's PATH.
  std::vector<std::string> words;  // The first is the name that the child sees as its own.
  // If it is unset, the child gets the caller's.
  std::optional<std::vector<std::string>> environment;
  // They become the child's 0, 1, 2 and so on. Isolation closes even a standard stream that is
  // not listed.
  std::vector<int> descriptors;
  std::string folder;  // If it is empty, the child starts in the caller's.
  Isolation isolation = Isolation::None;
};

// The caller must reap the child. Throws std::system_error if the program cannot be executed.
pid_t spawn(Spawn request);

// Returns a descriptor that becomes readable when the process ends, or an empty Fd if the process
// has already been reaped.
Fd openProcess(pid_t pid);

// Makes the kernel kill a process group when this object is destroyed or this process dies, even of
// SIGKILL.
class KillOnExitGuard {
 public:
  explicit KillOnExitGuard(pid_t group);

  void disarm() const;

 private:
  std::array<Fd, 2> ends_;
};

inline constexpr int kSignalExitBase = 128;
// Turns a status from waitpid() into an exit code, as a shell does.
int exitCodeOf(int waitStatus);

// Returns the array that exec takes. It points into `words`, which must outlive it.
std::vector<char*> nullTerminated(std::vector<std::string>& words);

}  // namespace ferry
