// Submissions over HTTP and with Slurm's commands, and beside followers of events and the live use
// of many jobs.
#include <sys/resource.h>

#include <csignal>
#include <random>
#include <thread>

#include "cluster_adapter/spool/use_file.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "tests/bench/followers.h"
#include "tests/bench/rig.h"
#include "tests/bench/suites.h"

namespace ferry::bench {
namespace {

// "At most 10% slower", as a ratio of rates.
constexpr double kUnhindered = 1 / 1.1;

constexpr const char* kWithSlurmNames = "eval \"$(ferry env --slurm)\"\n";

// East with an HTTP address, and the same unlike jobs for `bsub`, `sbatch` and curl. They all wait.
class Submitters {
 public:
  explicit Submitters(const Plan& plan, std::uint32_t westsSlots = 1,
                      const std::string& runner = "")
      : jobs(plan.size(1000, 20)), pair({westsSlots}, [&](Pair& made) {
          setKey(made.east, "HTTP", port.address());
          if (!runner.empty()) setKey(made.west, "RUNNER", runner);
        }) {
    token = pair.east.output("ferry token create | tr -d '\\n'");
    std::string commands;
    std::string requests;
    std::string slurmCommands = kWithSlurmNames;
    std::string variables;
    for (const std::string& entry : loginVariables()) {
      commands += fmt::format("export {}\n", entry);
      slurmCommands += fmt::format("export {}\n", entry);
      const std::size_t equals = entry.find('=');
      variables += fmt::format(R"({}\"{}\":\"{}\")", variables.empty() ? "" : ",",
                               entry.substr(0, equals), entry.substr(equals + 1));
    }
    std::mt19937 dice(plan.seed);  // NOLINT(cert-msc51-cpp): every run is to have the same jobs.
    for (std::size_t job = 0; job < jobs; ++job) {
      const auto [project, megabytes, minutes] =
          std::array{dice() % 20, 1 + dice() % 500, 1 + dice() % 600};
      commands += fmt::format(
          "bsub -H -J run{0} -P p{1} -R 'rusage[mem={2}/job]' -W {3} ./work {0} >/dev/null\n", job,
          project, megabytes, minutes);
      slurmCommands += fmt::format(
          "sbatch -H -J run{0} -A p{1} --mem={2} -t {3} --wrap './work {0}' >/dev/null\n", job,
          project, megabytes, minutes);
      requests += fmt::format(
          R"(next
url = "http://{4}/api/v1/jobs"
header = "Authorization: Bearer {5}"
data = "{{\"hold\":true,\"name\":\"run{0}\",\"project\":\"p{1}\",\"memory_bytes\":{2},\"run_limit_seconds\":{3},\"command\":[\"./work\",\"{0}\"],\"cwd\":\"{6}\",\"env\":{{{7}}}}}"
)",
          job, project, megabytes * bounds::kMiB, minutes * 60, port.address(), token,
          pair.machine.dir().path(), variables);
    }
    test::writeFile(pair.machine.dir() / "commands", commands);
    test::writeFile(pair.machine.dir() / "slurm-commands", slurmCommands);
    test::writeFile(pair.machine.dir() / "requests", requests.substr(requests.find('\n')));
  }

  // These return jobs a second.
  [[nodiscard]] double byCommand() const { return rateOf("sh -e commands"); }
  [[nodiscard]] double bySbatch() const { return rateOf("sh -e slurm-commands"); }
  [[nodiscard]] double byHttp() const {
    return rateOf(fmt::format("test $(curl -sK requests | grep -c '^{{\"id') = {}", jobs));
  }

  const std::size_t jobs;
  ReservedPort port;
  Pair pair;
  std::string token;

