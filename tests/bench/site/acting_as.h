#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <tuple>

#include "platform/fd.h"

namespace ferry::bench {

// While it lives, this thread and the programs that it starts belong to that user. It makes the
// system call itself, since the C library would change every thread.
class ActingAs {
 public:
  explicit ActingAs(uid_t user) { checked(::syscall(SYS_setresuid, user, user, 0), "setresuid"); }
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs() { std::ignore = ::syscall(SYS_setresuid, 0, 0, 0); }
};

}  // namespace ferry::bench
