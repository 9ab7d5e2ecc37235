#include "tests/chaos/small_disk.h"

#include <fcntl.h>
#include <sys/mount.h>

#include <filesystem>

#include "platform/fd.h"

namespace ferry::chaos {

namespace fs = std::filesystem;

SmallDisk::SmallDisk(std::string folder) : folder_(std::move(folder)) {
  fs::create_directory(folder_);
  checked(::mount("none", folder_.c_str(), "tmpfs", 0, "size=128m,mode=755"), folder_);
}

SmallDisk::~SmallDisk() { ::umount2(folder_.c_str(), MNT_DETACH); }

void SmallDisk::fill(std::uint64_t bytesLeft) const {
  const Fd filler = openFile(folder_ + "/filler", O_WRONLY | O_CREAT, 0600);
  // In halves, since the gateway takes and frees room meanwhile.
  off_t size = 0;
  for (std::uint64_t room = 0; (room = fs::space(folder_).available) > bytesLeft;) {
    const auto more = static_cast<off_t>((room - bytesLeft + 1) / 2);
    if (::fallocate(filler.get(), 0, size, more) == 0) {
      size += more;
    } else if (errno != ENOSPC && errno != EINTR) {
      throwErrno("fallocate");
    }
  }
}

void SmallDisk::free() const { fs::remove(folder_ + "/filler"); }

}  // namespace ferry::chaos