 private:
  [[nodiscard]] double rateOf(const std::string& line) const {
    return static_cast<double>(jobs) / secondsOf([&] { pair.east.output(line); });
  }
};

void measureHttp(const Plan& plan, Scores& scores) {
  const Submitters site(plan);
  Comparison rates{"Submissions a second over HTTP, one client", "`bsub` in a loop", Better::More,
                   1};
  for (std::size_t round = 0; round < plan.rounds; ++round) {
    rates.ours.push_back(site.byHttp());
    rates.theirs.push_back(site.byCommand());
  }
  scores.compare(rates);
}

void measureSlurmCommands(const Plan& plan, Scores& scores) {
  const Submitters site(plan);
  Comparison submissions{"`sbatch` a second", "`bsub`", Better::More, kUnhindered};
  for (std::size_t round = 0; round < plan.rounds; ++round) {
    submissions.ours.push_back(site.bySbatch());
    submissions.theirs.push_back(site.byCommand());
  }
  scores.compare(submissions);
  const auto compareListings = [&](const std::string& what, std::size_t calls,
                                   const std::string& squeue, const std::string& bjobs) {
    const auto rateOf = [&](const std::string& line) {
      return static_cast<double>(calls) / secondsOf([&] {
               site.pair.east.output(
                   fmt::format("{}set -e; for n in $(seq {}); do {} >/dev/null; done",
                               kWithSlurmNames, calls, line));
             });
    };
    Comparison listings{fmt::format("`squeue` a second, for {}", what), "`bjobs`", Better::More,
                        kUnhindered};
    for (std::size_t round = 0; round < plan.rounds; ++round) {
      listings.ours.push_back(rateOf(squeue));
      listings.theirs.push_back(rateOf(bjobs));
    }
    scores.compare(listings);
  };
  compareListings("one job", site.jobs, "squeue -j $n", "bjobs $n");
  compareListings(fmt::format("{} unlike jobs", 2 * plan.rounds * site.jobs), plan.size(10, 2),
                  "squeue", "bjobs -u all");
}

void measureFollowers(const Plan& plan, Scores& scores) {
  const Submitters site(plan);
  const std::size_t count = plan.size(1000, 10);
  Comparison rates{fmt::format("`bsub` a second, with {} clients sent each event", count),
                   "With none", Better::More, kUnhindered};
  Samples delays;
  for (std::size_t round = 0; round < plan.rounds; ++round) {
    rates.theirs.push_back(site.byCommand());
    Followers followers(site.port.number(), site.token, count);
    rates.ours.push_back(site.byCommand());
    std::ranges::copy(followers.awaitEvents(site.jobs), std::back_inserter(delays));
  }
  scores.compare(rates);
  scores.under("From a change to its event at those clients, p99, in ms", percentile(delays, 99),
               100);
}

// Does the writing of that many runners, each with a memory that wanders.
std::jthread publishUse(const Cluster& executor, std::size_t jobs) {
  std::vector<AttemptFolder> folders;
  for (const auto& entry : std::filesystem::directory_iterator(
           fmt::format("{}/spool/{}", executor.envDir(), ::getuid()))) {
    if (entry.path().filename().string().starts_with("east.")) folders.emplace_back(entry.path());
  }
  if (folders.size() != jobs) throw std::runtime_error("not every job has a folder");
  return std::jthread([folders = std::move(folders)](const std::stop_token& stop) {
    constexpr std::size_t kSteps = 40;
    constexpr Millis kStep{100};
    auto next = std::chrono::steady_clock::now();
    for (std::size_t step = 0; !stop.stop_requested();
         std::this_thread::sleep_until(next += kStep), ++step) {
      for (std::size_t job = step % kSteps; job < folders.size(); job += kSteps) {
        const std::uint64_t bytes = (100 + (job * 7919 + step) % 8000) * bounds::kMiB;
        writeUse(folders[job], {wallNow(), static_cast<Millis::rep>(step) * kStep, bytes, bytes,
                                static_cast<std::uint32_t>(1 + job % 64)});
      }
    }
  });
}

// The loaded gateways are frozen while the others are measured, since they share the machine.
void measureLiveUse(const Plan& plan, Scores& scores) {
  const std::size_t running = plan.size(10'000, 20);
  const Submitters idle(plan);
  const Submitters loaded(plan, static_cast<std::uint32_t>(running), FERRY_IDLE_RUNNER);
  const Cluster& east = loaded.pair.east;
  for (std::size_t started = 0; started < running;) {
    const std::size_t more = std::min<std::size_t>(1000, running - started);
    east.output(fmt::format("bsub -q away -J 'run[1-{}]' true", more));
    loaded.pair.awaitJobs("RUN", started += more);
  }
  const std::string allAreFresh =
      fmt::format("{} = $(bjobs -r -noheader -o usage_stale | grep -c N)", running);
  const auto signalBoth = [&](int signal) {
    for (const Cluster* cluster : {&east, &loaded.pair.west}) ::kill(cluster->pid(), signal);
  };
  // The gateways read and send the figures every 4 seconds, so a measurement must be longer.
  const auto longRate = [&](const Submitters& site) {
    const std::size_t repeats = plan.size(4, 1);
    double secondsEach = 0;
    for (std::size_t repeat = 0; repeat < repeats; ++repeat) secondsEach += 1 / site.byCommand();
    return static_cast<double>(repeats) / secondsEach;
  };
  // Real runners are on other hosts, so their writing goes on during both measurements.
  const std::jthread runners = publishUse(loaded.pair.west, running);
  demo::awaitThat("every job's use has arrived", [&] {
    return east.output("test " + allAreFresh + " && echo yes; true") == "yes\n";
  });
  Comparison rates{fmt::format("`bsub` a second, with live use from {} jobs", running),
                   "With no job running", Better::More, kUnhindered};
  for (std::size_t round = 0; round < plan.rounds; ++round) {
    signalBoth(SIGSTOP);
    rates.theirs.push_back(longRate(idle));
    signalBoth(SIGCONT);
    const WallTime resumed = wallNow();
    demo::awaitThat("the last job's use is new", [&] {
      return std::stoll(east.output(
                 fmt::format("curl -gs --unix-socket east/state/api.sock "
                             "'http://localhost/api/v1/jobs/{}[{}]' | jq '.use.measured // 0'",
                             (running + 999) / 1000, std::min<std::size_t>(running, 1000)))) >
             resumed.time_since_epoch().count();
    });
    rates.ours.push_back(longRate(loaded));
    east.output("test " + allAreFresh);
  }
  scores.compare(rates);
}

}  // namespace

void measureApi(const Plan& plan, Scores& scores) {
  rlimit files{};
  checked(::getrlimit(RLIMIT_NOFILE, &files), "getrlimit");
  files.rlim_cur = files.rlim_max;
  checked(::setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
  if (plan.wants("http")) measureHttp(plan, scores);
  if (plan.wants("slurm")) measureSlurmCommands(plan, scores);
  if (plan.wants("events")) measureFollowers(plan, scores);
  if (plan.wants("use")) measureLiveUse(plan, scores);
}

}  // namespace ferry::bench
