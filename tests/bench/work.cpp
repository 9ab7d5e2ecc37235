#include "tests/bench/work.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <sstream>

namespace ferry::bench {
namespace {

// Each shell must end within demo::finish()'s patience.
constexpr std::size_t kJobsPerShell = 5000;

std::size_t countLines(const std::string& text) {
  return static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

}  // namespace

Target Target::ferry(const test::Machine& machine, const Cluster& cluster,
                     const std::string& queue) {
  return {machine.dir().path(),
          {"PATH=" + machine.binDir() + ":/usr/bin:/bin", "FERRY_ENVDIR=" + cluster.envDir()},
          {.submit = "bsub -q " + queue,
           .list = "bjobs",
           .listOne = "bjobs",
           .unfinishedIds = "bjobs -noheader -o id 2>/dev/null",
           .waitingIds = "bjobs -noheader -o 'id stat' 2>/dev/null | sed -n 's/ PEND$//p'"}};
}

Target Target::slurm(const test::Machine& machine, const std::string& confFile) {
  return {machine.dir().path(),
          {"PATH=/usr/bin:/bin", "SLURM_CONF=" + confFile},
          {.submit = "sbatch",
           .list = "squeue",
           .listOne = "squeue -j",
           .unfinishedIds = "squeue --federation -h -o %i",
           .waitingIds = "squeue -h -t PD -o %i"}};
}

Target::Target(std::string folder, std::vector<std::string> variables, Commands commands)
    : folder_(std::move(folder)), environment_(loginVariables()), commands_(std::move(commands)) {
  environment_.insert(environment_.end(), variables.begin(), variables.end());
}

std::string Target::output(const std::string& line) const {
  ChildProcess shell(
      {.words = {"/bin/sh", "-c", line}, .environment = environment_, .folder = folder_});
  const demo::Outcome outcome = demo::finish(shell);
  if (outcome.exitCode != 0)
    throw std::runtime_error(fmt::format("`{}` failed: {}", line, outcome.err));
  return outcome.out;
}

void Target::writeScript(const std::string& lines) const {
  test::writeFile(folder_ + "/job.sh",
                  "#!/bin/sh\n#BSUB -o /dev/null\n#SBATCH -o /dev/null\n" + lines + "\n");
  output("chmod 755 job.sh; : >ran");
}

// Each client is a shell loop.
void Target::submit(std::size_t first, std::size_t last, std::size_t clients) const {
  output(
      fmt::format("for from in $(seq {} {}); do "
                  "for n in $(seq $from {} {}); do {} ./job.sh $n || exit; done >/dev/null & "
                  "loops=\"$loops $!\"; "
                  "done; for loop in $loops; do wait $loop || exit; done",
                  first, first + clients - 1, clients, last, commands_.submit));
}

std::size_t Target::countWaiting() const {
  return countLines(output(commands_.waitingIds + " | sort -u"));
}

void Target::awaitRuns(std::size_t jobs) const {
  for (std::size_t ran = 0; ran < jobs;) {
    demo::awaitThat("another job runs",
                    [&] { return countLines(test::readFile(folder_ + "/ran")) > ran; });
    ran = countLines(test::readFile(folder_ + "/ran"));
  }
  demo::awaitThat("no job is left", [&] { return output(commands_.unfinishedIds).empty(); });
}

double Target::submitWaiting(std::size_t jobs, std::size_t clients,
                             const std::function<void()>& beforeCheck) const {
  writeScript("echo $1 >>ran");
  const std::size_t before = countWaiting();
  const double seconds = secondsOf([&] {
    for (std::size_t done = 0; done < jobs; done += kJobsPerShell) {
      submit(done + 1, std::min(done + kJobsPerShell, jobs), clients);
    }
  });
  if (beforeCheck) beforeCheck();
  if (countWaiting() != before + jobs) throw std::runtime_error("not every job waits once");
  return static_cast<double>(jobs) / seconds;
}

Samples Target::startDelays(std::size_t jobs, Millis longestPause) const {
  writeScript("echo $1 $(date +%s%N) >>ran; echo >started");
  std::string pauses;
  for (std::size_t job = 1; job <= jobs; ++job) {
    const double share = std::fmod(static_cast<double>(job) * std::numbers::phi, 1);
    pauses += fmt::format("{} {:.4f}\n", job,
                          share * std::chrono::duration<double>(longestPause).count());
  }
  test::writeFile(folder_ + "/pauses", pauses);
  output(
      fmt::format("rm -f started asked; mkfifo started; while read n pause; do sleep $pause; "
                  "date +%s%N >>asked; {} ./job.sh $n </dev/null >/dev/null || exit; read end "
                  "<started; done <pauses",
                  commands_.submit));
  awaitRuns(jobs);
  requireEachOnce(folder_ + "/ran", jobs);
  return spansOf(output("cut -d ' ' -f 2 ran | paste asked -"));
}

double Target::throughput(std::size_t jobs) const {
  writeScript("echo $1 >>ran");
  const double seconds = secondsOf([&] {
    submit(1, jobs, 8);
    awaitRuns(jobs);
  });
  requireEachOnce(folder_ + "/ran", jobs);
  return static_cast<double>(jobs) / seconds;
}

double Target::timeToListAll() const {
  return 1000 * secondsOf([&] { output("exec " + commands_.list + " >/dev/null"); });
}

double Target::timeToListOne() const {
  constexpr int kTimes = 20;
  std::string id;
  std::istringstream(output(commands_.waitingIds)) >> id;
  const std::string loop = fmt::format("for n in $(seq {}); do {} {} || exit; done >/dev/null",
                                       kTimes, commands_.listOne, id);
  return 1000 * secondsOf([&] { output(loop); }) / kTimes;
}

void requireEachOnce(const std::string& file, std::size_t jobs) {
  std::vector<std::uint8_t> runs(jobs);
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (++runs.at(std::stoul(line) - 1) > 1) throw std::runtime_error("a job ran twice: " + line);
  }
  if (const auto lost = std::ranges::count(runs, 0); lost > 0)
    throw std::runtime_error(fmt::format("{} of {} jobs never ran", lost, jobs));
}

}  // namespace ferry::bench
