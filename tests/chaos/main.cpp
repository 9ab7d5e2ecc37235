// Sends real jobs through three real gateways under faults. README.md describes the method.
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <iostream>

#include "tests/chaos/judge.h"
#include "tests/chaos/saboteur.h"

namespace ferry::chaos {
namespace {

constexpr std::string_view kUsage = R"(Usage: ferry_chaos [--jobs N] [--faults N] [--seed S]

Submits jobs (10000) to three gateways on loopback, causes faults (340) meanwhile, and exits with 1
unless every job ran exactly once. The seed fixes the order of the faults, but not their timing.
Disks are filled only when it runs as root.

Example: ferry_chaos --jobs 1000 --faults 50 --seed 7
)";

constexpr Millis kTick{5};
// A fault waits until no more than this many jobs are behind, so that all jobs meet faults.
constexpr std::uint64_t kBacklog = 120;
// Longer than a gateway's longest back-off.
constexpr Seconds kPatience{75};

struct Options {
  std::uint64_t jobs = 10'000;
  std::uint64_t faults = 340;
  std::uint64_t seed = randomNumber() % 1'000'000;
};

std::optional<Options> parseOptions(std::span<char*> words) {
  Options options;
  const std::map<std::string_view, std::uint64_t*> numbers{
      {"--jobs", &options.jobs}, {"--faults", &options.faults}, {"--seed", &options.seed}};
  for (; words.size() >= 2 && numbers.contains(words[0]); words = words.subspan(2)) {
    const std::string_view digits = words[1];
    const char* const end = std::to_address(digits.end());
    const auto [stop, error] =
        std::from_chars(std::to_address(digits.begin()), end, *numbers.at(words[0]));
    if (error != std::errc() || stop != end) return std::nullopt;
  }
  return words.empty() ? std::optional(options) : std::nullopt;
}

void printCount(std::string_view what, std::uint64_t count) {
  fmt::print("{:<32}{:>7}\n", what, count);
}

// Returns whether there were none.
bool printCases(std::string_view what, const std::vector<std::string>& cases) {
  constexpr std::size_t kShown = 10;
  printCount(what, cases.size());
  for (const std::string& line : std::span(cases).first(std::min(kShown, cases.size()))) {
    fmt::print("    {}\n", line);
  }
  return cases.empty();
}

class Run {
 public:
  explicit Run(const Options& options)
      : options_(options), testbed_(programDir() + "/ferry_chaos_gateway") {}

  // Returns whether every promise was kept.
  bool perform() {
    causeFaults();
    comeToRest();
    return report(judge(testbed_, submitters_.receipts()));
  }

  void keepLogs() const {
    const std::string path =
        std::filesystem::temp_directory_path() / fmt::format("ferry-chaos-{}.log", randomNumber());
    const Fd file = openFile(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    for (const Gateway& gateway : testbed_.gateways) {
      writeAll(file.get(),
               fmt::format("The log of {}:\n{}", gateway.cluster().name(), gateway.log()));
    }
    fmt::print("The gateways' logs are in {}\n", path);
  }

 private:
  void causeFaults() {
    for (std::uint64_t fault = 1; fault <= options_.faults; ++fault) {
      const std::uint64_t jobs = options_.jobs * fault / (options_.faults + 1);
      const std::uint64_t before = started_;
      submitters_.allow(jobs);
      // The faults under way may be what holds the jobs up, so this wait is short.
      await(Seconds(1), [&] { return started_ > before && started_ + kBacklog >= jobs; });
      if (!await(kPatience, [&] { return saboteur_.strike(); })) {
        throw std::runtime_error("no gateway recovers from its fault");
      }
    }
    submitters_.allow(options_.jobs);
  }

  void comeToRest() {
    const bool submitted =
        await(kPatience, [&] { return submitters_.acknowledged() == options_.jobs; });
    if (!submitted || !await(kPatience, [&] {
          return saboteur_.isQuiet() && std::ranges::all_of(testbed_.gateways, &Gateway::isReady);
        })) {
      throw std::runtime_error("a gateway does not serve, though its faults are over");
    }
    // If this runs out, the judge says what is left.
    await(kPatience, [&] { return leftovers(testbed_).empty(); }, Millis(200));
  }

  // Returns false once no job has started for `patience`.
  bool await(Millis patience, const std::function<bool()>& holds, Millis tick = kTick) {
    for (SteadyTime deadline = steadyNow() + patience; steadyNow() < deadline;) {
      saboteur_.advance();
      const std::string news = readUpTo(runs_.get(), 1U << 16U);
      started_ += static_cast<std::uint64_t>(std::ranges::count(news, '\n'));
      if (!news.empty()) deadline = steadyNow() + patience;
      if (holds()) return true;
      std::this_thread::sleep_for(tick);
    }
    return false;
  }

  [[nodiscard]] bool report(const Judgement& judgement) const {
    for (const auto& [name, count] : saboteur_.counts()) printCount(name, count);
    printCount("Kills and cuts together", saboteur_.killsAndCuts());
    fmt::print("\n");
    printCount("Jobs acknowledged", judgement.acknowledged);
    printCount("  run at a peer", judgement.forwarded);
    printCount("  given back by a peer first", judgement.recalled);
    printCount("  given a copy of a workspace", judgement.withCopies);
    printCount("Refused for want of disk", judgement.refused);
    printCount("Seconds", static_cast<std::uint64_t>((steadyNow() - began_) / Seconds(1)));
    fmt::print("\n");
    bool kept = printCases("Lost", judgement.lost);
    kept &= printCases("Run twice", judgement.runTwice);
    kept &= printCases("Ids reused", judgement.idsReused);
    kept &= printCases("Other problems", judgement.otherProblems);
    return kept;
  }

  Options options_;
  SteadyTime began_ = steadyNow();
  Testbed testbed_;
  Submitters submitters_{testbed_};
  Saboteur saboteur_{testbed_, options_.seed};
  Fd runs_ = openFile(testbed_.machine.dir() / "runs", O_RDONLY);
  std::uint64_t started_ = 0;
};

int run(const Options& options) {
  std::cout << fmt::format("ferry_chaos --jobs {} --faults {} --seed {}\n\n", options.jobs,
                           options.faults, options.seed)
            << std::flush;
  Run chaos(options);
  try {
    if (chaos.perform()) return 0;
  } catch (const std::exception& error) {
    fmt::print("The run failed: {}\n", error.what());
  }
  chaos.keepLogs();
  return 1;
}

}  // namespace
}  // namespace ferry::chaos

int main(int argc, char** argv) {
  try {
    const auto options =
        ferry::chaos::parseOptions(std::span(argv, static_cast<std::size_t>(argc)).subspan(1));
    if (options) return ferry::chaos::run(*options);
    std::cerr << ferry::chaos::kUsage;
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "ferry_chaos: " << error.what() << '\n';
    return 1;
  }
}
