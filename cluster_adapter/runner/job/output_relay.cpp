#include "cluster_adapter/runner/job/output_relay.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "cluster_adapter/output/delivery.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/interaction.h"

namespace ferry {
namespace {

constexpr std::size_t kRelayBytes = 64 * bounds::kKiB;
// A job that prints line after line would otherwise wake the runner for each.
constexpr std::size_t kSmallReadBytes = bounds::kKiB;
constexpr Millis kGatheringTime(1);
constexpr Millis kWriteRetryTime(100);
// A process that has outlasted its job could write for ever.
constexpr int kMostLastReads = 128;

std::string readWaiting(int source) {
  std::array<char, kRelayBytes>
      buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it.
  const ssize_t count = ::read(source, buffer.data(), buffer.size());
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

Fd openOutput(const AttemptFolder& folder, Part part) {
  return openFile(outputPath(folder.path(), part),
                  O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY, S_IRUSR | S_IWUSR);
}

bool keepsErrorsApart(const JobDetails& details) {
  return separatesError(details) || showsErrorsApart(details);
}

}  // namespace

OutputRelay::OutputRelay(EventLoop& loop, const AttemptFolder& folder, const Assignment& assignment,
                         Listener listener)
    : loop_(loop),
      folder_(folder),
      details_(assignment.manifest.details),
      patience_(assignment.patience / 3),
      listener_(std::move(listener)) {
  const auto addPipe = [&](const OutputFile& file, Part part) {
    if (file.path == kNullDevice) return;
    Pipe ends = makePipe();
    checked(::fcntl(ends.reading.get(), F_SETFL, O_NONBLOCK), "fcntl");
    add(std::move(ends.reading), part);
    outlets_.back().jobsEnd = std::move(ends.writing);
  };
  addPipe(details_.output, Part::Output);
  if (keepsErrorsApart(details_)) addPipe(details_.error, Part::Error);
}

OutputRelay::~OutputRelay() {
  for (const Outlet& outlet : outlets_) loop_.unwatch(outlet.source.get());
}

void OutputRelay::add(Fd source, Part part) {
  listen(outlets_.emplace_back(loop_, std::move(source), part));
}

const OutputRelay::Outlet* OutputRelay::outletOf(Part part) const {
  const auto found = std::ranges::find_if(
      outlets_, [&](const Outlet& outlet) { return outlet.part == part && outlet.jobsEnd; });
  return found == outlets_.end() ? nullptr : &*found;
}

void OutputRelay::attach() const {
  const auto connect = [&](Part part, int stream) {
    const Outlet* outlet = outletOf(part);
    const Fd null = outlet == nullptr ? openFile(std::string(kNullDevice), O_WRONLY) : Fd();
    checked(::dup2(outlet == nullptr ? null.get() : outlet->jobsEnd.get(), stream), "dup2");
  };
  connect(Part::Output, STDOUT_FILENO);
  connect(keepsErrorsApart(details_) ? Part::Error : Part::Output, STDERR_FILENO);
}

int OutputRelay::pipeOf(Part part) const {
  const Outlet* outlet = outletOf(part);
  return outlet == nullptr ? -1 : outlet->source.get();
}

bool OutputRelay::flush() {
  for (Outlet& outlet : outlets_) {
    for (int reads = 0; reads < kMostLastReads && outlet.unwritten.empty() && pass(outlet) > 0;)
      ++reads;
  }
  return std::ranges::all_of(outlets_, [](const Outlet& one) { return one.unwritten.empty(); });
}

bool OutputRelay::finish() {
  if (!flush()) return false;
  try {
    for (const Outlet& outlet : outlets_) {
      if (outlet.file) flushFile(outlet.file);
    }
  } catch (const std::system_error& error) {
    fail(error);
  }
  return true;
}

void OutputRelay::abandon() {
  abandoned_ = true;
  for (Outlet& outlet : outlets_) outlet.unwritten.clear();
}

void OutputRelay::listen(Outlet& outlet) {
  loop_.watch(outlet.source.get(), EPOLLIN, [this, &outlet] {
    const std::size_t count = pass(outlet);
    const SteadyTime now = steadyNow();
    const bool chatters = std::exchange(outlet.lastRead, now) == now;
    if (chatters && count < kSmallReadBytes && !outlet.pause.running())
      pauseFor(outlet, kGatheringTime);
  });
}

void OutputRelay::pauseFor(Outlet& outlet, Millis time) {
  loop_.unwatch(outlet.source.get());
  outlet.pause.start(time, [this, &outlet] {
    listen(outlet);
    if (!outlet.unwritten.empty()) save(outlet);
  });
}

// Returns how much it has read.
std::size_t OutputRelay::pass(Outlet& outlet) {
  std::string bytes = readWaiting(outlet.source.get());
  const std::size_t count = bytes.size();
  if (count == 0 || abandoned_ || outlet.part == Part::Unset) return count;
  outlet.unwritten = std::move(bytes);
  save(outlet);
  return count;
}

void OutputRelay::save(Outlet& outlet) {
  const std::uint64_t before = savedBytes_;
  try {
    if (!outlet.file) outlet.file = openOutput(folder_, outlet.part);
    while (!outlet.unwritten.empty()) {
      const auto count = static_cast<std::size_t>(checked(
          ::write(outlet.file.get(), outlet.unwritten.data(), outlet.unwritten.size()), "write"));
      outlet.unwritten.erase(0, count);
      savedBytes_ += count;
    }
    outlet.failingSince.reset();
  } catch (const std::system_error& error) {
    outlet.failingSince = outlet.failingSince.value_or(steadyNow());
    if (steadyNow() >= *outlet.failingSince + patience_) return fail(error);
    pauseFor(outlet, kWriteRetryTime);
    return listener_.grown();
  }
  try {
    // A user is waiting to see this output, and NFS would otherwise buffer it.
    if (details_.interaction != Interaction::None) flushFile(outlet.file);
  } catch (const std::system_error& error) {
    return fail(error);
  }
  if (savedBytes_ / bounds::kMiB != before / bounds::kMiB) listener_.grown();
}

void OutputRelay::fail(const std::system_error& error) {
  if (abandoned_) return;
  abandon();
  listener_.lost("its output could not be written to the spool: " + error.code().message());
}

void saveRestOfPipe(int pipe, const AttemptFolder& folder, Part part) {
  for (int reads = 0; reads < kMostLastReads; ++reads) {
    const std::string bytes = readWaiting(pipe);
    if (bytes.empty()) return;
    writeAll(openOutput(folder, part).get(), bytes);
  }
}

}  // namespace ferry
