#include "tests/unit/cluster_adapter/backend_fixture.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

namespace ferry::test {
namespace {

// A back end names its users, so they need an entry in /etc/passwd.
Account accountOf(uid_t uid) {
  const passwd* entry = ::getpwuid(uid);
  const Gid gid{entry != nullptr ? entry->pw_gid : ::getegid()};
  return {entry != nullptr ? entry->pw_name : std::to_string(uid), {uid}, gid, {gid}, "/"};
}

}  // namespace

void PrintTo(Backend backend, std::ostream* out) {
  constexpr std::array kNames{"Local", "Slurm", "IbmLsf", "RelativeOfLsf"};
  *out << kNames.at(static_cast<std::size_t>(backend));
}

void BackendTest::SetUp() {
  account = accountOf(machine.hasAccounts() ? Machine::kAnnsUid : ::geteuid());
  settings.runner = machine.binDir() + "/ferry-runner";
  settings.environment = {"PATH=/usr/bin:/bin"};
  settings.pollInterval = Millis(300);
  if (GetParam() == Backend::Slurm) {
    if (const auto why = SlurmSandbox::whyUnavailable()) GTEST_SKIP() << *why;
    slurm.emplace(SlurmSandbox::Options{.nodes = 2, .extraConf = "MessageTimeout=2"});
    settings.adapter = AdapterKind::Slurm;
    settings.environment.push_back("SLURM_CONF=" + slurm->confFile());
  } else if (GetParam() != Backend::Local) {
    const bool ibm = GetParam() == Backend::IbmLsf;
    lsf.emplace(ibm ? LsfFlavour::Ibm : LsfFlavour::Relative);
    settings.adapter = AdapterKind::Lsf;
    settings.binDir = lsf->binDir();
    settings.envDir = lsf->envDir();
    if (ibm) settings.abilities = {"lsf10", "gpu"};
  }
  restartDriver();
}

void BackendTest::holdJobs() const {
  if (lsf) return lsf->begin(LsfFault::Hold);
  slurm->output("scontrol update partition=batch state=down");
}

void BackendTest::releaseJobs() const {
  if (lsf) return lsf->end(LsfFault::Hold);
  slurm->output("scontrol update partition=batch state=up");
}

void BackendTest::cancelInBackend(const std::string& id) const {
  if (lsf) return lsf->kill(id);
  slurm->output("scancel " + id);
}

void BackendTest::forgetInBackend(const std::string& id) const {
  if (lsf) {
    lsf->purge(id);
    return lsf->setNextId(std::stoi(id));
  }
  slurm->killController();
  slurm->output(
      R"sh(cd "$(sed -n 's/^StateSaveLocation=//p' "$SLURM_CONF")" && rm -f job_state*)sh");
  slurm->revive();
}

void BackendTest::takeDown() const { lsf ? lsf->begin(LsfFault::Down) : slurm->killController(); }

void BackendTest::bringUp() const { lsf ? lsf->end(LsfFault::Down) : slurm->revive(); }

bool BackendTest::isQueued(const std::string& id) const {
  if (lsf) return lsf->stateOf(id) == "PEND";
  return slurm->output("squeue -h -t all -o %T -j " + id) == "PENDING\n";
}

Observation BackendTest::awaitBackend(const TestJob& job, BackendState state) {
  await([&] { return latest[job.key()].backend == state; });
  return latest[job.key()];
}

BackendCapacity BackendTest::awaitHosts() {
  await([&] { return reported && !reported->hosts.empty() && reported->problem.empty(); });
  return *reported;
}

std::string BackendTest::awaitProblem() {
  await([&] {
    return reported && !reported->problem.empty() && !reported->problem.ends_with("answered yet");
  });
  return reported->problem;
}

}  // namespace ferry::test
