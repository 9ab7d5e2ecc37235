#include "schema/wire/codec.h"

#include "schema/client.h"
#include "schema/helper.h"
#include "tests/unit/properties/property.h"

namespace ferry::test {
namespace {

template <class T>
std::optional<T> tryToDecode(std::string_view bytes) try {
  return decode<T>(bytes);
} catch (const DecodeError&) {
  return std::nullopt;
}

template <class T>
void requireRoundTrip(const T& value) {
  // One byte in front, since messages arrive at any address.
  const std::string bytes = "x" + encode(value);
  requireSame(spelledOut(decode<T>(std::string_view(bytes).substr(1))), spelledOut(value));
}

template <class T>
class Codec : public testing::Test {};

using Messages = testing::Types<Request, Reply, Frame, Identity, Job, StoredSubmission, Attempt,
                                PeerRecord, OutboxEntry, Account, Group, CleanupTask, Retention,
                                PastUse, ConfigEdit, Reservation, JobView, Assignment, RunStatus,
                                RunRequest, HelperSetup, HelperRequest, HelperReply>;
TYPED_TEST_SUITE(Codec, Messages, );

TYPED_TEST(Codec, KeepsEveryValueAndReadsDamagedBytesWholeOrNotAtAll) {
  forAll([](Choices& choices) {
    const auto value = arbitrary<TypeParam>(choices);
    requireRoundTrip(value);

    const std::string bytes = encode(value);
    require(!tryToDecode<TypeParam>(bytes.substr(0, choices.below(bytes.size()))),
            "a message that was cut short is read");
    // Whatever is taken in may be stored, and must then read back.
    if (const auto taken = tryToDecode<TypeParam>(damaged(choices, bytes)))
      requireRoundTrip(*taken);
  });
}

static_assert(reflection::memberCount<AttemptKey>() == 5);
static_assert(reflection::enumeratorCount<Intent>() == 5);

}  // namespace
}  // namespace ferry::test
