#include "gateway/daemon/maintenance/accounts.h"

#include <gtest/gtest.h>

namespace ferry {
namespace {

TEST(LastKnownAccounts, LeaveOutThoseThatMayBeAFormerUsers) {
  EventLoop loop;
  Accounts accounts(loop);
  accounts.restore({{.name = "ann", .uid = {1001}},
                    {.name = "bob", .uid = {1001}},
                    {.name = "cat", .uid = {1002}, .outdated = true},
                    {.name = "dan", .uid = {1003}},
                    {.name = "eve", .uid = {1004}}});
  EXPECT_FALSE(accounts.lastKnown({1001}));
  EXPECT_FALSE(accounts.lastKnown({1002}));
  EXPECT_EQ(accounts.lastKnown({1003}).value().name, "dan");

  accounts.remember({.name = "fay", .uid = {1003}});
  EXPECT_FALSE(accounts.lastKnown({1003}));
  accounts.remember({.name = "eve", .uid = {1005}});
  EXPECT_FALSE(accounts.lastKnown({1004}));
  accounts.forget("eve");
  EXPECT_FALSE(accounts.lastKnown({1005}));
}

}  // namespace
}  // namespace ferry
