// A gateway's memory does not grow with the number of jobs that start with a large script.
#include <fmt/core.h>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

class LargeContent : public Federation {
 protected:
  LargeContent() {
    for (const Cluster* cluster : {&east, &west}) set(*cluster, "Gateway", "SLOTS", "24");
    ann.output("(echo 'exit 0'; head -c 11M /dev/urandom | base64) > large.sh");
  }

  void awaitAllDone(int jobs) const {
    ann.awaitOutput("bjobs -a -noheader -o stat | grep -c DONE", fmt::format("{}\n", jobs));
  }

  static void expectSmall([[maybe_unused]] const Cluster& cluster) {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    const std::string status = readFile(fmt::format("/proc/{}/status", cluster.pid()));
    const int peakKiB = std::stoi(status.substr(status.find("VmHWM:") + 6));
    EXPECT_LT(peakKiB, 200 * 1024) << cluster.name();
#endif
  }
};

TEST_F(LargeContent, AnArrayAtHomeAndItsRestart) {
  start();
  ann.submit("bsub -J 'a[1-24]' -clusters east -o out < large.sh");
  expectSmall(east);
  east.stop(SIGKILL);
  east.start();
  awaitAllDone(24);
  expectSmall(east);
}

TEST_F(LargeContent, AForwardedArrayAndItsReports) {
  set(west, "Peer", "SHARED_FS", "N");
  start();
  ann.submit("bsub -J 'a[1-24]' -q away -o out < large.sh");
  awaitAllDone(24);
  expectSmall(east);
  expectSmall(west);
  EXPECT_EQ(occurrences(ann.read("out"), "(... more ...)"), 24U);
}

}  // namespace
}  // namespace ferry::test
