#include "tests/bench/suites.h"

#include <fcntl.h>
#include <unistd.h>

#include <future>

#include <algorithm>
#include "schema/bounds.h"
#include "tests/bench/rig.h"
#include "tests/support/loopback.h"

namespace ferry::bench {
namespace {

namespace fs = std::filesystem;

constexpr double kMiB = bounds::kMiB;
// The original, the executor's, three in the caches, the origin's kept copy, and the result.
constexpr std::uint64_t kCopiesOnDisk = 7;

// Its files have other names at west, so the job gets a private folder, as at a cluster far away.
// It returns other bytes, since the origin would take equal ones from the original.
constexpr std::string_view kCopyingJob = R"sh(date +%s%N >>times
bsub -K -q away -f 'large > file' -f 'returned < file' \
  "date +%s%N >>$PWD/times; cmp file $PWD/large || exit; head -c $(wc -c <large) /dev/urandom >file
   cksum <file >$PWD/sum; sync file; date +%s%N >>$PWD/times" >/dev/null 2>&1; status=$?
date +%s%N >>times; : >over; exit $status)sh";

// Each victim says through a pipe when it runs and when it is interrupted, so nothing polls.
constexpr std::string_view kKills = R"sh(mkfifo runs ends
while :; do
  bsub -q away -J victim 'trap "date +%s%N >ends; exit" INT; echo >runs; sleep 3600 & wait' >&2
  read line <runs; date +%s%N; bkill -J victim >&2; cat ends
  [ -e over ] && break; sleep 0.5
done)sh";

void carry(const Fd& from, const Fd& to) {
  for (std::string bytes; !(bytes = readUpTo(from.get(), bounds::kChunkBytes)).empty();) {
    writeAll(to.get(), bytes);
  }
}

// From one file to another, synced at the end, with no encryption and no checksum.
double secondsOverPlainTcp(const std::string& from, const std::string& to) {
  const Fd listener(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  checked(::bind(listener.get(), generic, size), "bind");
  checked(::listen(listener.get(), 1), "listen");
  checked(::getsockname(listener.get(), generic, &size), "getsockname");

  const auto start = std::chrono::steady_clock::now();
  Fd calling = test::connectLoopback(ntohs(address.sin_port));
  auto sender = std::async(std::launch::async, [&] {
    const Fd socket = std::move(calling);
    carry(openFile(from, O_RDONLY), socket);
  });
  const Fd socket(checked(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"));
  const Fd file = openFile(to, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  carry(socket, file);
  checked(::fsync(file.get()), to);
  sender.get();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  fs::remove(to);
  return taken.count();
}

// The largest peak among a gateway's helpers and runners that are alive now.
double peakOfChildren(pid_t gateway) {
  double peak = 0;
  for (const auto& thread : fs::directory_iterator(fmt::format("/proc/{}/task", gateway))) {
    std::ifstream children(thread.path() / "children");
    for (pid_t child = 0; children >> child;) {
      // Until it becomes the runner program, a child is a copy of the gateway.
      if (test::readFile(fmt::format("/proc/{}/comm", child)) == "ferry-runner\n")
        peak = std::max(peak, memoryOf(child, "VmHWM:"));
    }
  }
  return peak;
}

std::string outputOf(ChildProcess& process) {
  const demo::Outcome outcome = demo::finish(process);
  if (outcome.exitCode != 0) throw std::runtime_error("a command failed: " + outcome.err);
  return outcome.out;
}

}  // namespace

void measureLargeFile(const Plan& plan, Scores& scores) {
  const std::uint64_t bytes = plan.size(2048, 4) * bounds::kMiB;
  const Pair pair({.westsSlots = 3});
  const test::TempDir& dir = pair.machine.dir();
  const double mebibytes = static_cast<double>(bytes) / kMiB;
  if (fs::space(dir.path()).available < kCopiesOnDisk * bytes) {
    throw std::runtime_error(
        fmt::format("{} needs {} MiB of free disk", dir.path(), kCopiesOnDisk * mebibytes));
  }
  pair.east.output(fmt::format("head -c {} /dev/urandom >large && sync large", bytes));
  const double plainSeconds = secondsOverPlainTcp(dir / "large", dir / "plain");

  const auto copying = pair.east.spawn(std::string(kCopyingJob));
  const auto killing = pair.east.spawn(std::string(kKills));
  double helpersPeak = 0;
  constexpr int kSampleMillis = 250;
  constexpr int kMostSamples = 2400;
  for (int sample = 0; sample < kMostSamples; ++sample) {
    const bool over = copying->wait(kSampleMillis).has_value();
    helpersPeak =
        std::max({helpersPeak, peakOfChildren(pair.east.pid()), peakOfChildren(pair.west.pid())});
    if (over) break;
  }
  outputOf(*copying);
  const std::vector<double> kills = spansOf(outputOf(*killing));
  const std::vector<double> ways = spansOf(test::readFile(dir / "times"));
  pair.east.output("cksum <returned | cmp - sum");

  scores.show(fmt::format("A file of {} MiB over plain TCP, in MiB/s", mebibytes),
              mebibytes / plainSeconds);
  scores.show("The same to a job, in MiB/s", mebibytes * 1000 / ways.at(0));
  scores.show("The same back from it, in MiB/s", mebibytes * 1000 / ways.at(1));
  scores.under(fmt::format("From bkill to its signal, max of {}, in ms", kills.size()),
               std::ranges::max(kills), 1000);
  for (const Cluster* cluster : {&pair.east, &pair.west}) {
    scores.under(fmt::format("Peak memory of {}'s gateway, in MiB", cluster->name()),
                 memoryOf(cluster->pid(), "VmHWM:") / kMiB, 128);
  }
  scores.under("Peak memory of the largest helper or runner, in MiB", helpersPeak / kMiB, 32);
}

}  // namespace ferry::bench
