// One gateway with up to a million pending jobs of a thousand users, under limits and fair share.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <set>
#include <thread>

#include "platform/reserved_port.h"
#include "schema/bounds.h"
#include "tests/bench/library.h"
#include "tests/bench/suites.h"

namespace ferry::bench {
namespace {

constexpr std::size_t kLargestBurst = 100;
constexpr std::size_t kRunning = 4;  // Of the backlog's jobs, all at west.

// Limits hold the backlog, and west keeps free slots, so the scheduler cannot pass it by for lack
// of room.
constexpr std::string_view kLimits = R"(Begin Limit
NAME = each
PER_USER = all
QUEUES = bulk
FWD_JOBS = 2
End Limit
Begin Limit
NAME = together
QUEUES = bulk
FWD_JOBS = 4
End Limit
)";

// While it lives, the gateway takes this process for that user.
class ActingAs {
 public:
  explicit ActingAs(std::size_t user) {
    checked(::seteuid(test::Machine::kCrowdUid + static_cast<uid_t>(user)), "seteuid");
  }
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs() { std::ignore = ::seteuid(0); }
};

// Medians, in ms.
struct Delays {
  double submit = 0;
  double query = 0;
  double start = 0;
  double nextInLine = 0;
};

class Crowd {
 public:
  explicit Crowd(const Plan& plan)
      : plan_(plan),
        users_(plan.size(1000, 10)),
        pair_({.westsSlots = 32}, [&](Pair& made) { prepare(made); }) {
    pair_.east.output("mkfifo -m 666 starts");
    starts_ = openFile(pair_.machine.dir() / "starts", O_RDWR);
  }

  // Users take turns, each with a burst of jobs that have one environment.
  void growTo(std::size_t jobs) {
    const std::size_t burst =
        std::clamp<std::size_t>((jobs - submitted_) / users_, 1, kLargestBurst);
    while (submitted_ < jobs) {
      const std::size_t user = 1 + bursts_++ % users_;
      std::vector<client::Submission> some;
      while (some.size() < burst && submitted_ < jobs) some.push_back(jobOfKind(submitted_++));
      ::setenv("RUN", std::to_string(bursts_).c_str(), 1);
      const ActingAs acting(user);
      client::Gateway gateway = connectTo(pair_.east);
      submitAll(gateway, some);
    }
    while (running_.size() < kRunning) running_.push_back(awaitStart());
    if (unfinishedJobsOf(pair_.east) != submitted_ - killed_)
      throw std::runtime_error("jobs are missing");
  }

  Delays probe() {
    const std::size_t times = plan_.size(200, 2);
    client::Gateway gateway = connectTo(pair_.east);
    const auto timed = [&](std::size_t count, const std::function<void(std::size_t)>& work) {
      Samples millis;
      for (std::size_t i = 0; i < count; ++i) millis.push_back(1000 * secondsOf([&] { work(i); }));
      return median(millis);
    };
    return {.submit = timed(times, [&](std::size_t) { gateway.submit(jobOfKind(submitted_++)); }),
            .query = timed(times,
                           [&](std::size_t i) {
                             gateway.job(std::to_string(1 + i * submitted_ / times / 2));
                           }),
            .start = timed(times / 2,
                           [&](std::size_t) {
                             gateway.submit({.options = {"-q", "away", "-o", "/dev/null"},
                                             .command = announce_});
                             awaitStart();
                           }),
            .nextInLine = timed(times / 2, [&](std::size_t i) {
              gateway.signal({running_[i % kRunning]}, SIGKILL);
              ++killed_;
              running_[i % kRunning] = awaitStart();
            })};
  }

  Delays probeBesideListing() {
    const auto lister = pair_.east.spawn("while bjobs -u all >/dev/null; do :; done");
    const Delays delays = probe();
    if (lister->wait(0)) throw std::runtime_error("bjobs failed: " + lister->errors());
    return delays;
  }

  void measureAtRest(Scores& scores) {
    const pid_t gateway = pair_.east.pid();
    // Once a minute it looks every user up again.
    const Seconds span(plan_.size(60, 1));
    const double before = cpuSecondsOf(gateway);
    std::this_thread::sleep_for(span);
    scores.under("Idle, in percent of a core",
                 100 * (cpuSecondsOf(gateway) - before) / static_cast<double>(span.count()), 1);
    scores.under("Peak memory, in MiB", memoryOf(gateway, "VmHWM:") / bounds::kMiB, 1024);
    const std::uint64_t jobs = unfinishedJobsOf(pair_.east);
    pair_.east.stop(SIGKILL);
    const double seconds = secondsOf([&] {
      pair_.east.start();
      pair_.east.awaitLink(pair_.west);
      pair_.east.output("bsub -K -q away -o /dev/null true");
    });
    scores.under("From a restart after kill -9 until a new job has run at the peer, in s", seconds,
                 10);
    scores.under("Peak memory after the restart, in MiB",
                 memoryOf(pair_.east.pid(), "VmHWM:") / bounds::kMiB, 1024);
    if (unfinishedJobsOf(pair_.east) != jobs) throw std::runtime_error("the restart lost jobs");
  }

