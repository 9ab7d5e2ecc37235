#include "tests/unit/properties/property.h"

#include <rapidcheck.h>

#include <cstdlib>
#include <stdexcept>

namespace ferry::test {
namespace {

class Generated final : public Choices {
 public:
  std::size_t below(std::size_t count) override {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, count));
  }
  std::uint64_t number() override { return *rc::gen::arbitrary<std::uint64_t>(); }
  std::string text() override {
    return *rc::gen::scale(0.2, rc::gen::container<std::string>(
                                    rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<char>())));
  }
};

}  // namespace

void forAll(const std::function<void(Choices&)>& property) {
  ::setenv("RC_PARAMS", "seed=1 max_success=500", 0);
  EXPECT_TRUE(rc::check(testing::UnitTest::GetInstance()->current_test_info()->name(), [&] {
    Generated choices;
    property(choices);
  }));
}

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

void requireSame(const std::string& got, const std::string& wanted) {
  if (got == wanted) return;
  throw std::logic_error("got " + testing::PrintToString(got) + "\nnot " +
                         testing::PrintToString(wanted));
}

}  // namespace ferry::test
