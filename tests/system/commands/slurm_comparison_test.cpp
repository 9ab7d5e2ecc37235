// Gives the same generated scripts and queries to real Slurm and to Ferry, and compares what the
// jobs see and what the commands print. FERRY_SLURM_SEEDS=FIRST-LAST chooses other seeds.
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <regex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/syntax/words.h"
#include "tests/system/support/generated_sbatch.h"
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

// Each is also the name of a partition, and they are equally long, so that columns stay in place.
constexpr std::string_view kRealSlurm = "batch";
constexpr std::string_view kOnOwnAdapter = "local";
constexpr std::string_view kOnSlurm = "moved";

// One seed's job under one of the three.
struct ComparedRun {
  std::uint32_t seed = 0;
  std::string_view system;
  GeneratedSbatch call;
  std::string id;
  std::string transcript;
};

class SlurmComparison : public SlurmFederation {
 protected:
  SlurmComparison() {
    slurmOptions.extraConf = "FirstJobId=70001";
    set(east, "Gateway", "SLOTS", "8");
    east.write("lsb.queues",
               queueSection(kOnOwnAdapter) +
                   queueSection(kOnSlurm, {"HOSTS = none", "SNDJOBS_TO = normal@west"}));
  }

  void compareSeeds(std::uint32_t first, std::uint32_t last) {
    std::vector<ComparedRun> runs;
    for (std::uint32_t seed = first; seed <= last; ++seed) {
      for (const std::string_view system : {kRealSlurm, kOnOwnAdapter, kOnSlurm}) {
        ComparedRun run{seed, system, generateSbatch(seed)};
        if (system != kOnOwnAdapter || run.call.nodes == 1)
          runs.push_back(submitted(std::move(run)));
      }
    }
    const ComparedRun* real = nullptr;
    for (ComparedRun& run : runs) {
      awaitThat(fmt::format("the end of seed {} in {}", run.seed, run.system),
                [&] { return typeAt(run, "squeue -h -j $id -o %t").empty(); });
      run.transcript =
          normalised(run, run.transcript + typeAt(run, run.call.afterEnd)) + filesOf(run);
      if (run.system == kRealSlurm) {
        real = &run;
        continue;
      }
      EXPECT_EQ(run.transcript, real->transcript)
          << "Seed " << run.seed << " in " << run.system << ":\n"
          << run.call.submission << '\n'
          << run.call.script << run.call.whileHeld;
    }
  }

 private:
  [[nodiscard]] std::string folderOf(const ComparedRun& run) const {
    return ann.path(fmt::format("{}.{}", run.seed, run.system));
  }

  [[nodiscard]] std::string typeAt(const ComparedRun& run, const std::string& lines) const {
    const std::string setting = run.system == kRealSlurm
                                    ? "export SLURM_CONF=" + shellWord(slurm->confFile())
                                    : "eval \"$(ferry env --slurm)\"";
    return ann
        .run(fmt::format(
            "{}; export SBATCH_PARTITION={}; id={}; exec 2>&1; mkdir -p {}/sub; cd {}\n{}", setting,
            run.system, run.id, folderOf(run), folderOf(run), lines))
        .out;
  }

  [[nodiscard]] ComparedRun submitted(ComparedRun run) const {
    run.id = syntax::trim(typeAt(
        run, fmt::format("echo earlier | tee old.in old.out old.err sub/old.in > sub/old.out\n"
                         "printf %s {} > job.sh\n{}",
                         shellWord(run.call.script), run.call.submission)));
    if (!syntax::parseNumber(run.id, 99'999))
      throw std::runtime_error(
          fmt::format("Seed {} in {}: {}\n{}", run.seed, run.system, run.id, run.call.submission));
    // Slurm complains of the tasks that have been cancelled.
    run.transcript = typeAt(run, run.call.whileHeld + "scontrol release $id 2>/dev/null");
    return run;
  }

  // Every id has five digits, and begins with a 5 in Ferry and with a 7 in Slurm. Which id a task
  // of an array has is each system's own business, but any other must be the job's.
  [[nodiscard]] std::string normalised(const ComparedRun& run, std::string text) const {
    const auto replace = [&](const std::string& from, std::string_view to) {
      for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
    };
    replace(folderOf(run), "FOLDER");
    replace(std::string(run.system), "queue");
    replace(run.id, "JOBID");
    static const std::regex kTaskId("[57][0-9]{4}(?![0-9])");
    return run.call.isArray ? std::regex_replace(text, kTaskId, "JOBID") : text;
  }

  [[nodiscard]] std::string filesOf(const ComparedRun& run) const {
    std::vector<std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folderOf(run))) {
      if (!entry.is_regular_file() || entry.path().filename() == "job.sh") continue;
      files.push_back(
          normalised(run, fmt::format("== {}\n{}", entry.path().string(), readFile(entry.path()))));
    }
    std::ranges::sort(files);
    return syntax::join(files, "");
  }
};

TEST_F(SlurmComparison, JobsSeeAndCommandsPrintTheSame) {
  constexpr std::uint32_t kSeedsAtATime = 6;
  const char* chosen = std::getenv("FERRY_SLURM_SEEDS");
  std::string_view seeds = chosen == nullptr ? "1-6" : chosen;
  const auto first = static_cast<std::uint32_t>(
      syntax::parseNumber(syntax::takeUntil(seeds, '-'), 1'000'000).value());
  const auto last =
      static_cast<std::uint32_t>(syntax::parseNumber(seeds, 1'000'000).value_or(first));
  start();
  // This array keeps the ids up to 50001.
  ann.output("ferry sbatch -H -p local -a 50000 --wrap true");
  for (std::uint32_t seed = first; seed <= last; seed += kSeedsAtATime)
    compareSeeds(seed, std::min(seed + kSeedsAtATime - 1, last));
}

}  // namespace
}  // namespace ferry::test
