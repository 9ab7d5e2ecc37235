// Turns the plain structs of `schema` into Cap'n Proto messages and back.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace ferry {

class DecodeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Defined for the types that messages.h lists.
template <class T>
std::string encode(const T& value);

// Reads the whole message or throws DecodeError. The bytes may be hostile and unaligned.
// Only a Frame may hold values that this version does not know; see other_versions.h.
template <class T>
T decode(std::string_view bytes);

}  // namespace ferry
