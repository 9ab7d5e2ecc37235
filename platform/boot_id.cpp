#include "platform/boot_id.h"

#include <fcntl.h>

#include "platform/fd.h"

namespace ferry {

std::string bootId() {
  const Fd file(::open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC));
  constexpr std::size_t kMostBytes = 64;
  const std::string id = file ? readUpTo(file.get(), kMostBytes) : "";
  return id.substr(0, id.find('\n'));
}

}  // namespace ferry
