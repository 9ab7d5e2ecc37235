// Clean-up while the gateway's wall clock is wrong.
#include <fmt/core.h>

#include <filesystem>

#include "platform/host.h"
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

class WrongClock : public Federation {
 protected:
  void setClock(int days) const {
    east.output(fmt::format("ln -sfn -- {} clock.new && mv -T clock.new clock", days));
  }

  void startEast() {
    east.start(fmt::format(
        "WRONG_CLOCK=$PWD/clock ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD={} exec ferryd",
        shellWord(programDir() + "/libwrong_clock.so")));
  }

  // A job's folder is removed a few seconds after its end, and so after all that was due before.
  void awaitCleanUp() const {
    ann.output("bsub -K -o /dev/null 'dirname $LSB_DJOB_HOSTFILE > folder'");
    const std::string folder = ann.line("cat folder");
    ASSERT_THAT(folder, HasSubstr("spool"));
    awaitThat("the folder is removed", [&] { return !std::filesystem::exists(folder); });
  }
};

TEST_F(WrongClock, ErasesNothingWhetherBehindOrAheadOrAcrossARestart) {
  setClock(-100);
  startEast();
  const std::string whileBehind = ann.submit("echo 'echo behind' | bsub -K");
  setClock(0);
  const std::string whileRight = ann.submit("echo 'echo right' | bsub -K");
  const std::string undelivered = ann.submit("bsub -o /proc/nowhere echo kept");
  ann.awaitOutput("bjobs -noheader -o stat " + undelivered, testing::AnyOf("DONE\n", "EXIT\n"));
  setClock(100);
  ann.output("bsub -K true");
  EXPECT_EQ(east.stop(SIGTERM), 0);
  setClock(200);
  startEast();
  awaitCleanUp();
  setClock(0);

  EXPECT_THAT(ann.output("bpeek " + whileBehind), HasSubstr("behind"));
  EXPECT_THAT(ann.output("bpeek " + whileRight), HasSubstr("right"));
  EXPECT_THAT(ann.output("bpeek " + undelivered), HasSubstr("kept"));
  EXPECT_EQ(ann.line("bjobs -a -noheader -o id | wc -l"), "5");
  for (const std::string& id : {whileBehind, whileRight}) {
    ann.output("brequeue -d -H " + id);
    ann.await(id, "PSUSP -");
  }
}

}  // namespace
}  // namespace ferry::test
