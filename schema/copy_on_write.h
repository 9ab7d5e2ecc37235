// A gateway keeps a million waiting jobs in memory, and most of their members are empty or equal to
// those of other jobs. Such a member takes one pointer.
#pragma once

// From version 10 on, fmt needs more than its core to use format_as().
#include <fmt/format.h>

#include <atomic>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

namespace ferry {

// It reads, compares and is encoded as a T does. Copies share one T until either is edited, and may
// be used by different threads. A default value takes no further memory.
template <class T>
class CopyOnWrite {
  static constexpr bool kIsText = std::same_as<T, std::string>;

 public:
  // NOLINTBEGIN(google-explicit-constructor): it stands in for a T.
  CopyOnWrite() = default;
  CopyOnWrite(T value) : node_(value == defaultValue() ? nullptr : new Node{std::move(value)}) {}
  CopyOnWrite(const char* text)
    requires kIsText
      : CopyOnWrite(T(text)) {}
  template <class List = T>
    requires(!kIsText)
  CopyOnWrite(std::initializer_list<typename List::value_type> elements)
      : CopyOnWrite(T(elements)) {}
  operator const T&() const { return **this; }
  operator std::string_view() const
    requires kIsText
  {
    return **this;
  }
  // NOLINTEND(google-explicit-constructor)

  CopyOnWrite(const CopyOnWrite& other) : node_(other.node_) {
    if (node_ != nullptr) node_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  CopyOnWrite(CopyOnWrite&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  CopyOnWrite& operator=(CopyOnWrite other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~CopyOnWrite() {
    if (node_ != nullptr) release(node_);
  }

  const T& operator*() const { return node_ == nullptr ? defaultValue() : node_->value; }
  const T* operator->() const { return &**this; }
  // The reference must not be used once this has been copied.
  T& edit() {
    if (node_ == nullptr || node_->owners.load(std::memory_order_acquire) > 1) {
      CopyOnWrite former;
      former.node_ = std::exchange(node_, new Node{**this});
    }
    return node_->value;
  }
  // Gives up its own T for the other's, if the two are equal.
  void shareIfEqual(const CopyOnWrite& other) {
    if (node_ != other.node_ && **this == *other) *this = other;
  }

  // For strings and vectors.
  [[nodiscard]] bool empty() const { return node_ == nullptr || node_->value.empty(); }
  [[nodiscard]] std::size_t size() const { return (**this).size(); }
  [[nodiscard]] auto begin() const
    requires std::ranges::range<T>
  {
    return (**this).begin();
  }
  [[nodiscard]] auto end() const
    requires std::ranges::range<T>
  {
    return (**this).end();
  }

  // NOLINTNEXTLINE(readability-identifier-naming): fmt looks for this name.
  friend std::string_view format_as(const CopyOnWrite& text)
    requires kIsText
  {
    return text;
  }
  friend bool operator==(const CopyOnWrite& a, const CopyOnWrite& b) {
    return a.node_ == b.node_ || *a == *b;
  }
  friend std::strong_ordering operator<=>(const CopyOnWrite& a, const CopyOnWrite& b)
    requires std::three_way_comparable<T>
  {
    return a.node_ == b.node_ ? std::strong_ordering::equal : *a <=> *b;
  }
  friend bool operator==(const CopyOnWrite& a, const std::same_as<T> auto& b) { return *a == b; }
  template <std::convertible_to<std::string_view> Text>
    requires(kIsText && !std::same_as<Text, CopyOnWrite> && !std::same_as<Text, T>)
  friend bool operator==(const CopyOnWrite& a, const Text& b) {
    return *a == std::string_view(b);
  }
  template <std::convertible_to<std::string_view> Text>
    requires(kIsText && !std::same_as<Text, CopyOnWrite>)
  friend std::strong_ordering operator<=>(const CopyOnWrite& a, const Text& b) {
    return std::string_view(*a) <=> std::string_view(b);
  }

 private:
  struct Node {
    T value;
    std::atomic<std::uint32_t> owners = 1;
  };

  static const T& defaultValue() {
    static const T kDefault{};
    return kDefault;
  }
  // Inlining this for each member would bloat every destructor of a job.
  [[gnu::noinline]] static void release(Node* node) {
    if (node->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) delete node;
  }

  Node* node_ = nullptr;
};

}  // namespace ferry