  void measureStatusPage(Scores& scores) {
    const ReservedPort port;
    setKey(pair_.east, "HTTP", port.address());
    pair_.east.output("badmin reconfig");
    const std::string curl = "curl -sf -o /dev/null -w %{time_total} http://" + port.address();
    // One answer serves the status for a second, so only the first request shows its cost.
    for (const char* route : {"status", "jobs", "jobs/1000", "jobs?name=none"}) {
      const double seconds = std::stod(pair_.east.output(fmt::format("{}/api/v1/{}", curl, route)));
      scores.under(fmt::format("The status page's {}, in ms", route), 1000 * seconds, 2000);
    }
    const auto searcher =
        pair_.east.spawn("while " + curl + "/api/v1/jobs?name=none >/dev/null; do :; done");
    client::Gateway gateway = connectTo(pair_.east);
    Samples millis;
    while (millis.size() < plan_.size(2000, 2))
      millis.push_back(1000 * secondsOf([&] { gateway.submit(jobOfKind(submitted_++)); }));
    if (searcher->wait(0)) throw std::runtime_error("a search failed");
    scores.show("A submission beside endless searches, p50, in ms", median(millis));
    scores.show("The same, p99", percentile(millis, 99));
  }

  void measureLargeRequests(Scores& scores) const {
    const double array = secondsOf([&] { pair_.east.output("bsub -H -J 'wide[1-1000000]' true"); });
    scores.under("bsub of an array of 1,000,000 elements, in ms", 1000 * array, 50);
    std::optional<client::Gateway> other;
    std::string own;
    {
      const ActingAs acting(1);
      own = other.emplace(connectTo(pair_.east)).submit({.options = {"-H"}, .command = "true"});
    }
    Samples millis;
    const double seconds = secondsOf([&] {
      const auto killing = pair_.east.spawn("bkill -u all -q bulk 0 >/dev/null");
      do {
        millis.push_back(1000 * secondsOf([&] { other->job(own); }));
      } while (!killing->wait(5));
      if (killing->wait(0) != 0) throw std::runtime_error("bkill failed: " + killing->errors());
    });
    demo::awaitThat("they have ended",
                    [&] { return unfinishedJobsOf(pair_.east) == bounds::kArrayElements + 1; });
    scores.show("bkill 0 of the whole backlog, in s", seconds);
    scores.show("Another user's query meanwhile, p99, in ms", percentile(millis, 99));
    scores.under("The longest of those, in ms", std::ranges::max(millis), 1000);
    scores.under("Peak memory after those requests, in MiB",
                 memoryOf(pair_.east.pid(), "VmHWM:") / bounds::kMiB, 1024);
  }

 private:
  void prepare(const Pair& made) const {
    if (!made.machine.hasAccounts())
      throw Unavailable("It needs root, to make UNIX accounts of its own.");
    made.machine.addCrowd(static_cast<uid_t>(users_));
    made.east.append("lsb.queues", queueSection("bulk", {"SNDJOBS_TO = normal@west", "HOSTS = none",
                                                         "FAIRSHARE = USER_SHARES[[default, 1]]"}));
    made.east.write("lsb.resources", kLimits);
    made.east.write("lsb.params",
                    "Begin Parameters\nMAX_JOB_ARRAY_SIZE = 1000000\nEnd Parameters\n");
  }

  // Of twelve kinds.
  [[nodiscard]] client::Submission jobOfKind(std::size_t number) const {
    return {
        .options = {"-q", "bulk", "-o", "/dev/null", "-cwd", "/", "-n",
                    std::to_string(1 + number % 3), "-R",
                    number % 2 == 0 ? "rusage[mem=10]" : "select[mem>20] span[hosts=1]", "-W",
                    number % 4 < 2 ? "60" : "240", "-J", fmt::format("sample_{}_align", number)},
        .command = announce_ + "; exec sleep 3600"};
  }

  // Returns the job's id.
  std::string awaitStart() {
    std::string id;
    while (!id.ends_with('\n')) {
      pollfd start{starts_.get(), POLLIN};
      if (::poll(&start, 1, 60'000) != 1) throw std::runtime_error("no job started");
      id += readUpTo(starts_.get(), 1);
    }
    id.pop_back();
    if (!started_.insert(id).second) throw std::runtime_error("a job ran twice: " + id);
    return id;
  }

  const Plan& plan_;
  std::size_t users_;
  Pair pair_;
  std::string announce_ = "echo $LSB_JOBID >" + pair_.machine.dir() / "starts";
  Fd starts_;
  std::size_t submitted_ = 0;
  std::size_t killed_ = 0;
  std::size_t bursts_ = 0;
  std::vector<std::string> running_;
  std::set<std::string> started_;
};

void report(const std::vector<std::size_t>& sizes, const std::vector<Delays>& delays,
            std::string_view when, Scores& scores) {
  for (const auto& [what, field] :
       {std::pair("A submission", &Delays::submit), std::pair("A query of one job", &Delays::query),
        std::pair("A new job's start", &Delays::start),
        std::pair("From a kill to the next start", &Delays::nextInLine)}) {
    for (std::size_t i = 0; i < sizes.size(); ++i)
      scores.show(fmt::format("{}{}, at {} jobs, in ms", what, when, sizes[i]), delays[i].*field);
    scores.under("The last over the first", delays.back().*field / delays.front().*field, 2);
  }
}

}  // namespace

void measureScale(const Plan& plan, Scores& scores) {
  const std::size_t most = plan.jobs.value_or(plan.size(1'000'000, 2000));
  const std::vector<std::size_t> sizes{most / 100, most / 10, most};
  Crowd crowd(plan);
  std::vector<Delays> alone;
  std::vector<Delays> besideListing;
  for (const std::size_t jobs : sizes) {
    crowd.growTo(jobs);
    alone.push_back(crowd.probe());
    besideListing.push_back(crowd.probeBesideListing());
  }
  report(sizes, alone, "", scores);
  report(sizes, besideListing, " beside a listing", scores);
  crowd.measureAtRest(scores);
  crowd.measureStatusPage(scores);
  crowd.measureLargeRequests(scores);
}

}  // namespace ferry::bench
