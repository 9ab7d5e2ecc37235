// Closed and inactive queues, at a job's origin and at its executor.
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using QueueControl = Federation;
using QueueControlRights = RootFederation;

TEST_F(QueueControl, AClosedQueueRefusesNewJobsAlsoAfterARestartAndRunsThoseThatItHas) {
  start();
  const std::string held = ann.submit("bsub -H true");
  EXPECT_EQ(east.output("badmin qclose -C 'disk swap\nforged' normal"),
            "Queue <normal> is closed\n");
  EXPECT_THAT(readFile(east.logFile()),
              AllOf(HasSubstr("closes queue normal: disk swap"), Not(HasSubstr("\nforged"))));
  east.stop(SIGKILL);
  start();
  EXPECT_THAT(ann.output("bqueues normal"), HasSubstr("Closed:Active"));
  expectRefused(ann.run("bsub true"), "Queue has been closed. Job not submitted.");
  EXPECT_EQ(ann.whereRuns("-q 'normal away'"), "west");
  expectRefused(ann.run("bswitch normal " + ann.submit("bsub -H -q away true")),
                "Queue has been closed");
  ann.output("bmod -P kept " + held + " && bresume " + held);
  ann.await(held, "DONE -");
  EXPECT_EQ(east.output("badmin qopen"), "Queue <normal> is opened\n");
  EXPECT_EQ(ann.whereRuns(), "-");
}

TEST_F(QueueControl, AnInactiveQueueStartsAndForwardsNothingAlsoAfterARestart) {
  start();
  EXPECT_EQ(east.output("badmin qinact all"),
            "Queue <normal> is inactivated\nQueue <away> is inactivated\n");
  const GatedJob home = ann.submitGated();
  const GatedJob abroad = ann.submitGated("-q away");
  expectRefused(ann.run("bsub -n 99 true"), "Too many processors requested");
  east.stop(SIGKILL);
  start();
  reconfigure(east);
  EXPECT_EQ(occurrences(ann.output("bqueues"), "Open:Inact"), 2U);
  EXPECT_THAT(ann.output("ferry why " + abroad.id),
              AllOf(HasSubstr("inactivated by the administrator"), HasSubstr("badmin qact away")));
  EXPECT_EQ(east.output("badmin qact away"), "Queue <away> is activated\n");
  ann.await(abroad.id, "RUN west");
  ann.awaitReason(home.id, "inactivated by the administrator");
  east.output("badmin qact normal");
  ann.await(home.id, "RUN -");
}

TEST_F(QueueControl, AClosedQueueRefusesForwardedJobs) {
  start();
  west.output("badmin qclose normal");
  const std::string id = ann.submit("bsub -q away true");
  ann.awaitReason(id, "Remote queue is closed");
  west.output("badmin qopen normal");
  ann.await(id, "DONE west");
}

TEST_F(QueueControl, AJobThatWaitsAtAPeerGoesHomeWhenEitherQueueIsInactivated) {
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "IMPT_JOBBKLG = 2"}));
  start();
  const GatedJob filling = ann.startGated("west", "-q away -n 2");
  const GatedJob parked = ann.submitGated("-q away");
  ann.at(west).awaitOutput("bjobs -noheader -o stat", "RUN\nPEND\n");
  west.output("badmin qinact normal");
  ann.awaitReason(parked.id, "Remote queue is inactive");
  ann.await(parked.id, "PEND -");
  west.output("badmin qact normal");
  ann.at(west).awaitOutput("bjobs -noheader -o stat", "RUN\nPEND\n");
  east.output("badmin qinact away");
  ann.await(parked.id, "PEND -");
  filling.release();
  ann.await(filling.id, "DONE west");
  EXPECT_EQ(parked.runs(), "");
  east.output("badmin qact away");
  parked.letEnd();
  EXPECT_EQ(parked.runs(), "west\n");
}

TEST_F(QueueControlRights, OnlyAdministratorsControlQueuesAndUnknownOnesAreNamed) {
  set(east, "Gateway", "ADMINS", "ops");
  start();
  expectRefused(ann.run("badmin qclose normal"), "User permission denied");
  EXPECT_THAT(ann.output("bqueues"), Not(HasSubstr("Closed")));
  const Outcome outcome = ops.run("badmin qclose nosuch away");
  EXPECT_EQ(outcome.exitCode, 255);
  EXPECT_EQ(outcome.out, "Queue <away> is closed\n");
  EXPECT_EQ(outcome.err, "nosuch: No such queue\n");
}

}  // namespace
}  // namespace ferry::test
