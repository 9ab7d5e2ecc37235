// One libFuzzer program for every target. To repeat a finding:
//
//   FERRY_FUZZ=peer build-fuzz/tests/bin/ferry_fuzz build-fuzz/findings/peer-crash-...
#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.h"

namespace ferry::fuzz {
namespace {

using Target = void (*)(std::string_view);

// Each has a folder of seeds under this name, which is how deploy/check finds it.
constexpr std::array<std::pair<std::string_view, Target>, 19> kTargets{
    {{"configuration", configuration},
     {"options", options},
     {"script", script},
     {"sbatch", sbatch},
     {"squeue", slurmQuery},
     {"array", arrayName},
     {"dependency", dependency},
     {"hooks", hooks},
     {"numbers", numbers},
     {"environment", environment},
     {"clusters", clusters},
     {"requirement", requirement},
     {"format", outputFormat},
     {"reference", jobReference},
     {"paths", jobPaths},
     {"api", httpApi},
     {"spool", spool},
     {"peer", peer},
     {"client", client}}};

Target chosenTarget() {
  const char* wanted = std::getenv("FERRY_FUZZ");
  std::string names;
  for (const auto& [name, target] : kTargets) {
    if (wanted != nullptr && name == wanted) return target;
    names.append(" ").append(name);
  }
  fmt::print(stderr, "Set FERRY_FUZZ to one of:{}\n", names);
  std::_Exit(2);
}

}  // namespace
}  // namespace ferry::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = ferry::fuzz::chosenTarget();
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
