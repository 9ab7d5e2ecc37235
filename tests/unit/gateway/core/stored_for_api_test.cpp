// The tokens and the log of state changes, on a real store.
#include <gmock/gmock.h>

#include "platform/hash.h"
#include "tests/unit/gateway/core/lone_gateway.h"

namespace ferry::test {
namespace {

TEST(Tokens, AreBoundedForEachUserAndDeadOnesMakeRoom) {
  LoneGateway gateway;
  const auto create = [&](const std::string& user, int number, Seconds lifetime = Seconds(60)) {
    return std::holds_alternative<TokenList>(gateway.ask(
        user, CreateToken{.hash = hashOf(std::to_string(number)), .lifetime = lifetime}));
  };
  for (int number = 0; number < 100; ++number) ASSERT_TRUE(create("ann", number));
  EXPECT_TRUE(create("ann", 0)) << "A repeat is answered again.";
  EXPECT_FALSE(create("ann", 100));
  EXPECT_FALSE(create("bob", 101, Seconds(0)));
  EXPECT_TRUE(create("bob", 101));
  gateway.passTime(Seconds(61));
  EXPECT_TRUE(create("ann", 100));
  gateway.restart();
  EXPECT_EQ(gateway.core().accessTokens().size(), 101);
}

TEST(ChangeLog, KeepsADayAndGoesOnAfterARestart) {
  LoneGateway gateway;
  const auto stored = [&] {
    std::vector<StateChanges> records;
    gateway.store().scanStateChanges({}, [&](StateChanges&& record) {
      records.push_back(std::move(record));
      return true;
    });
    return records;
  };
  for (int day = 0; day < 3; ++day) {
    gateway.passTime(std::chrono::hours(13));
    gateway.restart();
    gateway.submit("ann", LoneGateway::job("a", "", true));
  }
  const std::vector<StateChanges> records = stored();
  ASSERT_EQ(records.size(), 2);
  EXPECT_EQ(records[0].changes.at(0).job.id, JobId{2});
  EXPECT_EQ(records[1].previous, records[0].last());
  EXPECT_EQ(gateway.store().lastEvent(), records[1].last());
}

}  // namespace
}  // namespace ferry::test
