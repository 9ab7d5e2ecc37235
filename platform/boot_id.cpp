#include "platform/boot_id.h"

#include <fcntl.h>

#include "platform/fd.h"
#include "schema/bounds.h"

namespace ferry {

std::string bootId() {
  const Fd file(::open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC));
  const std::string id = file ? readUpTo(file.get(), bounds::kKiB) : "";
  return id.substr(0, id.find('\n'));
}

}  // namespace ferry
