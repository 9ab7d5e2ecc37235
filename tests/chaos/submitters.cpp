#include "tests/chaos/submitters.h"

#include <fmt/core.h>

namespace ferry::chaos {
namespace {

namespace fs = std::filesystem;

constexpr Millis kPauseAfterRefusal{100};

std::string projectOf(const demo::Cluster& cluster, const std::string& user) {
  return fmt::format("projects/{}/{}.work", cluster.name(), user);
}

// The moduli share no factor, so every mix of these traits occurs.
std::string bsubLine(std::uint64_t number, const std::string& tag, const std::string& user,
                     const std::string& project) {
  const std::string bsub = fmt::format(
      "{}bsub -J {} -q {} -n {} {} -o \"$top\"/out/{}{}",
      user.empty() ? "" : fmt::format("setpriv --reuid {} --regid users --clear-groups ", user),
      tag, number % 3 == 0 ? "away" : "normal", number % 11 == 0 ? 2 : 1,
      number % 2 == 0 ? "-r" : "", user, number % 199);
  const bool inWorkspace = number % kJobsPerWorkspaceJob == 0;
  const std::string command = fmt::format(
      "echo $LSB_SUB_CLUSTER $LSB_JOBID {0} $LSB_EXEC_CLUSTER >>$top/runs; {1}{2}echo said {0}",
      tag, number % 7 == 0 ? "sleep 0.3; " : "",
      inWorkspace
          ? fmt::format(
                "cat data > made.{0}; echo {0} ${{FERRY_WORKSPACE_COPY:+copy}} >> jobs.log; ", tag)
          : "");
  return fmt::format("unset LSB_NTRIES; export top=$PWD; cd {}; exec ",
                     inWorkspace ? project : ".") +
         (number % 5 == 0 ? fmt::format("{} <<'END'\n{}\nEND\n", bsub, command)
                          : fmt::format("{} {}", bsub, shellWord(command)));
}

// 0 if it was refused for want of disk, or if the run ended first.
std::uint64_t submit(const std::stop_token& stop, const demo::Cluster& cluster,
                     const std::string& line) {
  const std::unique_ptr<ChildProcess> bsub = cluster.spawn(line);
  while (!bsub->wait(100)) {
    if (stop.stop_requested()) return 0;
  }
  constexpr std::string_view kBeforeId = "Job <";
  const demo::Outcome outcome = demo::finish(*bsub);
  if (outcome.exitCode == 0) return std::stoull(outcome.out.substr(kBeforeId.size()));
  if (outcome.err.find("MIN_FREE_MB") == std::string::npos) {
    throw std::runtime_error(fmt::format("bsub at {} said: {}", cluster.name(), outcome.err));
  }
  std::this_thread::sleep_for(kPauseAfterRefusal);
  return 0;
}

}  // namespace

Submitters::Submitters(const Testbed& testbed) {
  const test::Machine& machine = testbed.machine;
  test::writeFile(machine.dir() / "runs", "");
  fs::create_directory(machine.dir() / "out");
  fs::permissions(machine.dir() / "runs", fs::perms{0666});
  fs::permissions(machine.dir() / "out", fs::perms::all);
  for (const Gateway& gateway : testbed.gateways) {
    for (const char* user : {"ann", "ann", "cat"}) {
      const std::string project = projectOf(gateway.cluster(), machine.hasAccounts() ? user : "");
      gateway.cluster().output(fmt::format(
          "mkdir -p {0}; ferry workspace init {0}; seq {1} > {0}/data; {2}", project, kDataLines,
          machine.hasAccounts() ? fmt::format("chown -R {} {}", user, project) : ""));
      threads_.emplace_back(
          [this, &gateway, account = machine.hasAccounts() ? user : ""](
              const std::stop_token& stop) { work(stop, gateway.cluster(), account); });
    }
  }
}

void Submitters::allow(std::uint64_t jobs) {
  const std::scoped_lock lock(mutex_);
  wanted_ = jobs;
  allowed_.notify_all();
}

std::uint64_t Submitters::acknowledged() const {
  const std::scoped_lock lock(mutex_);
  if (!failure_.empty()) throw std::runtime_error(failure_);
  return acknowledged_;
}

std::vector<Receipt> Submitters::receipts() const {
  const std::scoped_lock lock(mutex_);
  return receipts_;
}

void Submitters::work(const std::stop_token& stop, const demo::Cluster& cluster,
                      const std::string& user) try {
  std::unique_lock lock(mutex_);
  while (allowed_.wait(lock, stop, [this] { return taken_ < wanted_; }) && !stop.stop_requested()) {
    ++taken_;
    const std::uint64_t number = ++tags_;
    lock.unlock();
    const std::string tag = fmt::format("t{}", number);
    const std::uint64_t id =
        submit(stop, cluster, bsubLine(number, tag, user, projectOf(cluster, user)));
    lock.lock();
    receipts_.push_back({cluster.name(), tag, id});
    if (id == 0) {
      --taken_;
    } else {
      ++acknowledged_;
    }
  }
} catch (const std::exception& error) {
  const std::scoped_lock lock(mutex_);
  failure_ = error.what();
}

}  // namespace ferry::chaos
