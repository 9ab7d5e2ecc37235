#include "gateway/daemon/urgency.h"

#include <gtest/gtest.h>

namespace ferry {
namespace {

Frame carrying(MessageBody body) { return {.body = Delivery{.message = {std::move(body)}}}; }
Frame reporting(Phase phase) { return carrying(Report{.execution = {.phase = phase}}); }
Frame offering(QueueOffer queue) { return {.body = Summary{.queues = {{}, std::move(queue)}}}; }

TEST(Urgency, NewsOfAJobThatRunsSharesALaterTurn) {
  EXPECT_TRUE(canWait(Frame{.body = Acknowledge{}}));
  EXPECT_TRUE(canWait(reporting(Phase::Running)));
  EXPECT_TRUE(canWait(carrying(Release{})));
  EXPECT_TRUE(canWait(Observation{.spool = SpoolState::Running, .backend = BackendState::Active}));
  EXPECT_TRUE(canWait(Observation{.answers = OrderKind::Launch,
                                  .spool = SpoolState::Unclaimed,
                                  .backend = BackendState::Active}));
}

TEST(Urgency, NoStepTowardsAStartOrAnEndWaits) {
  EXPECT_FALSE(canWait(Frame{.body = Hello{}}));
  EXPECT_FALSE(canWait(carrying(Forward{})));
  EXPECT_FALSE(canWait(carrying(Control{.intent = Intent::Kill})));
  EXPECT_FALSE(canWait(reporting(Phase::Ended)));
  EXPECT_FALSE(canWait(reporting(Phase::Returned)));
  EXPECT_FALSE(canWait(Observation{.answers = OrderKind::Prepare, .spool = SpoolState::Unclaimed}));
  EXPECT_FALSE(
      canWait(Observation{.spool = SpoolState::Finished, .backend = BackendState::Active}));
  EXPECT_FALSE(canWait(Observation{.spool = SpoolState::Running, .backend = BackendState::Absent}));
}

TEST(Urgency, ASummaryWaitsOnlyIfItOffersNoRoom) {
  EXPECT_TRUE(canWait(offering({.hosts = {{.slots = 4}}, .hasBacklog = true})));
  EXPECT_FALSE(canWait(offering({.hosts = {{.slots = 4, .freeSlots = 1}}})));
  EXPECT_FALSE(canWait(offering({.hasBacklog = true, .backlogJobs = 1})));
}

}  // namespace
}  // namespace ferry
