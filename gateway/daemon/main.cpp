#include <fmt/core.h>
#include <malloc.h>

#include <span>

#include "gateway/config/loader.h"
#include "gateway/daemon/daemon.h"
#include "platform/version.h"
#include "schema/bounds.h"

namespace {

constexpr std::string_view kUsage = R"(Usage: ferryd [-h | --help | --version]

Runs a cluster's gateway in the foreground, and logs to standard error. FERRY_ENVDIR names its
configuration folder (default: /etc/ferry). SIGTERM stops it and leaves jobs running; SIGHUP reads
the configuration again.

Example:
  ferry init east --cluster east
  FERRY_ENVDIR=east ferryd
)";

// Once it has freed a large block, glibc raises its mmap threshold and takes such blocks from each
// thread's own heap, which it does not shrink. Every thread that had handled a large script would
// keep that memory, so the thresholds are fixed. They are above what a turn with a full batch of
// jobs takes, which would otherwise be fetched from the kernel anew each time.
void returnLargeBlocksWhenFreed() {
  constexpr int kLargeBytes = 4 * ferry::bounds::kMiB;
  ::mallopt(M_MMAP_THRESHOLD, kLargeBytes);
  ::mallopt(M_TRIM_THRESHOLD, 2 * kLargeBytes);
}

int serve(ferry::Log& log) {
  returnLargeBlocksWhenFreed();
  const ferry::LoadedConfig loaded =
      ferry::loadConfig(ferry::envDirFromEnvironment(), ferry::KeyUse::WithSecret);
  log.useJson(loaded.config && loaded.config->logsJson);
  for (const ferry::Problem& problem : loaded.problems) {
    if (problem.isNote) {
      log.inform(toString(problem));
    } else {
      problem.isError ? log.error(toString(problem)) : log.warn(toString(problem));
    }
  }
  if (!loaded.config) return 1;
  ferry::runDaemon(loaded.config, log);
  return 0;
}

int answerOption(std::string_view option) {
  if (option == "--version") {
    fmt::print("ferryd {}\n", ferry::release());
  } else if (option == "-h" || option == "--help") {
    fmt::print("{}", kUsage);
  } else {
    fmt::print(stderr, "ferryd: unknown argument {}\n{}", option, kUsage);
    return 2;
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  ferry::Log log;
  try {
    return arguments.size() > 1 ? answerOption(arguments[1]) : serve(log);
  } catch (const std::exception& error) {
    log.error(error.what());
    return 1;
  }
}
