#include "schema/logic/file_copies.h"

#include <gmock/gmock.h>

namespace ferry {
namespace {

JobDetails bringingBack(std::string local, std::string remote) {
  return {.submitDir = "/work",
          .home = "/home/ann",
          .copies = {{.local = std::move(local), .remote = std::move(remote), .after = true}}};
}

bool isSentAlong(const JobDetails& details, std::uint32_t index) {
  const AttemptKey key{.origin = "east", .id = {12}, .index = index};
  const JobSpec spec{.jobClass = std::make_shared<JobClass>()};
  return std::ranges::count(inputsOf(key, spec, details, Mobility::Portable),
                            Piece{Part::CopyIn, 0}) > 0;
}

TEST(FileCopies, AResultIsSentAlongOnlyIfBothNamesMeanOneFile) {
  EXPECT_TRUE(isSentAlong(bringingBack("r.%J", "./r.%J"), 3));
  EXPECT_TRUE(isSentAlong(bringingBack("r.3", "r.%I"), 3));
  EXPECT_FALSE(isSentAlong(bringingBack("r.%J", "r.%I"), 3));
  EXPECT_FALSE(isSentAlong(bringingBack("r.0", "r.%J"), 0));
}

TEST(FileCopies, PatternsOfTheIdAndTheIndexAreToldApart) {
  EXPECT_TRUE(copiesInPlace(bringingBack("/data/r.%J", "/data/r.%J")));
  EXPECT_FALSE(copiesInPlace(bringingBack("/data/r.%J", "/data/r.%I")));

  JobDetails details = bringingBack("kept", "out.%I");
  details.output.path = "out.%I";
  EXPECT_TRUE(namesPrinted(details.copies[0], details));
  details.output.path = "out.%J";
  EXPECT_FALSE(namesPrinted(details.copies[0], details));
}

}  // namespace
}  // namespace ferry
