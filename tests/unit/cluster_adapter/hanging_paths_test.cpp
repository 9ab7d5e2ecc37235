#include "cluster_adapter/hanging_paths.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <functional>
#include <vector>

namespace ferry {
namespace {

TEST(HangingPaths, AMountThatHangsTakesBoundedRoomAndLeavesSomeForItsNeighbour) {
  constexpr std::size_t kAtOnce = 4;
  std::vector<std::string> waiting;
  for (int job = 0; job < 1000; ++job) waiting.push_back(fmt::format("/home/ann/nfs/{}/out", job));
  HangingPaths hanging(kAtOnce);
  while (hanging.choose(waiting, std::identity()) != waiting.end()) {
    for (std::size_t i = 0; i < kAtOnce; ++i) {
      hanging.add(waiting.back());
      waiting.pop_back();
    }
  }
  EXPECT_GT(waiting.size(), 900);
  waiting.emplace_back("/home/ann/out");
  EXPECT_EQ(hanging.choose(waiting, std::identity()), waiting.end() - 1);
  EXPECT_TRUE(hanging.isAmong(waiting.front()));
  EXPECT_FALSE(hanging.isAmong(waiting.back()));
}

}  // namespace
}  // namespace ferry
