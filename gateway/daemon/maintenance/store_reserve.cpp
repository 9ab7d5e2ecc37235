#include "gateway/daemon/maintenance/store_reserve.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr const char* kReserveFile = "/reserve";
constexpr std::uint64_t kMinFreePerReserve = 16;
constexpr std::uint64_t kMostReserveBytes = 16 * bounds::kMiB;

}  // namespace

StoreReserve::StoreReserve(std::string stateDir)
    : stateDir_(std::move(stateDir)),
      file_(::open((stateDir_ + kReserveFile).c_str(),
                   O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR)) {}

void StoreReserve::refill(std::uint64_t minFreeBytes) {
  const std::uint64_t wanted = std::min(minFreeBytes / kMinFreePerReserve, kMostReserveBytes);
  if (bytes_ >= wanted) return;
  std::error_code unknown;
  const std::uint64_t free = std::filesystem::space(stateDir_, unknown).available;
  const std::uint64_t bytes = bytes_ + std::min(wanted - bytes_, free - free / 4);
  if (::fallocate(file_.get(), 0, 0, static_cast<off_t>(bytes)) == 0) bytes_ = bytes;
}

bool StoreReserve::releaseSome() {
  if (bytes_ == 0) return false;
  bytes_ -= std::min<std::uint64_t>(bytes_, bounds::kMiB);
  return ::ftruncate(file_.get(), static_cast<off_t>(bytes_)) == 0;
}

}  // namespace ferry
