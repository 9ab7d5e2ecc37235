#pragma once

#include <array>

#include "schema/wire/codec.h"
#include "tests/support/arbitrary.h"

namespace ferry::fuzz {

// Reads a fuzzer's bytes as choices. Most numbers are small and most texts are names that the
// gateway knows, so that messages get past the first checks.
class Tape final : public test::Choices {
 public:
  // Longer than any text that a gateway may keep, but for scripts and environments.
  static constexpr std::size_t kOverlongBytes = 20'000;

  explicit Tape(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool ended() const { return rest_.empty(); }

  std::size_t below(std::size_t count) override { return take(count > 256 ? 2 : 1) % count; }

  std::uint64_t number() override {
    constexpr std::array<std::uint64_t, 6> kEdges{9,           0x7fff'ffff, 0xffff'ffff,
                                                  1ULL << 48U, ~0ULL >> 1U, ~0ULL};
    if (!oneIn(8)) return below(4);
    return oneIn(4) ? take(8) : among(kEdges);
  }

  std::string text() override {
    constexpr std::array<std::string_view, 16> kWords{
        "",    "ann", "normal", "east", "west", "north", "away",    "bob",
        "ops", "low", "root",   "all",  "team", "*",     "/etc/%J", "../up"};
    if (!oneIn(8)) return std::string(among(kWords));
    if (oneIn(2)) {
      std::string overlong(kOverlongBytes, '!');
      return overlong;
    }
    std::string bytes(below(12), '\0');
    for (char& byte : bytes) byte = static_cast<char>(take(1));
    return bytes;
  }

  // The message as it is after a trip that sometimes damages it; nothing if it cannot be read.
  template <class T>
  std::optional<T> carry(const T& message) try {
    return decode<T>(oneIn(16) ? damaged(*this, encode(message)) : encode(message));
  } catch (const DecodeError&) {
    return std::nullopt;
  }

 private:
  std::uint64_t take(std::size_t bytes) {
    std::uint64_t value = 0;
    for (; bytes > 0 && !rest_.empty(); --bytes, rest_.remove_prefix(1))
      value = value << 8U | static_cast<unsigned char>(rest_.front());
    return value;
  }

  std::string_view rest_;
};

}  // namespace ferry::fuzz
