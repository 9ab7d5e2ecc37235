#include "gateway/api/parameters.h"

#include <fmt/format.h>

#include <algorithm>

#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "platform/hash.h"
#include "platform/host.h"

namespace ferry::api {

Parameters::Parameters(std::span<const Setting> query,
                       std::initializer_list<std::string_view> known)
    : query_(query) {
  for (const Setting& given : query) {
    if (std::ranges::count(known, given.name) == 0) {
      throw Refusal(
          Status::BadRequest,
          fmt::format("{}: No such parameter; this route takes {}{}", syntax::excerpt(given.name),
                      known.size() == 0 ? "none" : "", fmt::join(known, ", ")));
    }
    if (std::ranges::count(query, given.name, &Setting::name) > 1)
      throw Refusal(Status::BadRequest, given.name + ": The parameter is given twice");
  }
}

std::string Parameters::text(std::string_view name) const {
  const auto found = std::ranges::find(query_, name, &Setting::name);
  return found == query_.end() ? "" : found->value;
}

bool Parameters::flag(std::string_view name) const {
  const std::string value = syntax::lowerCase(text(name));
  if (value == "true" || value == "1") return true;
  if (value == "false" || value == "0" || value.empty()) return false;
  throw Refusal(Status::BadRequest, fmt::format("{}: Expected true or false", name));
}

std::optional<std::uint64_t> Parameters::number(std::string_view name, std::uint64_t least,
                                                std::uint64_t most) const {
  const std::string value = text(name);
  if (value.empty()) return std::nullopt;
  if (const auto parsed = syntax::parseNumber(value, most); parsed && *parsed >= least)
    return parsed;
  throw Refusal(Status::BadRequest,
                fmt::format("{}: Expected a whole number from {} to {}", name, least, most));
}

std::optional<JobRef> Parameters::job(std::string_view name) const {
  const std::string value = text(name);
  return value.empty() ? std::nullopt : std::optional(jobNamed(value));
}

JobRef jobNamed(std::string_view id) try {
  return syntax::parseJobRef(id);
} catch (const syntax::Error& error) {
  throw Refusal(Status::BadRequest, error.what());
}

Token requestTokenOf(const ApiCall& call, std::string_view purpose) {
  if (call.idempotencyKey.empty()) return randomToken();
  const ContentHash hash =
      hashOf(fmt::format("{}\n{}\n{}", call.user, purpose, call.idempotencyKey));
  Token token{};
  std::copy_n(hash.begin(), token.size(), token.begin());
  return token;
}

}  // namespace ferry::api
