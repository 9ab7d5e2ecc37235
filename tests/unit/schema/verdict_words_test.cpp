#include "schema/logic/verdict_words.h"

#include <gmock/gmock.h>

#include "schema/peer.h"
#include "schema/wire/codec.h"
#include "tests/support/arbitrary.h"

namespace ferry {
namespace {

TEST(VerdictWords, EveryCauseHasAReasonWithNoFiguresEvenIfItsArgumentsAreMissing) {
  for (std::size_t number = 1; number < test::reflection::enumeratorCount<Cause>(); ++number) {
    const std::string reason = wordsOf(because(static_cast<Cause>(number))).reason;
    EXPECT_NE(reason, "") << number;
    EXPECT_EQ(reason.find_first_of("0123456789{}"), std::string::npos) << reason;
  }
}

TEST(VerdictWords, AnArgumentStaysText) {
  EXPECT_EQ(wordsOf(because(Cause::QueueGone, "{1}{")).reason,
            "Queue <{1}{> is no longer configured");
}

TEST(VerdictWords, AReaderThatDoesNotKnowTheCauseGoesByTheGivenWords) {
  Verdict verdict = because(Cause::TooFewFreeSlots, 1, 8, 2);
  EXPECT_EQ(verdict.givenReason, "");
  addGivenWords(verdict);
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): a later release's cause.
  verdict.cause = static_cast<Cause>(250);
  const auto frame = decode<Frame>(encode(Frame{.body = WaitReasons{{{.verdict = verdict}}}}));
  const VerdictWords words = wordsOf(std::get<WaitReasons>(frame.body).reasons.at(0).verdict);
  EXPECT_EQ(words.reason, "Not enough job slots are free");
  EXPECT_EQ(words.detail, "1 of 8 free, and the job needs 2");
}

}  // namespace
}  // namespace ferry
