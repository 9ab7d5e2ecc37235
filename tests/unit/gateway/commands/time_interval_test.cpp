#include "gateway/commands/jobs/time_interval.h"

#include <gmock/gmock.h>

#include <ctime>

#include "gateway/syntax/words.h"

namespace ferry {
namespace {

WallTime local(int year, int month, int day, int hour = 0, int minute = 0) {
  std::tm parts{.tm_min = minute,
                .tm_hour = hour,
                .tm_mday = day,
                .tm_mon = month - 1,
                .tm_year = year - 1900,
                .tm_isdst = -1};
  return WallTime(Seconds(std::mktime(&parts)));
}

void expectInterval(const char* text, WallTime begin, WallTime end) {
  const TimeInterval interval = parseTimeInterval(text, local(2024, 5, 9, 17, 6));
  EXPECT_EQ(interval.begin, begin) << text;
  EXPECT_EQ(interval.end, end) << text;
}

TEST(TimeIntervals, ATimeAloneIsAllOfItsLastUnit) {
  expectInterval("6", local(2024, 5, 6), local(2024, 5, 7));
  expectInterval("2/", local(2024, 2, 1), local(2024, 3, 1));
  expectInterval("2/29", local(2024, 2, 29), local(2024, 3, 1));
  expectInterval("2023/", local(2023, 1, 1), local(2024, 1, 1));
  expectInterval("2023/12/", local(2023, 12, 1), local(2024, 1, 1));
  expectInterval("/12:", local(2024, 5, 9, 12), local(2024, 5, 9, 13));
  expectInterval("2023/1/2/3:04", local(2023, 1, 2, 3, 4), local(2023, 1, 2, 3, 5));
}

TEST(TimeIntervals, BothEndsCountAndEitherMayBeOpen) {
  expectInterval("1,8", local(2024, 5, 1), local(2024, 5, 9));
  expectInterval(",2/10:", WallTime::min(), local(2024, 5, 2, 11));
  expectInterval("2/1,", local(2024, 2, 1), WallTime::max());
  expectInterval("2/1, .", local(2024, 2, 1), WallTime::max());
}

TEST(TimeIntervals, ADotCountsBackFromNow) {
  expectInterval(".-9,", local(2024, 4, 30, 17, 6), WallTime::max());
  expectInterval(",.-2/", WallTime::min(), local(2024, 3, 9, 17, 7));
  expectInterval(".-/1:30", local(2024, 5, 9, 15, 36), WallTime::max());
}

TEST(TimeIntervals, AnythingElseIsRefused) {
  for (const char* text : {"", "/", ":", "x", "32", "2/30", "13/1", "/24:", "/1:60", "3//10:",
                           "8,1", "1,2,3", ".-", ".-9999/", "2024/1/2/3", "99999999999"}) {
    EXPECT_THROW(parseTimeInterval(text, local(2024, 5, 9)), syntax::Error) << text;
  }
}

}  // namespace
}  // namespace ferry
