// A library to preload. It moves the wall clock, and no other, by as many days as the symbolic link
// $WRONG_CLOCK says, so that a test can set the time of one process.
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <ctime>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  constexpr time_t kDay = 86'400;
  const auto result = static_cast<int>(::syscall(SYS_clock_gettime, clock, time));
  const char* link = clock == CLOCK_REALTIME ? ::secure_getenv("WRONG_CLOCK") : nullptr;
  std::array<char, 16> text{};
  if (result != 0 || link == nullptr || ::readlink(link, text.data(), text.size()) < 0)
    return result;
  time_t days = 0;
  std::from_chars(text.begin(), text.end(), days);
  time->tv_sec += days * kDay;
  return result;
}
