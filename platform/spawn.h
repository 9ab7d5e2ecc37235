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
  Session,  // The same, in a session of its own.
};

struct Spawn {
  std::string program;             // A name with no slash is looked up in the caller's PATH.
  std::vector<std::string> words;  // The first is the name that the child sees as its own.
  std::optional<std::vector<std::string>> environment;  // If unset, the caller's.
  std::vector<int> descriptors;  // They become the child's 0, 1, 2 and so on.
  std::string folder;            // If empty, the caller's.
  Isolation isolation = Isolation::None;
};

// The caller must reap the child. Throws std::system_error if the program cannot be executed.
pid_t spawn(Spawn request);

// A descriptor that is readable once the process has ended. Empty if it has been reaped already.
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
// From a status of waitpid(), as a shell gives it.
int exitCodeOf(int waitStatus);

// The form that exec takes. It points into `words`.
std::vector<char*> nullTerminated(std::vector<std::string>& words);

}  // namespace ferry
