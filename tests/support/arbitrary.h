// Makes and prints values of any plain struct. It asks the compiler for the members, so it also
// covers one that was added to a struct and forgotten in the codec.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "schema/copy_on_write.h"
#include "schema/types.h"

namespace ferry::test {

// Where values come from: RapidCheck, or a fuzzer's bytes. Zero is always the plainest choice.
class Choices {
 public:
  virtual ~Choices() = default;

  virtual std::size_t below(std::size_t count) = 0;
  virtual std::uint64_t number() = 0;
  virtual std::string text() = 0;

  bool oneIn(std::size_t count) { return below(count) == count - 1; }

  template <class List>
  typename List::value_type among(const List& list) {
    return *std::next(list.begin(), static_cast<std::ptrdiff_t>(below(list.size())));
  }
};

namespace reflection {

template <class T, template <class...> class Template>
inline constexpr bool kIs = false;
template <class... Arguments, template <class...> class Template>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

struct Anything {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class T, class... Given>
constexpr std::size_t memberCount() {
  if constexpr (requires { T{Given{}..., Anything{}}; }) {
    return memberCount<T, Given..., Anything>();
  } else {
    return sizeof...(Given);
  }
}

// The compiler prints a value that has no name as a cast.
template <auto Value>
constexpr bool isNamed() {
  return std::string_view(__PRETTY_FUNCTION__).find("= (") == std::string_view::npos;
}

template <class Enum, std::size_t From = 0>
constexpr std::size_t enumeratorCount() {
  if constexpr (isNamed<static_cast<Enum>(From)>()) {
    return enumeratorCount<Enum, From + 1>();
  } else {
    return From;
  }
}

template <class Visit, class... Members>
void visitEach(const Visit& visit, Members&... members) {
  (visit(members), ...);
}

#define FERRY_MEMBERS(count, ...)    \
  if constexpr (kCount == (count)) { \
    auto& [__VA_ARGS__] = value;     \
    visitEach(visit, __VA_ARGS__);   \
  }

template <class T, class Visit>
void forEachMember([[maybe_unused]] T& value, [[maybe_unused]] const Visit& visit) {
  constexpr std::size_t kCount = memberCount<std::remove_const_t<T>>();
  static_assert(kCount <= 38, "add a line below");
  FERRY_MEMBERS(1, a)
  FERRY_MEMBERS(2, a, b)
  FERRY_MEMBERS(3, a, b, c)
  FERRY_MEMBERS(4, a, b, c, d)
  FERRY_MEMBERS(5, a, b, c, d, e)
  FERRY_MEMBERS(6, a, b, c, d, e, f)
  FERRY_MEMBERS(7, a, b, c, d, e, f, g)
  FERRY_MEMBERS(8, a, b, c, d, e, f, g, h)
  FERRY_MEMBERS(9, a, b, c, d, e, f, g, h, i)
  FERRY_MEMBERS(10, a, b, c, d, e, f, g, h, i, j)
  FERRY_MEMBERS(11, a, b, c, d, e, f, g, h, i, j, k)
  FERRY_MEMBERS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  FERRY_MEMBERS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  FERRY_MEMBERS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  FERRY_MEMBERS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  FERRY_MEMBERS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  FERRY_MEMBERS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  FERRY_MEMBERS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  FERRY_MEMBERS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  FERRY_MEMBERS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  FERRY_MEMBERS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  FERRY_MEMBERS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  FERRY_MEMBERS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  FERRY_MEMBERS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
  FERRY_MEMBERS(25, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y)
  FERRY_MEMBERS(26, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z)
  FERRY_MEMBERS(27, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                a1)
  FERRY_MEMBERS(28, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                a1, a2)
  FERRY_MEMBERS(29, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                a1, a2, a3)
  FERRY_MEMBERS(30, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                a1, a2, a3, a4)
  FERRY_MEMBERS(31, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                a1, a2, a3, a4, a5)
  FERRY_MEMBERS(32, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                a1, a2, a3, a4, a5, a6)
  FERRY_MEMBERS(33, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                a1, a2, a3, a4, a5, a6, a7)
  FERRY_MEMBERS(34, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                a1, a2, a3, a4, a5, a6, a7, a8)
  FERRY_MEMBERS(35, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                a1, a2, a3, a4, a5, a6, a7, a8, a9)
  FERRY_MEMBERS(36, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                a1, a2, a3, a4, a5, a6, a7, a8, a9, a10)
  FERRY_MEMBERS(37, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11)
  FERRY_MEMBERS(38, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12)
}

#undef FERRY_MEMBERS

}  // namespace reflection

// Any value that a message can hold.
template <class T>
T arbitrary(Choices& choices);

template <class... Cases>
void chooseCase(Choices& choices, std::variant<Cases...>& value) {
  std::size_t skipped = choices.below(sizeof...(Cases));
  ((skipped-- == 0 ? void(value.template emplace<Cases>(arbitrary<Cases>(choices))) : void()), ...);
}

template <class T>
T arbitrary(Choices& choices) {
  using reflection::kIs;
  constexpr std::uint64_t kLatestTime = 8'000'000'000'000;
  T value{};
  if constexpr (std::is_same_v<T, bool>) {
    value = choices.oneIn(2);
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = static_cast<T>(choices.number());
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(choices.below(reflection::enumeratorCount<T>()));
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = choices.text();
  } else if constexpr (kIs<T, std::chrono::duration>) {
    value = T(std::min(choices.number(), kLatestTime));
  } else if constexpr (std::is_same_v<T, WallTime>) {
    value = T(arbitrary<Millis>(choices));
  } else if constexpr (std::is_same_v<T, Token> || std::is_same_v<T, ContentHash>) {
    value.front() = arbitrary<std::uint8_t>(choices);
    value.back() = value.front();
  } else if constexpr (kIs<T, std::vector>) {
    value.resize(choices.below(3));
    for (auto& element : value) element = arbitrary<typename T::value_type>(choices);
  } else if constexpr (kIs<T, std::optional>) {
    if (choices.oneIn(2)) value = arbitrary<typename T::value_type>(choices);
  } else if constexpr (kIs<T, std::shared_ptr>) {
    using Element = std::remove_const_t<typename T::element_type>;
    value = std::make_shared<Element>(arbitrary<Element>(choices));
  } else if constexpr (kIs<T, CopyOnWrite>) {
    value = arbitrary<std::remove_cvref_t<decltype(*value)>>(choices);
  } else if constexpr (kIs<T, std::variant>) {
    chooseCase(choices, value);
  } else {
    reflection::forEachMember(
        value, [&]<class Member>(Member& member) { member = arbitrary<Member>(choices); });
  }
  return value;
}

// A line for each number and text in the value, so that equal values give equal results.
template <class T>
std::string spelledOut(const T& value) {
  using reflection::kIs;
  std::string lines;
  const auto add = [&](const auto& part) { lines += spelledOut(part); };
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return std::to_string(static_cast<std::int64_t>(value)) + "\n";
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::to_string(value) + "\n";
  } else if constexpr (std::is_same_v<T, std::string>) {
    return "'" + value + "'\n";
  } else if constexpr (kIs<T, std::chrono::duration>) {
    add(value.count());
  } else if constexpr (std::is_same_v<T, WallTime>) {
    add(value.time_since_epoch());
  } else if constexpr (kIs<T, CopyOnWrite>) {
    add(*value);
  } else if constexpr (requires { value.begin(); }) {
    add(value.size());
    for (const auto& element : value) add(element);
  } else if constexpr (kIs<T, std::optional> || kIs<T, std::shared_ptr>) {
    add(static_cast<bool>(value));
    if (value) add(*value);
  } else if constexpr (kIs<T, std::variant>) {
    add(value.index());
    std::visit(add, value);
  } else if constexpr (kIs<T, std::pair> || kIs<T, std::tuple>) {
    std::apply([&](const auto&... parts) { reflection::visitEach(add, parts...); }, value);
  } else {
    reflection::forEachMember(value, add);
  }
  return lines;
}

// Overwrites, drops or repeats a few bytes or words, or none.
inline std::string damaged(Choices& choices, std::string bytes) {
  constexpr std::size_t kWord = 8;
  for (std::size_t edits = choices.below(4); edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = choices.below(bytes.size());
    const std::size_t word = at - at % kWord;
    if (!choices.oneIn(4)) {
      bytes[at] = static_cast<char>(choices.below(256));
    } else if (choices.oneIn(2)) {
      bytes.erase(word, choices.below(3 * kWord));
    } else {
      bytes.replace(word, kWord, bytes.substr(choices.below(bytes.size()) / kWord * kWord, kWord));
    }
  }
  return bytes;
}

}  // namespace ferry::test
