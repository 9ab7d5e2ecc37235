// What an unlike job costs in memory.
#include "gateway/core/state/spec_sharing.h"

#include <gtest/gtest.h>

#include "gateway/policy/order/backlog.h"
#include "schema/records.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

JobSpec specWith(const std::string& queue, std::int64_t memory) {
  const JobClass jobClass{.user = "ann",
                          .queue = queue,
                          .project = "lab",
                          .folders = JobFolders{.fileSystem = 7},
                          .requirement = {.usage = {{"mem", memory, Per::Host}}}};
  return {.jobClass = std::make_shared<const JobClass>(jobClass),
          .fromHost = "login1",
          .environment = ContentRef{.bytes = 9}};
}

TEST(SpecSharing, KeepsEachValueAndOneCopyOfWhatIsEqual) {
  SpecSharing sharing;
  std::array specs{specWith("normal", 1), specWith("long", 2), specWith("normal", 1)};
  for (JobSpec& spec : specs) {
    const std::string before = encode(Job{.spec = spec});
    sharing.share(spec);
    EXPECT_EQ(encode(Job{.spec = spec}), before);
  }
  const auto partsOf = [](const JobSpec& spec) {
    const JobClass& jobClass = *spec.jobClass;
    return std::tuple(&*jobClass.user, &*jobClass.project, &*jobClass.folders, &*spec.fromHost,
                      &*jobClass.requirement.usage.at(0).resource, &*spec.environment);
  };
  EXPECT_EQ(partsOf(specs[0]), partsOf(specs[1]));
  EXPECT_EQ(specs[0].jobClass, specs[2].jobClass);
}

// A million unlike jobs fit in 1 GiB with little to spare. A new member that most jobs leave empty,
// or share with others, belongs in a CopyOnWrite.
TEST(UnlikeJobs, StayWithinTheirShareOfMemory) {
  EXPECT_LE(sizeof(Job) + sizeof(JobClass) + sizeof(Bucket), 536);
}

}  // namespace
}  // namespace ferry
