#include "tests/support/slurm_sandbox.h"

#include "platform/child_process.h"

namespace ferry::test {

std::optional<std::string> SlurmSandbox::whyUnavailable() {
  return PrivateSlurm::whyUnavailable(FERRY_SLURM_SANDBOX);
}

std::string SlurmSandbox::script() { return FERRY_SLURM_SANDBOX; }

std::string SlurmSandbox::withMounts(const std::string& mounts) {
  return "unshare -m sh -c " + shellWord(mounts + " && exec \"$@\"") + " sh";
}

SlurmSandbox::SlurmSandbox(const Options& options)
    : PrivateSlurm(FERRY_SLURM_SANDBOX, path(), options) {}

std::string SlurmSandbox::output(const std::string& line) const {
  return runScript({script(), "run", path(), "/bin/sh", "-c", line});
}

void SlurmSandbox::killController() const { runScript({script(), "kill-controller", path()}); }

void SlurmSandbox::revive() const { runScript({script(), "revive", path()}); }

}  // namespace ferry::test
