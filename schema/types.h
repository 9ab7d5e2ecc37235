// The ids and numbers that every other record is made of.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <memory>

#include "platform/time.h"

namespace ferry {

// A number that does not mix with numbers of another meaning. Zero means "none".
template <class Tag, class Rep = std::uint64_t>
struct Strong {
  Rep value = 0;

  [[nodiscard]] constexpr Strong next() const { return {static_cast<Rep>(value + 1)}; }
  constexpr explicit operator bool() const { return value != 0; }
  auto operator<=>(const Strong&) const = default;
};

using JobId = Strong<struct JobIdTag>;
using AttemptNumber = Strong<struct AttemptNumberTag, std::uint32_t>;
// Drawn at random. It tells a store and its jobs apart from those that existed before the store was
// wiped or rewound.
using Epoch = Strong<struct EpochTag>;
// A message's place in one peer's outbox, from 1.
using Sequence = Strong<struct SequenceTag>;
using Nonce = Strong<struct NonceTag>;
using Uid = Strong<struct UidTag, std::uint32_t>;
using Gid = Strong<struct GidTag, std::uint32_t>;

// Drawn at random by a client and sent again with each repeat of one request.
using Token = std::array<std::uint8_t, 16>;
// BLAKE2b-256.
using ContentHash = std::array<std::uint8_t, 32>;

// A shared value that is always there. A plain shared_ptr in a record may be null.
template <class T>
using NeverNull = std::shared_ptr<const T>;

// For std::visit over a set of lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace ferry
