// What back ends are told of reservations, and what is made of their elastic workers.
#include <gmock/gmock.h>

#include "cluster_adapter/lsf/reservation_words.h"
#include "cluster_adapter/queueing/host_classes.h"
#include "cluster_adapter/slurm/reservation_words.h"

namespace ferry {
namespace {

using testing::ElementsAre;

// Monday 1 March 2027, in the local zone.
WallTime monday(int hour, int minute = 0) {
  std::tm fields{
      .tm_min = minute, .tm_hour = hour, .tm_mday = 1, .tm_mon = 2, .tm_year = 127, .tm_isdst = -1};
  return WallTime(Seconds(std::mktime(&fields)));
}

Booking booking() {
  return {.name = "r",
          .users = {"ann", "bob"},
          .hosts = {{"n10", 1}, {"n[2-3]", 4}},
          .begin = monday(8),
          .end = monday(9, 30)};
}

TEST(BookingWords, ForSlurmPairEachNodeWithItsCores) {
  EXPECT_THAT(slurm::reservationWords(booking(), {}, false, monday(7)),
              ElementsAre("scontrol", "create", "ReservationName=r", "Users=ann,bob",
                          "StartTime=2027-03-01T08:00:00", "EndTime=2027-03-01T09:30:00",
                          "Nodes=n[2-3,10]", "CoreCnt=4,4,1", "Flags=IGNORE_JOBS"));
}

TEST(BookingWords, ForLsfFollowBrsvaddAndBrsvmod) {
  Booking wanted = booking();
  EXPECT_THAT(lsf::reservationWords(wanted, false, monday(7)),
              ElementsAre("brsvadd", "-u", "ann bob", "-b", "2027:3:1:8:0", "-e", "2027:3:1:9:30",
                          "-N", "r", "-n", "9", "-m", "n10 n2 n3"));
  EXPECT_THAT(lsf::reservationWords(wanted, true, monday(9)),
              ElementsAre("brsvmod", "-on", "-u", "ann bob", "-e", "2027:3:1:9:30", "r"));
  wanted.recurrence = Recurrence::Weekly;
  wanted.users.clear();
  wanted.open = true;
  EXPECT_THAT(lsf::reservationWords(wanted, false, monday(7)),
              ElementsAre("brsvadd", "-o", "-t", "1:8:0-1:9:30", "-s", "-N", "r", "-n", "9", "-m",
                          "n10 n2 n3"));
}

TEST(Workers, ThatLsfDoesNotListYetAreTheRestOfTheirProfile) {
  const std::vector<HostClass> profiles{{.hosts = 5,
                                         .slots = 2,
                                         .state = HostState::Asleep,
                                         .profile = "small",
                                         .bootTime = Seconds(90)}};
  BackendCapacity capacity{.hosts = {{.hosts = 2, .features = {"small"}}, {.hosts = 7}}};
  markProfiles(capacity, profiles);
  addSleepers(capacity, profiles);
  EXPECT_EQ(capacity.hosts.at(0).profile, "small");
  EXPECT_EQ(capacity.hosts.at(1).profile, "");
  EXPECT_EQ(capacity.hosts.at(2).hosts, 3);
  EXPECT_EQ(capacity.hosts.at(2).bootTime, Seconds(90));
}

}  // namespace
}  // namespace ferry
