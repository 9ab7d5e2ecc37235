// Behaviour of other schedulers that has made workflow tools lose or misjudge their jobs.
#include <fmt/core.h>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;

using ClientHazards = Federation;
using ClientHazardsForUsers = RootFederation;

constexpr const char* kWriteScript =
    R"(printf '#!/bin/sh\n#BSUB -q away\necho ran > proof\n' > j.sh && chmod +x j.sh)";

TEST_F(ClientHazards, AScriptThatIsRemovedAfterSubmissionStillRuns) {
  start();
  for (const std::string form : {"< j.sh", "j.sh"}) {
    const std::string id =
        ann.submit(fmt::format("{} && bsub -H {} && rm -f j.sh proof", kWriteScript, form));
    ann.output("bresume " + id);
    ann.await(id, "DONE west");
    EXPECT_EQ(ann.read("proof"), "ran\n") << form;
  }
}

TEST_F(ClientHazards, DirectivesThatGoUnreadAreNotDroppedInSilence) {
  start();
  const Outcome outcome =
      ann.run(std::string(kWriteScript) + " && LSB_BSUB_PARSE_SCRIPT=N bsub ./j.sh");
  EXPECT_EQ(outcome.out, "Job <1> is submitted to default queue <normal>.\n");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("#BSUB"), HasSubstr("LSB_BSUB_PARSE_SCRIPT")));
}

TEST_F(ClientHazards, APollWaitsForAGatewayThatIsAwayAndThenListsEveryJob) {
  start();
  ann.startGated("-");
  ann.startGated("west");
  const std::string before = ann.output("bjobs -w");
  east.stop(SIGKILL);
  const auto poll = ann.spawn("unset LSB_NTRIES; bjobs -w 2>&1");
  const Outcome impatient = ann.run("LSB_NTRIES=1 bjobs -w");
  EXPECT_NE(impatient.exitCode, 0);
  EXPECT_EQ(impatient.out, "");
  EXPECT_EQ(poll->wait(0), std::nullopt);
  east.start();
  const Outcome outcome = demo::finish(*poll);
  EXPECT_EQ(outcome.exitCode, 0);
  EXPECT_EQ(outcome.out, before);
}

TEST_F(ClientHazards, AJobAtASilentClusterStaysListedAndEndsWellAfterOneRun) {
  start();
  const GatedJob job = ann.startGated("west", "-q away -r");
  const std::string before = ann.output("bjobs -w");
  west.stop(SIGKILL);
  ann.awaitOutput("bclusters", ContainsRegex("west +disc"));
  EXPECT_EQ(ann.output("bjobs -w 2>&1"), before);

  set(east, "Gateway", "UNKNOWN_AFTER", "1");
  reconfigure(east);
  ann.await(job.id, "UNKWN west");
  job.letEnd();
  start();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(job.runs(), "west\n");
}

TEST_F(ClientHazards, AJobBehindAForwardingLimitIsPendingAndNeverSuspended) {
  east.write("lsb.resources", section("Limit", {"NAME = abroad", "FWD_JOBS = 1"}));
  start();
  const GatedJob first = ann.startGated("west", "-q away");
  const GatedJob second = ann.submitGated("-q away");
  ann.awaitReason(second.id, "abroad");
  EXPECT_EQ(ann.output("bjobs -s"), "");
  first.release();
  second.release();
  ann.await(second.id, "DONE west");
  EXPECT_THAT(ann.output("bhist -UF " + second.id), Not(HasSubstr("Suspended")));
}

TEST_F(ClientHazardsForUsers, RewrittenRulesForwardOnlyTheJobsThatTheyNameAndSayWhy) {
  configureQueues({"FWD_USERS = cat"});
  start();
  const GatedJob occupant = ann.startGated("-");
  const GatedJob bobs = bob.submitGated();
  const GatedJob anns = ann.submitGated();
  ann.awaitReason(anns.id, "FWD_USERS");
  configureQueues({"FWD_USERS = ann"});
  reconfigure(east);
  ann.await(anns.id, "RUN west");
  EXPECT_THAT(ann.output("ferry why " + anns.id), HasSubstr("west"));
  EXPECT_THAT(bob.output("ferry why " + bobs.id),
              ContainsRegex("west [^\n]*FWD_USERS[^\n]*lsb.queues:[0-9]+"));
  occupant.release();
  bob.await(bobs.id, "RUN -");
}

}  // namespace
}  // namespace ferry::test
