#pragma once

#include <string>

#include "gateway/syntax/words.h"

namespace ferry::syntax {

// The message of the Error that the call throws.
template <class Call, class... Inputs>
std::string errorOf(Call call, const Inputs&... inputs) {
  try {
    call(inputs...);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace ferry::syntax
