// Reads a request's JSON body. Every call throws Refusal for what is not allowed.
#pragma once

#include <map>
#include <span>

#include "gateway/api/refusal.h"
#include "gateway/documents/json.h"

namespace ferry::api {

// An object whose members are plain values, or lists or objects of those. An empty body is an
// empty object. A member that is null counts as absent, and no text may hold a NUL.
class Body {
 public:
  // Refuses a field that is not `known`, or that comes twice.
  Body(std::string_view text, std::span<const std::string_view> known);

  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] bool isNull(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::optional<bool> flag(std::string_view name) const;
  [[nodiscard]] std::uint64_t positiveNumber(std::string_view name) const;
  [[nodiscard]] std::string textOrNumber(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> texts(std::string_view name) const;
  [[nodiscard]] std::map<std::string, std::string> textsByName(std::string_view name) const;

  // It is the same for bodies that differ only in spacing and order, and is never 0.
  [[nodiscard]] std::uint64_t fingerprint() const;

 private:
  [[nodiscard]] const Json* find(std::string_view name) const;

  Json object_;
};

}  // namespace ferry::api
