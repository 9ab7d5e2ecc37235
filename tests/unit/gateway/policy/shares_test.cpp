// Past use under new rules, when there is too much of it for one turn.
#include "gateway/policy/order/shares.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace ferry {
namespace {

class MuchPastUse : public testing::Test {
 protected:
  static constexpr int kUsers = 1000;
  static constexpr WallTime kNow{Seconds(1'000'000)};

  MuchPastUse() {
    configure({"user0", "user999"});
    for (int user = 0; user < kUsers; ++user)
      table.restore({"q", fmt::format("user{}", user), "", kNow, Seconds(1)});
  }

  void configure(std::vector<std::string> members) {
    Config config{.queues = {{.name = "q"}}};
    config.userGroups["lab"] = {.name = "lab", .members = {.included = std::move(members)}};
    config.queues[0].policy.shares = {{Share::For::Name, "lab", 1},
                                      {Share::For::AllOthers, "others", 1}};
    rules.config = std::make_shared<const Config>(config);
  }

  void charge(const std::string& user) {
    const JobClass jobClass{.user = user, .queue = "q", .tasks = 1};
    table.charge({&jobClass, false, kNow}, {.time = kNow, .cpuTime = Seconds(100)}, kNow);
  }

  // Of `lab`, and of all others.
  [[nodiscard]] std::pair<Millis, Millis> cpuTimes() const {
    const std::vector<ShareRow> rows = table.rows(rules.config->queues[0], kNow);
    return {rows.at(0).cpuTime, rows.at(1).cpuTime};
  }

  Rules rules;
  ShareTable table{rules};
};

TEST_F(MuchPastUse, StaysWithItsFormerHoldersUntilAllOfItHasMovedAndIsThenCountedOnce) {
  const auto before = cpuTimes();
  ASSERT_EQ(before, std::pair(Millis(2000), Millis(998'000)));
  configure({"user0"});
  table.clear();
  configure({"user0", "user5", "user999"});
  table.clear();
  // The table has been through the first one's past use by now, but not through the second's.
  charge("user0");
  charge("user999");
  int turns = 0;
  for (; table.isBehind(); table.catchUp(), ++turns) EXPECT_EQ(cpuTimes(), before);
  EXPECT_GT(turns, 1);
  EXPECT_EQ(cpuTimes(), std::pair(Millis(203'000), Millis(997'000)));
}

}  // namespace
}  // namespace ferry
