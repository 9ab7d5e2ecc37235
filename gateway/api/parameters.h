// Reads a request's query. Every call throws Refusal for what is not allowed.
#pragma once

#include <initializer_list>
#include <span>

#include "gateway/api/refusal.h"

namespace ferry::api {

// A parameter with an empty value counts as absent, as a form sends it.
class Parameters {
 public:
  // Refuses a name that is not `known`, or that comes twice.
  Parameters(std::span<const Setting> query, std::initializer_list<std::string_view> known);

  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] std::optional<std::uint64_t> number(std::string_view name, std::uint64_t least,
                                                    std::uint64_t most) const;
  [[nodiscard]] std::optional<JobRef> job(std::string_view name) const;

 private:
  std::span<const Setting> query_;
};

JobRef jobNamed(std::string_view id);

// The request token that stands for the call's idempotency key, or a random one if it has none.
// `purpose` keeps one key apart in requests of different kinds.
Token requestTokenOf(const ApiCall& call, std::string_view purpose);

}  // namespace ferry::api
