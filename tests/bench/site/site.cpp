#include "tests/bench/site/site.h"

#include "tests/bench/site/acting_as.h"
#include "tests/bench/site/steps.h"
#include "tests/bench/work.h"

namespace ferry::bench {

void requireAccounts(const test::Machine& machine) {
  if (!machine.hasAccounts()) throw Unavailable("It needs root, to make UNIX accounts of its own.");
}

Site::Site(const Plan& given) : plan(given) {
  requireAccounts(machine);
  machine.addCrowd(static_cast<uid_t>(size.users));
  writeSiteRules(size, east, west);
  setKey(west, "ADAPTER", "slurm");
  setKey(west, "BACKEND_BINDIR", slurm.folder());
  setKey(west, "RUNNER", machine.binDir() + "/ferry-runner");
  west.output("sed -i /^SLOTS/d west/ferry.conf; : >ran; chmod 666 ran");
  east.trust(west);
  west.trust(east);
  for (Cluster* cluster : {&west, &east}) {
    cluster->append("lsf.conf", "LSF_ROOT_USER=Y\n");
    startCapped(plan, *cluster);
  }
  demo::awaitThat("east knows west's nodes", [&] {
    slurm.counts();
    return statusOf(east).at(1).hosts == size.nodes;
  });
  bystander.emplace(std::vector<const Cluster*>{&east, &west});
  ++furtherJobs;
  runShortJob();
}

void Site::runShortJob() {
  const ActingAs acting(kShortJobsUid);
  if (!shortJobsGateway_) shortJobsGateway_ = connectTo(east);
  ++shortJobs_;
  const std::string id = shortJobsGateway_->submit(
      {.options = {"-W", "2", "-R", fmt::format("rusage[mem={}]", 500 + shortJobs_), "-o",
                   "/dev/null", "-cwd", "/"},
       .command = fmt::format("echo {} >>{}", shortJobs_, shellWord(machine.dir() / "ran"))});
  if (const client::Job job = shortJobsGateway_->awaitEnd(id); job.exitCode != 0)
    throw std::runtime_error("a short job failed: " + job.endReason);
}

// Placing thousands of jobs may take longer than one wait, so each new job begins another.
void Site::settle() {
  for (bool isSettled = false; !isSettled;) {
    const std::size_t before = slurm.counts().submissions;
    demo::awaitThat("Slurm has the jobs that were placed", [&] {
      const SlurmProcess::Counts counts = slurm.counts();
      const ClusterStatus placed = statusOf(east).at(1);
      isSettled = placed.up && placed.jobsWaiting + placed.jobsRunning == counts.unfinished;
      return isSettled || counts.submissions > before + 100;
    });
  }
}

void Site::checkJobs() const {
  const auto expected = static_cast<std::int64_t>(backlog.elements()) + furtherJobs;
  if (const auto found = static_cast<std::int64_t>(unfinishedJobsOf(east)); found != expected)
    throw std::runtime_error(fmt::format("east has {} jobs in place of {}", found, expected));
  requireEachOnce(machine.dir() / "ran", shortJobs_);
}

}  // namespace ferry::bench
