// How each kind of value is copied to and from a Cap'n Proto message. The code that generate.py
// writes calls these for each field. Cap'n Proto's headers are included from this folder only.
#pragma once

#include <capnp/message.h>
#include <capnp/schema.h>
#include <capnp/serialize.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "schema/bounds.h"
#include "schema/wire/codec.h"
#include "schema/wire/json.h"
#include "schema/wire/messages.h"
#include "schema/wire/other_versions.h"

namespace ferry::codec {

// Generated for each struct: its Cap'n Proto type `Wire`, with readAll() and writeAll().
template <class T>
struct Fields;

// Generated for each enumeration.
template <class Enum>
inline constexpr unsigned kValueCount = 0;

// What has been found while one message is read.
struct Reading {
  bool metUnknownValue = false;
  // An empty element takes no bytes on the wire, so the lists of one message share this budget.
  std::size_t listBytesLeft = 128 * bounds::kMiB;
};

// A list costs more memory decoded than encoded, so its length is bounded apart from its bytes.
template <class Element>
inline constexpr std::size_t kMaxListLength = 1U << 18U;
template <>
inline constexpr std::size_t kMaxListLength<Submit> = bounds::kJobsPerRequest;
template <>
inline constexpr std::size_t kMaxListLength<StatedRequirement> = bounds::kListEntries;

template <class T>
concept Number = std::is_arithmetic_v<T>;
template <class T>
concept Enumeration = std::is_enum_v<T>;
template <class T>
concept StrongNumber = requires(T strong) { strong.next().value; };
template <class T>
concept Duration = requires { typename T::period; } && !requires { typename T::clock; };
template <class T>
concept Instant = std::is_same_v<T, WallTime>;
template <class T>
concept FixedBytes = std::is_same_v<T, Token> || std::is_same_v<T, ContentHash>;
template <class T>
concept Bytes = std::is_same_v<T, std::string> || FixedBytes<T>;
template <class T>
concept Scalar =
    Number<T> || Enumeration<T> || StrongNumber<T> || Duration<T> || Instant<T> || Bytes<T>;
template <class T>
concept List = std::is_same_v<T, std::vector<typename T::value_type>>;
template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <class T>
concept Shared = std::is_same_v<T, std::shared_ptr<typename T::element_type>>;

// Converts to whichever generated enum a setter takes.
struct AnyEnum {
  std::uint16_t value;

