// What a gateway makes of values that only a later release knows.
#include <gmock/gmock.h>

#include "schema/logic/abilities.h"
#include "schema/records.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

template <class Enum>
Enum fromTheFuture() {
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the point.
  return static_cast<Enum>(200);
}

template <class Body>
Body arrived(const Body& sent) {
  const auto frame = decode<Frame>(encode(Frame{.body = Delivery{.message = {sent}}}));
  return std::get<Body>(std::get<Delivery>(frame.body).message.body);
}

// Two messages of one size and of different kinds differ only in the number of their kind.
std::string withUnknownKind(const Frame& first, const Frame& second) {
  std::string bytes = encode(first);
  *std::ranges::mismatch(bytes, encode(second)).in1 = 100;
  return bytes;
}

TEST(NewerPeer, AnUnknownEndReasonIsNeverTakenForSuccess) {
  const Report report{.execution = {.phase = Phase::Ended,
                                    .result = RunResult{.hasExitCode = true,
                                                        .reason = fromTheFuture<EndReason>(),
                                                        .message = "why"}}};
  const RunResult result = arrived(report).execution.result.value_or(RunResult());
  EXPECT_EQ(result.reason, EndReason::Backend);
  EXPECT_EQ(result.message, "why");
}

TEST(NewerPeer, AnUnknownPhaseIsNoAnswer) {
  EXPECT_EQ(arrived(Report{.execution = {.phase = fromTheFuture<Phase>()}}).execution.phase,
            Phase::Unset);
}

TEST(NewerPeer, AJobWithAnUnknownValueNeedsWhatNoClusterHas) {
  Forward forward{.spec = {.jobClass = std::make_shared<JobClass>()}};
  EXPECT_EQ(missingAbility(*arrived(forward).spec.jobClass, runnerAbilities()), "");
  forward.details.edit().interaction = fromTheFuture<Interaction>();
  EXPECT_THAT(missingAbility(*arrived(forward).spec.jobClass, runnerAbilities()),
              testing::HasSubstr("newer release"));
}

TEST(NewerPeer, UnknownKindsKeepTheirPlaceInTheCount) {
  const auto delivery = [](MessageBody body) {
    return Frame{.count = 7, .body = Delivery{.sequence = {3}, .message = {std::move(body)}}};
  };
  Frame frame = decode<Frame>(withUnknownKind(delivery(HoldingsEnd{}), delivery(Reconciled{})));
  EXPECT_EQ(std::get<Delivery>(frame.body).sequence, Sequence{3});
  EXPECT_TRUE(std::holds_alternative<UnknownKind>(std::get<Delivery>(frame.body).message.body));

  frame = decode<Frame>(
      withUnknownKind({.count = 7, .body = Acknowledge{}}, {.count = 7, .body = WaitReasons{}}));
  EXPECT_EQ(frame.count, 7U);
  EXPECT_TRUE(std::holds_alternative<UnknownKind>(frame.body));
}

TEST(Decoding, TheListsOfOneMessageShareABudget) {
  const auto requestOf = [](std::size_t jobs) {
    const Submit large{.dependency = std::vector<StatedStep>(250'000)};
    return encode(Request{.body = SubmitMany{.jobs = std::vector(jobs, large)}});
  };
  EXPECT_NO_THROW(decode<Request>(requestOf(1)));
  EXPECT_THROW(decode<Request>(requestOf(4)), DecodeError);
}

TEST(NewerPeer, AStoredRecordWithAnUnknownValueIsStillRefused) {
  EXPECT_THROW(decode<CleanupTask>(encode(CleanupTask{.kind = fromTheFuture<CleanupKind>()})),
               DecodeError);
}

}  // namespace
}  // namespace ferry
