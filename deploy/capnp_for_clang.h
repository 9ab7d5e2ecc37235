// Cap'n Proto 0.9 leaves these operators out under C++20 and then uses them, which Clang 16 and
// later refuse. The lint and the fuzz build put this file before every source.
#pragma once
#pragma clang system_header

namespace kj {
class StringPtr;
bool operator==(const char*, const StringPtr&);
bool operator!=(const char*, const StringPtr&);
}  // namespace kj
