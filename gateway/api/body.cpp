#include "gateway/api/body.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "gateway/syntax/suggestion.h"
#include "gateway/syntax/words.h"
#include "platform/hash.h"

namespace ferry::api {
namespace {

constexpr std::size_t kMostValues = 100'000;

[[noreturn]] void refuseField(std::string_view name, std::string_view problem) {
  throw Refusal(Status::BadRequest, fmt::format("{}: {}", syntax::excerpt(name), problem));
}

// Sees each step of the parser, so that a bad body is refused before it has taken much memory.
class ShapeCheck {
 public:
  explicit ShapeCheck(std::span<const std::string_view> known) : known_(known) {}

  bool operator()(int depth, Json::parse_event_t event, const Json& value) {
    using Event = Json::parse_event_t;
    const bool opens = event == Event::object_start || event == Event::array_start;
    if (depth == 0 && event != Event::object_start && event != Event::object_end)
      throw Refusal(Status::BadRequest, "The body must be a JSON object");
    if (opens && depth > 1) refuseField(field_, "The value is nested too deeply");
    if (event == Event::value && ++values_ > kMostValues)
      throw Refusal(Status::TooLarge, fmt::format("The body has over {} values", kMostValues));
    if (event == Event::key) checkKey(depth, value.get_ref<const std::string&>());
    return true;
  }

 private:
  void checkKey(int depth, const std::string& key) {
    if (depth == 1) field_ = key;
    if (!keys_.emplace(depth == 1 ? "" : field_, key).second)
      refuseField(key, "The field is given twice");
    if (depth > 1 || std::ranges::count(known_, key) > 0) return;
    const std::string meant = syntax::closestName(key, known_);
    refuseField(key, "No such field" + (meant.empty() ? "" : "; did you mean " + meant + '?'));
  }

  std::span<const std::string_view> known_;
  std::string field_;
  std::set<std::pair<std::string, std::string>> keys_;
  std::size_t values_ = 0;
};

Json parseObject(std::string_view text, std::span<const std::string_view> known) try {
  if (syntax::trim(text).empty()) return Json::object();
  // The library would take a NUL for the end of the text.
  if (text.find('\0') != std::string_view::npos)
    throw Refusal(Status::BadRequest, "The body is not JSON: it holds a NUL");
  return Json::parse(text, ShapeCheck(known));
} catch (const Json::exception& error) {
  // What the library quotes of the body may be long, or hold a secret.
  std::string_view words = error.what();
  syntax::takeUntil(words, ' ');
  throw Refusal(Status::BadRequest, fmt::format("The body is not JSON: {:.200}",
                                                words.substr(0, words.find("; last read"))));
}

std::string textOf(const Json& value, std::string_view name, std::string_view expected) {
  if (!value.is_string()) refuseField(name, fmt::format("Expected {}", expected));
  const auto& text = value.get_ref<const std::string&>();
  if (text.find('\0') != std::string::npos) refuseField(name, "A text may not hold a NUL");
  return text;
}

}  // namespace

Body::Body(std::string_view text, std::span<const std::string_view> known)
    : object_(parseObject(text, known)) {}

const Json* Body::find(std::string_view name) const {
  const auto found = object_.find(name);
  return found == object_.end() || found->is_null() ? nullptr : &*found;
}

bool Body::isNull(std::string_view name) const { return object_.contains(name) && !has(name); }

std::string Body::text(std::string_view name) const {
  return has(name) ? textOf(*find(name), name, "a text") : "";
}

std::optional<bool> Body::flag(std::string_view name) const {
  const Json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_boolean()) refuseField(name, "Expected true or false");
  return value->get<bool>();
}

std::uint64_t Body::positiveNumber(std::string_view name) const {
  const Json* value = find(name);
  if (value == nullptr) return 0;
  // Many languages write a large whole number as 2e9 or 2000000000.0.
  constexpr double kLargestExact = 0x1p53;
  const double real = value->is_number_float() ? value->get<double>() : 0;
  const bool isWhole = real >= 1 && real <= kLargestExact && real == std::floor(real);
  if (!isWhole && (!value->is_number_unsigned() || *value == 0))
    refuseField(name, "Expected a whole number from 1");
  return value->get<std::uint64_t>();
}

std::string Body::textOrNumber(std::string_view name) const {
  if (!has(name)) return "";
  const Json& value = *find(name);
  return value.is_number_integer() ? value.dump() : textOf(value, name, "a text or a whole number");
}

std::vector<std::string> Body::texts(std::string_view name) const {
  std::vector<std::string> texts;
  if (!has(name)) return texts;
  if (!find(name)->is_array()) refuseField(name, "Expected a list of texts");
  for (const Json& value : *find(name)) texts.push_back(textOf(value, name, "a list of texts"));
  return texts;
}

std::map<std::string, std::string> Body::textsByName(std::string_view name) const {
  std::map<std::string, std::string> texts;
  if (!has(name)) return texts;
  if (!find(name)->is_object()) refuseField(name, "Expected an object of texts");
  for (const auto& [key, value] : find(name)->items())
    texts[key] = textOf(value, name, "an object of texts");
  return texts;
}

std::uint64_t Body::fingerprint() const { return digestOf(object_.dump()) | 1U; }

}  // namespace ferry::api
