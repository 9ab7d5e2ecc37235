#include "cluster_adapter/runner/srun/step_locks.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>
#include <utility>

namespace ferry {
namespace {

// The file's size is the count of steps, which the lock on this byte guards.
constexpr off_t kCountingByte = 0;
// The lock on this one lets one step at a time choose CPUs.
constexpr off_t kChoosingByte = 1;
constexpr off_t kFirstCpuByte = 2;
constexpr off_t kFirstGpuByte = off_t{1} << 40U;
constexpr off_t kGpuBytesPerHost = off_t{1} << 16U;

}  // namespace

StepLocks::StepLocks(const AttemptFolder& folder)
    : file_(openFile(folder.file("steps"), O_RDWR | O_CREAT, S_IRUSR | S_IWUSR)) {}

bool StepLocks::lock(int command, short type, off_t first, off_t count) {
  struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = first, .l_len = count};
  if (TEMP_FAILURE_RETRY(::fcntl(file_.get(), command, &range)) == 0) return true;
  if (errno != EAGAIN && errno != EACCES) throwErrno("the lock on the job's steps");
  return false;
}

std::uint32_t StepLocks::takeStepId() {
  lock(F_OFD_SETLKW, F_WRLCK, kCountingByte, 1);
  const auto id = static_cast<std::uint32_t>(sizeOf(file_));
  checked(::ftruncate(file_.get(), static_cast<off_t>(id) + 1), "the count of the job's steps");
  lock(F_OFD_SETLK, F_UNLCK, kCountingByte, 1);
  return id;
}

FreeCpus StepLocks::lockFreeCpus(const FreeCpus& all) {
  FreeCpus free;
  off_t first = kFirstCpuByte;
  for (const std::vector<std::uint32_t>& numbers : all) {
    const auto count = static_cast<off_t>(numbers.size());
    if (!lock(F_OFD_SETLK, F_WRLCK, first, count)) {
      std::ranges::copy_if(
          numbers, std::back_inserter(free.emplace_back()),
          [&](std::uint32_t cpu) { return lock(F_OFD_SETLK, F_WRLCK, first + cpu, 1); });
    } else {
      free.push_back(numbers);
    }
    first += count;
  }
  return free;
}

void StepLocks::keepOnly(const FreeCpus& all, const std::vector<PlacedTask>& tasks) {
  std::vector<off_t> firsts{kFirstCpuByte};
  for (const std::vector<std::uint32_t>& numbers : all)
    firsts.push_back(firsts.back() + static_cast<off_t>(numbers.size()));
  std::vector<off_t> kept;
  for (const PlacedTask& task : tasks) {
    for (const std::uint32_t cpu : task.cpus) kept.push_back(firsts[task.host] + cpu);
  }
  std::ranges::sort(kept);
  off_t next = kFirstCpuByte;
  for (const off_t byte : kept) {
    if (byte > next) lock(F_OFD_SETLK, F_UNLCK, next, byte - next);
    next = byte + 1;
  }
  lock(F_OFD_SETLK, F_UNLCK, next, 0);
}

// A step that finds no room lets the others choose, since one that is running may be waiting for a
// smaller one to start.
void StepLocks::untilChosen(const std::function<bool()>& choose) {
  constexpr Millis kLongestGap(500);
  for (Millis gap(10);; gap = std::min(2 * gap, kLongestGap)) {
    lock(F_OFD_SETLKW, F_WRLCK, kChoosingByte, 1);
    const bool chosen = choose();
    lock(F_OFD_SETLK, F_UNLCK, kChoosingByte, 1);
    if (chosen) return;
    std::this_thread::sleep_for(gap);
  }
}

std::vector<PlacedTask> StepLocks::reserve(const StepPlan& plan) {
  const FreeCpus all = plan.allCpus();
  std::vector<PlacedTask> tasks;
  untilChosen([&] {
    tasks = plan.place(lockFreeCpus(all)).value_or(std::vector<PlacedTask>());
    keepOnly(all, tasks);
    return !tasks.empty();
  });
  return tasks;
}

std::vector<std::uint32_t> StepLocks::reserveGpus(const std::vector<PlacedTask>& tasks,
                                                  std::uint32_t each,
                                                  const std::vector<std::uint32_t>& gpus) {
  std::vector<std::uint32_t> firsts;
  untilChosen([&] {
    firsts.clear();
    std::vector<std::uint32_t> next(gpus.size());
    for (const PlacedTask& task : tasks) {
      const off_t ofHost = kFirstGpuByte + (static_cast<off_t>(task.host) * kGpuBytesPerHost);
      std::uint32_t& first = next[task.host];
      while (first + each <= gpus[task.host] && !lock(F_OFD_SETLK, F_WRLCK, ofHost + first, each))
        ++first;
      if (first + each > gpus[task.host]) {
        lock(F_OFD_SETLK, F_UNLCK, kFirstGpuByte, 0);
        return false;
      }
      firsts.push_back(std::exchange(first, first + each));
    }
    return true;
  });
  return firsts;
}

}  // namespace ferry
