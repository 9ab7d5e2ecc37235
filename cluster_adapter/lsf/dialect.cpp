#include "cluster_adapter/lsf/dialect.h"

#include <fmt/core.h>
#include <strings.h>

#include <array>

#include "cluster_adapter/text.h"
#include "schema/logic/abilities.h"

namespace ferry::lsf {
namespace {

struct Word {
  const char* text;
  bool Dialect::* turnsOn;
  bool inIbmLsf = true;  // Every up-to-date IBM LSF 10.1 has it, however it is configured.
};

constexpr const char* kIbmLsf = "lsf10";
constexpr auto kWords = std::to_array<Word>({{"block", &Dialect::block},
                                             {"stripe", &Dialect::stripe},
                                             {"ptile_max", &Dialect::wholeHostTiles},
                                             {"same", &Dialect::same},
                                             {"first_host", &Dialect::firstHost},
                                             {"methods", &Dialect::methods},
                                             {"reasons", &Dialect::reasons},
                                             {"no_rerun", &Dialect::noRerun},
                                             {"gpu", &Dialect::gpu, false},
                                             {"limits", &Dialect::limits, false},
                                             {"per_task", &Dialect::reservesPerTask, false}});

std::string unknown(const std::string& word) {
  std::string text =
      fmt::format("BACKEND_ABILITIES has the unknown word '{}'; the words are {}", word, kIbmLsf);
  for (const Word& known : kWords) text.append(", ").append(known.text);
  return text;
}

}  // namespace

Dialect dialectOf(std::span<const std::string> words) {
  Dialect dialect;
  for (const std::string& word : words) {
    const auto is = [&](const char* text) { return ::strcasecmp(word.c_str(), text) == 0; };
    bool understood = false;
    for (const Word& known : kWords) {
      if (is(known.text) || (known.inIbmLsf && is(kIbmLsf)))
        understood = dialect.*known.turnsOn = true;
    }
    if (!understood && dialect.problem.empty()) dialect.problem = unknown(word);
  }
  return dialect;
}

std::vector<std::string> abilitiesOf(const Dialect& dialect) {
  std::vector<std::string> all = runnerAbilities();
  const auto offer = [&](bool offered, WordList abilities) {
    if (offered) all.insert(all.end(), abilities.begin(), abilities.end());
  };
  offer(true, {"select[*]", "order[*]", "rusage[*]", ability::kTile, ability::kHosts,
               ability::kExclusive});
  offer(dialect.gpu, {ability::kGpu, ability::kGpuModel, ability::kGpuMemory, ability::kGpuMps});
  offer(dialect.block, {ability::kBlock});
  offer(dialect.stripe, {ability::kStripe});
  offer(dialect.wholeHostTiles, {ability::kTileOfAllSlots});
  offer(dialect.same, {"same[*]"});
  offer(dialect.firstHost, {ability::kFirstHost});
  offer(dialect.relative,
        {"!select[maxslots]", "!select[ngpus]", "!select[nprocs]", "!select[ncores]",
         "!select[nthreads]", "!order[maxslots]", "!order[ngpus]", "!order[nprocs]",
         "!order[ncores]", "!order[nthreads]"});
  // Without methods, only LSF's own resources are known to be counted on each host. An amount for
  // the job is enough however a site's resource is counted.
  offer(true, {"rusage[*/job]"});
  if (dialect.methods) {
    offer(true, {"rusage[*/host]", "rusage[*/task]"});
  } else if (dialect.reservesPerTask) {
    offer(true, {"rusage[*/task]"});
  } else {
    offer(true, {"rusage[mem/host]", "rusage[swp/host]", "rusage[tmp/host]", "rusage[mem/task]",
                 "rusage[swp/task]", "rusage[tmp/task]"});
  }
  return all;
}

}  // namespace ferry::lsf