  template <Enumeration Wire>
  operator Wire() const {  // NOLINT(google-explicit-constructor)
    return static_cast<Wire>(value);
  }
};

template <Scalar T>
auto toWire(const T& value) {
  if constexpr (Number<T>) {
    return value;
  } else if constexpr (Enumeration<T>) {
    return AnyEnum{static_cast<std::uint16_t>(value)};
  } else if constexpr (StrongNumber<T>) {
    return value.value;
  } else if constexpr (Duration<T>) {
    return value.count();
  } else if constexpr (Instant<T>) {
    return value.time_since_epoch().count();
  } else {
    return capnp::Data::Reader(reinterpret_cast<const capnp::byte*>(value.data()), value.size());
  }
}

template <Scalar T>
auto toWire(const CopyOnWrite<T>& value) {
  return toWire(*value);
}

// Keeps sums and differences of decoded times far from overflow, in any unit down to microseconds.
inline std::int64_t checkedTime(std::int64_t count) {
  constexpr std::int64_t kMax = 8'000'000'000'000;
  if (count < 0 || count > kMax) throw DecodeError("a time is out of range");
  return count;
}

template <class Wire, class T>
void read(Wire wire, T& value, Reading& reading) {
  if constexpr (Number<T>) {
    value = wire;
  } else if constexpr (Enumeration<T>) {
    const bool known = static_cast<unsigned>(wire) < kValueCount<T>;
    reading.metUnknownValue |= !known;
    value = known ? static_cast<T>(wire) : kInPlaceOfUnknown<T>;
  } else if constexpr (StrongNumber<T>) {
    value.value = wire;
  } else if constexpr (Duration<T>) {
    value = T(checkedTime(wire));
  } else if constexpr (Instant<T>) {
    value = T(Millis(checkedTime(wire)));
  } else if constexpr (FixedBytes<T>) {
    // It is empty in a struct that an older version did not write.
    if (wire.size() != 0 && wire.size() != value.size())
      throw DecodeError("a token or hash has the wrong length");
    std::copy(wire.begin(), wire.end(), value.begin());
  } else if constexpr (Bytes<T>) {
    value.assign(wire.asChars().begin(), wire.size());
  } else if constexpr (List<T>) {
    const std::size_t bytes = wire.size() * sizeof(typename T::value_type);
    if (wire.size() > kMaxListLength<typename T::value_type> || bytes > reading.listBytesLeft)
      throw DecodeError("a list is too long");
    reading.listBytesLeft -= bytes;
    value.resize(wire.size());
    for (unsigned i = 0; i < wire.size(); ++i) read(wire[i], value[i], reading);
  } else if constexpr (Optional<T>) {
    if constexpr (!Scalar<typename T::value_type>) {
      read(wire, value.emplace(), reading);
    } else if (wire.size() > 0) {
      read(wire[0], value.emplace(), reading);
    }
  } else if constexpr (Shared<T>) {
    auto owned = std::make_shared<std::remove_const_t<typename T::element_type>>();
    read(wire, *owned, reading);
    value = std::move(owned);
  } else {
    Fields<T>::readAll(wire, value, reading);
  }
}

template <class Wire, class T>
void read(Wire wire, CopyOnWrite<T>& value, Reading& reading) {
  T plain;
  read(wire, plain, reading);
  value = std::move(plain);
}

// The stand-in that was read before holds, unless the exact value is set and known.
template <class Wire, Enumeration T>
void readExact(Wire wire, T& value) {
  const auto exact = static_cast<unsigned>(wire);
  if (exact != 0 && exact < kValueCount<T>) value = static_cast<T>(exact);
}

template <class... Cases>
void readUnknownCase(std::variant<Cases...>& body, Reading& reading) {
  reading.metUnknownValue = true;
  if constexpr ((std::is_same_v<Cases, UnknownKind> || ...)) body = UnknownKind{};
}

template <class Wire, class T>
void write(Wire wire, const T& value) {
  if constexpr (List<T>) {
    for (unsigned i = 0; i < value.size(); ++i) {
      if constexpr (Scalar<typename T::value_type>) {
        wire.set(i, toWire(value[i]));
      } else {
        write(wire[i], value[i]);
      }
    }
  } else if constexpr (Optional<T> || Shared<T>) {
    if (value) write(wire, *value);
  } else {
    Fields<T>::writeAll(wire, value);
  }
}

template <class Wire, class T>
void write(Wire wire, const CopyOnWrite<T>& value) {
  write(wire, *value);
}

template <class T>
bool isPresent(const T& value) {
  if constexpr (Optional<T> || Shared<T>) {
    return static_cast<bool>(value);
  } else if constexpr (List<T> || std::is_same_v<T, std::string>) {
    return !value.empty();
  } else {
    return true;
  }
}

template <class T>
bool isPresent(const CopyOnWrite<T>& value) {
  return isPresent(*value);
}

template <class T>
std::string encodeMessage(const T& value) {
  std::array<capnp::word, 256> firstSegment{};
  capnp::MallocMessageBuilder message(kj::arrayPtr(firstSegment.data(), firstSegment.size()));
  write(message.initRoot<typename Fields<T>::Wire>(), value);
  std::string bytes(capnp::computeSerializedSizeInWords(message) * sizeof(capnp::word), '\0');
  kj::ArrayOutputStream stream(
      kj::arrayPtr(reinterpret_cast<kj::byte*>(bytes.data()), bytes.size()));
  capnp::writeMessage(stream, message);
  return bytes;
}

template <class T>
T decodeMessage(std::string_view bytes) try {
  if (bytes.empty() || bytes.size() % sizeof(capnp::word) != 0) {
    throw DecodeError("its length is not a whole number of words");
  }
  auto words = kj::heapArray<capnp::word>(bytes.size() / sizeof(capnp::word));
  std::memcpy(words.asBytes().begin(), bytes.data(), bytes.size());
  capnp::ReaderOptions options;
  // Each part is read once, so more than this means pointers that share their targets.
  options.traversalLimitInWords = 2 * words.size();
  capnp::FlatArrayMessageReader message(words, options);
  if (message.getEnd() != words.end()) throw DecodeError("bytes follow the message");
  T value;
  Reading reading;
  read(message.getRoot<typename Fields<T>::Wire>(), value, reading);
  if (!reading.metUnknownValue) return value;
  if constexpr (std::is_same_v<T, Frame>) {
    markNotUnderstood(value);
  } else {
    throw DecodeError("it holds a value or a kind of message that this version does not know");
  }
  return value;
} catch (const kj::Exception& error) {
  throw DecodeError(error.getDescription().cStr());
}

std::string rootToJson(std::string_view bytes, capnp::StructSchema schema, Commands commands);

}  // namespace ferry::codec

// Defines what codec.h and json.h declare, for one type.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define FERRY_MESSAGE(Type)                                                                  \
  template <>                                                                                \
  std::string ferry::encode(const Type& value) {                                             \
    return codec::encodeMessage(value);                                                      \
  }                                                                                          \
  template <>                                                                                \
  ferry::Type ferry::decode(std::string_view bytes) {                                        \
    return codec::decodeMessage<Type>(bytes);                                                \
  }                                                                                          \
  template <>                                                                                \
  std::string ferry::messageToJson<ferry::Type>(std::string_view bytes, Commands commands) { \
    return codec::rootToJson(bytes, capnp::Schema::from<wire::Type>(), commands);            \
  }
// NOLINTEND(bugprone-macro-parentheses)
