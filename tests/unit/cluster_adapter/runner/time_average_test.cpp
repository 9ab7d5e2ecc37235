#include "cluster_adapter/runner/limits/time_average.h"

#include <gtest/gtest.h>

namespace ferry {
namespace {

TEST(TimeAverage, WeighsEachValueByHowLongItHeld) {
  TimeAverage average;
  EXPECT_EQ(average.value(), 0);
  average.add(SteadyTime(Seconds(10)), 100);
  EXPECT_EQ(average.value(), 100);
  average.add(SteadyTime(Seconds(11)), 500);
  average.add(SteadyTime(Seconds(14)), 0);
  EXPECT_EQ(average.value(), 400);
}

}  // namespace
}  // namespace ferry
