// The machinery that lets one list of fields serve both directions of the codec.
// Cap'n Proto's headers are included from this folder only.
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

#include "schema/types.h"
#include "schema/wire/codec.h"

namespace ferry::codec {

// Specialised by FERRY_STRUCT. `Wire` is the generated type, and `map` copies between the two.
template <class T>
struct Fields;

// A list costs more memory decoded than encoded, so its length is bounded apart from its bytes.
template <class Element>
inline constexpr std::size_t kMaxListLength = 1U << 18U;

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

// Keeps sums and differences of decoded times far from overflow, in any unit down to microseconds.
inline std::int64_t checkedTime(std::int64_t count) {
  constexpr std::int64_t kMax = 8'000'000'000'000;
  if (count < 0 || count > kMax) throw DecodeError("a time is out of range");
  return count;
}

template <class Wire, class T>
void read(Wire wire, T& value) {
  if constexpr (Number<T>) {
    value = wire;
  } else if constexpr (Enumeration<T>) {
    static const unsigned known = capnp::Schema::from<Wire>().getEnumerants().size();
    if (static_cast<unsigned>(wire) >= known)
      throw DecodeError("an enumeration has an unknown value");
    value = static_cast<T>(wire);
  } else if constexpr (StrongNumber<T>) {
    value.value = wire;
  } else if constexpr (Duration<T>) {
    value = T(checkedTime(wire));
  } else if constexpr (Instant<T>) {
    value = T(Millis(checkedTime(wire)));
  } else if constexpr (FixedBytes<T>) {
    if (wire.size() != value.size()) throw DecodeError("a token or hash has the wrong length");
    std::copy(wire.begin(), wire.end(), value.begin());
  } else if constexpr (Bytes<T>) {
    value.assign(wire.asChars().begin(), wire.size());
  } else if constexpr (List<T>) {
    if (wire.size() > kMaxListLength<typename T::value_type>)
      throw DecodeError("a list is too long");
    value.resize(wire.size());
    for (unsigned i = 0; i < wire.size(); ++i) read(wire[i], value[i]);
  } else if constexpr (Optional<T>) {
    read(wire, value.emplace());
  } else if constexpr (Shared<T>) {
    auto owned = std::make_shared<std::remove_const_t<typename T::element_type>>();
    read(wire, *owned);
    value = std::move(owned);
  } else {
    Fields<T>::map(wire, value);
  }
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
    Fields<T>::map(wire, value);
  }
}

template <class T>
bool present(const T& value) {
  if constexpr (Optional<T> || Shared<T>) {
    return static_cast<bool>(value);
  } else if constexpr (List<T> || std::is_same_v<T, std::string>) {
    return !value.empty();
  } else {
    return true;
  }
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
  read(message.getRoot<typename Fields<T>::Wire>(), value);
  return value;
} catch (const kj::Exception& error) {
  throw DecodeError(error.getDescription().cStr());
}

}  // namespace ferry::codec

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names, pasted into other names.

// Opens the list of a struct's fields; FERRY_END closes it. `value` is const when writing.
#define FERRY_STRUCT(Type)             \
  template <>                          \
  struct Fields<Type> {                \
    using Wire = wire::Type;           \
    template <class Side, class Value> \
    static void map([[maybe_unused]] Side side, [[maybe_unused]] Value& value) {
#define FERRY_END \
  }               \
  }               \
  ;

// A field that is always there. One that the message lacks reads as its default.
#define FERRY_FIELD(member, Name)                                                       \
  if constexpr (!std::is_const_v<Value>) {                                              \
    read(side.get##Name(), value.member);                                               \
  } else if (present(value.member)) {                                                   \
    if constexpr (Scalar<decltype(value.member)>) {                                     \
      side.set##Name(toWire(value.member));                                             \
    } else if constexpr (List<decltype(value.member)>) {                                \
      write(side.init##Name(static_cast<unsigned>(value.member.size())), value.member); \
    } else {                                                                            \
      write(side.init##Name(), value.member);                                           \
    }                                                                                   \
  }

// An enumeration with values that the last release cannot decode. Such a value goes in a second
// field, which that release passes over, and the first holds a stand-in.
#define FERRY_GROWN_ENUM(member, Name)                                                       \
  if constexpr (!std::is_const_v<Value>) {                                                   \
    const auto exact = side.getExact##Name();                                                \
    read(static_cast<unsigned>(exact) == 0 ? side.get##Name() : exact, value.member);        \
  } else {                                                                                   \
    side.set##Name(toWire(standInFor(value.member)));                                        \
    if (standInFor(value.member) != value.member) side.setExact##Name(toWire(value.member)); \
  }

// A struct that may be absent.
#define FERRY_MAYBE(member, Name)                               \
  if constexpr (!std::is_const_v<Value>) {                      \
    if (side.has##Name()) read(side.get##Name(), value.member); \
  } else if (present(value.member)) {                           \
    write(side.init##Name(), value.member);                     \
  }

// One case of the variant `body`. The cases come last, and FERRY_NO_OTHER_CASE follows them.
#define FERRY_CASE(Type)                                                                     \
  if constexpr (!std::is_const_v<Value>) {                                                   \
    if (side.is##Type()) return read(side.get##Type(), value.body.template emplace<Type>()); \
  } else if (const auto* chosen = std::get_if<Type>(&value.body)) {                          \
    return write(side.init##Type(), *chosen);                                                \
  }
#define FERRY_NO_OTHER_CASE throw DecodeError("the message is of an unknown kind");

// Makes encode() and decode() available for a type.
#define FERRY_MESSAGE(Type)                   \
  template <>                                 \
  std::string encode(const Type& value) {     \
    return codec::encodeMessage(value);       \
  }                                           \
  template <>                                 \
  Type decode<Type>(std::string_view bytes) { \
    return codec::decodeMessage<Type>(bytes); \
  }

// NOLINTEND(bugprone-macro-parentheses)
