// Properties, checked and shrunk by RapidCheck. The seed is fixed unless RC_PARAMS is set:
//
//   RC_PARAMS='seed=7 max_success=10000' build/tests/bin/property_test
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "tests/support/arbitrary.h"

namespace ferry::test {

// Fails the test, with the smallest case found, if the property ever throws.
void forAll(const std::function<void(Choices&)>& property);

// These throw.
void require(bool holds, const std::string& otherwise);
void requireSame(const std::string& got, const std::string& wanted);

}  // namespace ferry::test
