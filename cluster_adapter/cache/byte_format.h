// Writes and reads the cache's own formats. They are not Cap'n Proto, whose pointers would change
// all of a listing's blocks when one entry is added.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "schema/wire/codec.h"

namespace ferry {

static_assert(std::endian::native == std::endian::little);

class ByteWriter {
 public:
  template <class Value>
    requires std::has_unique_object_representations_v<Value>
  void put(const Value& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void putCount(std::size_t count) { put(static_cast<std::uint32_t>(count)); }
  void putText(std::string_view text) {
    putCount(text.size());
    bytes += text;
  }

  std::string bytes;
};

// Throws DecodeError at the end of the bytes.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view takeBytes(std::size_t count) {
    if (count > rest_.size()) throw DecodeError("the data is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  template <class Value>
  Value take() {
    Value value{};
    takeBytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  std::uint32_t takeCount() { return take<std::uint32_t>(); }
  std::string_view takeText() { return takeBytes(takeCount()); }

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace ferry
