#include "schema/copy_on_write.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>

namespace ferry {
namespace {

using Text = CopyOnWrite<std::string>;

TEST(CopyOnWrite, CopiesShareAValueUntilOneIsEdited) {
  const Text first = "normal";
  Text second = first;
  EXPECT_EQ(&*first, &*second);
  second.edit() += "2";
  EXPECT_EQ(first, "normal");
  EXPECT_EQ(second, "normal2");
}

TEST(CopyOnWrite, EditingADefaultValueLeavesTheOthersAlone) {
  Text edited;
  edited.edit() = "x";
  EXPECT_TRUE(Text().empty());
  edited.edit().clear();
  EXPECT_TRUE(edited.empty());
  EXPECT_EQ(edited, Text());
}

TEST(CopyOnWrite, OnlyEqualValuesComeToBeShared) {
  const Text first = "a";
  Text equal = "a";
  Text other = "b";
  equal.shareIfEqual(first);
  other.shareIfEqual(first);
  EXPECT_EQ(&*equal, &*first);
  EXPECT_EQ(other, "b");
}

TEST(CopyOnWrite, TextIsOrderedLookedUpAndFormattedAsAString) {
  EXPECT_LT(Text("a"), Text("b"));
  EXPECT_LT(Text(), Text("a"));
  const std::map<std::string, int, std::less<>> numbers{{"a", 1}, {"b", 2}, {"c", 3}};
  EXPECT_EQ(numbers.find(Text("b"))->second, 2);
  EXPECT_EQ(fmt::format("{:>3}", Text("b")), "  b");
}

}  // namespace
}  // namespace ferry
