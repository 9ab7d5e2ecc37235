// Listings in which most jobs travel as lookalikes of another.
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using LongListing = RootFederation;

// With -a every job travels whole, and none has ended here.
TEST_F(LongListing, ShowsEachJobAsItsOwnViewWould) {
  east.write("lsb.params", section("Parameters", {"MAX_JOB_ARRAY_SIZE = 5000"}));
  start();
  ann.startGated("-");
  ann.startGated("west", "-n 2");
  for (const User* user : {&ann, &bob, &ann}) {
    user->output(
        "for n in 1 2 3; do bsub echo secret $n; bsub echo secret again; bsub -J named$n true; "
        "bsub -H echo held $n; "
        "bsub -n 2 echo wide $n; bsub -r echo rerun $n; done; bsub -J 'many[1-2500]' true");
  }
  ann.output("bstop 4 '21[7]'; bresume 6");
  for (const User* user : {&ann, &cat}) {
    const std::string listing =
        "bjobs -u all -noheader -o 'id jobindex user stat job_name submit_time nreq_slot "
        "from_host'";
    const std::string shown = user->output(listing);
    EXPECT_EQ(occurrences(shown, "\n"), 2U + 3 * (18 + 2500));
    EXPECT_EQ(shown, user->output(listing + " -a"));
    EXPECT_EQ(occurrences(shown, "secret"), user == &ann ? 12U : 0U);
  }
}

}  // namespace
}  // namespace ferry::test
