#include "tests/bench/site/steps.h"

#include <csignal>
#include <optional>

namespace ferry::bench {
namespace {

// A sanitizer maps terabytes for its own use.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kCanBeCapped = false;
#else
constexpr bool kCanBeCapped = true;
#endif

}  // namespace

// It runs from the build's own folder, where a profiler still finds it after the run.
void startCapped(const Plan& plan, Cluster& cluster) {
  const std::string cap = kCanBeCapped ? fmt::format("ulimit -d {}; ", 1024 * plan.capMiB) : "";
  cluster.start(cap + "exec " + shellWord(test::builtPrograms() + "/ferryd"));
}

void Steps::announce(std::string_view text) const {
  printLine(
      fmt::format("[{:4} s] {}", std::chrono::floor<Seconds>(steadyNow() - began_).count(), text));
}

void Steps::run(const std::string& name, const Cluster& east, const Cluster& west,
                const std::function<void()>& work) const try {
  announce(fmt::format("{}, with east as process {} and west as {}", name, east.pid(), west.pid()));
  std::optional<ChildProcess> profiler;
  if (!plan_.profiler.empty()) {
    profiler.emplace(ChildProcess::Launch{
        .words = {"/bin/sh", "-c", "exec " + plan_.profiler},
        .environment = {"PATH=/usr/bin:/bin", "STEP=" + name, fmt::format("EAST={}", east.pid()),
                        fmt::format("WEST={}", west.pid())}});
    // It is given a second to attach.
    if (profiler->wait(1000)) throw std::runtime_error("the profiler ended: " + profiler->errors());
  }
  work();
  if (!profiler) return;
  profiler->signal(SIGINT);
  const demo::Outcome outcome = demo::finish(*profiler);
  printLine(outcome.out + outcome.err);
} catch (const std::exception&) {
  for (const Cluster* cluster : {&east, &west})
    printLine(cluster->run("tail -v -n 10 " + shellWord(cluster->logFile())).out);
  throw;
}

}  // namespace ferry::bench
