// The multiplexer on links of limited speed, in simulated time.
#include "tests/simulation/narrow_link.h"

#include <gmock/gmock.h>

#include "schema/bounds.h"

namespace ferry::sim {
namespace {

using bounds::kKiB;

// The first byte of each frame says what it is.
struct Ends {
  Ends(std::size_t bytesPerSecond, Millis latency)
      : link(timeline, bytesPerSecond, latency,
             {.received =
                  [this](std::size_t end, const std::string& frame) {
                    arrived.at(end)[frame.front()] += frame.size();
                  },
              .givenUp = [this](
                             std::size_t,
                             const ClusterProblem& problem) { faults.push_back(problem.fault); }}) {
    timeline.runFor(Seconds(1));
  }

  void fill(std::size_t from, std::size_t bytes, std::size_t frameBytes) {
    for (std::size_t sent = 0; sent < bytes; sent += frameBytes)
      link.send(from, LinkLane::LargeChunks, std::string(frameBytes, 'c'));
  }

  Timeline timeline{1, false};
  std::array<std::map<char, std::size_t>, 2> arrived;
  std::vector<ClusterFault> faults;
  NarrowLink link;
};

class NarrowLinks : public testing::TestWithParam<std::tuple<std::size_t, int>> {};
INSTANTIATE_TEST_SUITE_P(, NarrowLinks,
                         testing::Combine(testing::Values(16 * kKiB, 64 * kKiB, 256 * kKiB),
                                          testing::Values(1, 100)));

TEST_P(NarrowLinks, ChunksFillBothDirectionsWhileMessagesPassAndLargeSummariesKeepChanging) {
  constexpr std::size_t kSeconds = 60;
  const auto [speed, latency] = GetParam();
  Ends ends(speed, Millis(latency));
  for (const std::size_t end : {0U, 1U}) ends.fill(end, kSeconds * speed, 8 * kKiB);
  for (std::size_t messages = 1; messages <= kSeconds / 2; ++messages) {
    for (const std::size_t end : {0U, 1U}) {
      if (!ends.link.state(end).stateWaits)
        ends.link.send(end, LinkLane::State, std::string(64 * kKiB, 's'));
      ends.link.send(end, LinkLane::Messages, "m");
    }
    ends.timeline.runFor(Seconds(2));
    for (auto& arrived : ends.arrived) ASSERT_EQ(arrived['m'], messages);
  }
  for (auto& arrived : ends.arrived) EXPECT_GE(arrived['c'], kSeconds * speed * 8 / 10);
  EXPECT_THAT(ends.faults, testing::IsEmpty());
}

TEST(NarrowLink, AnUrgentFrameOvertakesTheLargestMessageWhichStillArrives) {
  Ends ends(16 * kKiB, Millis(1));
  ends.link.send(0, LinkLane::Messages, std::string(bounds::kPeerFrameBytes, 'm'));
  ends.timeline.runFor(Seconds(30));
  ends.link.send(0, LinkLane::Urgent, "u");
  ends.timeline.runFor(Seconds(2));
  EXPECT_EQ(ends.arrived[1]['u'], 1);
  ends.timeline.runFor(Seconds(280));
  EXPECT_EQ(ends.arrived[1]['m'], bounds::kPeerFrameBytes);
  EXPECT_THAT(ends.faults, testing::IsEmpty());
}

TEST(NarrowLink, AFastLinkWithALongDelayIsFilled) {
  constexpr std::size_t kSpeed = 20 * bounds::kMiB;
  Ends ends(kSpeed, Millis(50));
  ends.fill(0, 2 * kSpeed, bounds::kChunkBytes);
  ends.timeline.runFor(Seconds(3));
  EXPECT_EQ(ends.arrived[1]['c'], 2 * kSpeed);
}

TEST(NarrowLink, SilenceInEitherDirectionEndsTheConnectionAndIdlenessDoesNot) {
  for (const std::size_t end : {0U, 1U}) {
    Ends ends(16 * kKiB, Millis(1));
    ends.timeline.runFor(Seconds(100));
    ASSERT_THAT(ends.faults, testing::IsEmpty());
    ends.link.silence(end);
    ends.timeline.runFor(Seconds(15));
    EXPECT_THAT(ends.faults, testing::ElementsAre(ClusterFault::Silent));
  }
}

TEST(NarrowLink, AConnectionThatTurnsSlowUnderALargeWindowIsGivenUp) {
  Ends ends(4 * bounds::kMiB, Millis(1));
  ends.fill(0, 16 * bounds::kMiB, bounds::kChunkBytes);
  ends.timeline.runFor(Seconds(2));
  ends.link.setSpeed(16 * kKiB);
  ends.timeline.runFor(Seconds(20));
  EXPECT_THAT(ends.faults, testing::ElementsAre(ClusterFault::Silent));
}

}  // namespace
}  // namespace ferry::sim
