// A long stream of real jobs, after which nothing may have grown.
#include <algorithm>
#include <array>
#include <filesystem>

#include <cmath>
#include "schema/bounds.h"
#include "tests/bench/library.h"
#include "tests/bench/suites.h"
#include "tests/bench/work.h"

namespace ferry::bench {
namespace {

namespace fs = std::filesystem;

// The history reaches its retention within the first part.
constexpr std::size_t kParts = 4;
constexpr std::array kGauges{"memory in MiB", "descriptors", "entries in the spool",
                             "store in MiB"};
using Reading = std::array<double, kGauges.size()>;

double sumOver(const std::string& folder,
               const std::function<double(const fs::directory_entry&)>& weigh) {
  double sum = 0;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone); !gone && entry != end(entry);
       entry.increment(gone))
    sum += weigh(*entry);
  return sum;
}

// With those of the folder that holds a user's kept copies.
double countEntries(const std::string& folder) {
  return sumOver(folder, [](const fs::directory_entry& entry) {
    return entry.path().filename() == "kept" ? countEntries(entry.path()) : 1;
  });
}

Reading read(const Cluster& cluster) {
  const auto mebibytes = [](const fs::directory_entry& file) {
    std::error_code gone;
    const std::uintmax_t bytes = file.file_size(gone);
    return gone ? 0 : static_cast<double>(bytes) / bounds::kMiB;
  };
  return {memoryOf(cluster.pid(), "VmRSS:") / bounds::kMiB,
          countEntries(fmt::format("/proc/{}/fd", cluster.pid())),
          sumOver(cluster.envDir() + "/spool",
                  [](const auto& user) { return countEntries(user.path()); }),
          sumOver(cluster.envDir() + "/state/store", mebibytes)};
}

// The highest readings of one gateway in each part of the run.
struct Peaks {
  const Cluster& cluster;
  std::array<Reading, kParts> parts{};

  void take(std::size_t part) {
    std::ranges::transform(parts.at(part), read(cluster), parts.at(part).begin(),
                           [](double a, double b) { return std::max(a, b); });
  }

  void report(Scores& scores) const {
    for (std::size_t gauge = 0; gauge < kGauges.size(); ++gauge) {
      const double settled = parts[1].at(gauge);
      const std::string what =
          fmt::format("At {}, {}: the peak of the", cluster.name(), kGauges.at(gauge));
      scores.show(what + " second quarter", settled);
      scores.under(what + " last quarter", parts.back().at(gauge), std::ceil(1.25 * settled + 1));
    }
  }
};

}  // namespace

void measureSoak(const Plan& plan, Scores& scores) {
  const std::size_t jobs = plan.jobs.value_or(plan.size(1'000'000, 40));
  const std::size_t wave = plan.size(250, 10);
  const Pair pair({.westsSlots = 16}, [](const Pair& made) {
    for (const Cluster* cluster : {&made.east, &made.west}) {
      setKey(*cluster, "HISTORY_DAYS", "1m");
      cluster->write("lsb.params", "Begin Parameters\nCLEAN_PERIOD = 10\nEnd Parameters\n");
    }
  });
  const std::string ran = pair.machine.dir() / "ran";
  client::Gateway gateway = connectTo(pair.east);
  std::array peaks{Peaks{pair.east}, Peaks{pair.west}};
  const auto awaitAtMost = [&](std::size_t left) {
    demo::awaitThat("jobs end", [&] { return unfinishedJobsOf(pair.east) <= left; });
  };
  const double seconds = secondsOf([&] {
    for (std::size_t sent = 0; sent < jobs;) {
      std::vector<client::Submission> some;
      while (some.size() < wave && sent < jobs) {
        // One in ten leaves output, which travels home and is kept until the job leaves the list.
        const bool speaks = ++sent % 10 == 0;
        some.push_back(
            {.options = {"-q", "away"},
             .script = fmt::format("echo {} >>{}\n{}", sent, ran, speaks ? "echo done\n" : "")});
        if (!speaks) some.back().options.insert(some.back().options.end(), {"-o", "/dev/null"});
      }
      submitAll(gateway, some);
      awaitAtMost(wave);
      for (Peaks& gateways : peaks) gateways.take((sent - 1) * kParts / jobs);
    }
    awaitAtMost(0);
  });
  requireEachOnce(ran, jobs);
  scores.show(fmt::format("A soak of {} jobs, each run once: jobs a second", jobs),
              static_cast<double>(jobs) / seconds);
  for (const Peaks& one : peaks) one.report(scores);
}

}  // namespace ferry::bench
