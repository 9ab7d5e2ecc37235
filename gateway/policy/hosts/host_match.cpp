#include "gateway/policy/hosts/host_match.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "gateway/policy/hosts/counted_resources.h"
#include "schema/logic/abilities.h"
#include "schema/logic/requirement_text.h"

namespace ferry {
namespace {

struct Operand {
  ResourceValue value;
  // It is a site's own resource that the host's features lack. That is false as a boolean, but
  // unknown as a number.
  bool absent = false;
  // A site may have a feature and an amount of one name. As a number, the name means the amount.
  std::optional<double> amount;

  [[nodiscard]] std::optional<bool> truth() const {
    if (const auto* text = std::get_if<std::string_view>(&value)) return !text->empty();
    if (const auto* number = std::get_if<double>(&value)) return *number != 0;
    return std::nullopt;
  }
  [[nodiscard]] const double* number() const {
    if (amount) return &*amount;
    return absent ? nullptr : std::get_if<double>(&value);
  }
};

Operand fromTruth(bool truth) { return {truth ? 1.0 : 0.0}; }

bool sameLetters(std::string_view a, std::string_view b) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(a, b, {}, lower, lower);
}

Operand operandOf(const SelectStep& step, const HostView& host) {
  if (step.operation == Operation::Number)
    return {static_cast<double>(step.thousandths) / kThousand};
  if (step.operation == Operation::Text) return {std::string_view(step.text)};
  const ResourceValue value = valueOf(step.text, host);
  const bool builtIn = isBuiltInResource(step.text);
  const bool absent = !builtIn && value == ResourceValue(0.0);
  if (const CountedResource* counted = findCounted(host.kind, step.text)) {
    if (step.operation == Operation::Defined) return fromTruth(!absent || counted->total > 0);
    return {value, absent, static_cast<double>(counted->total) / kThousand};
  }
  if (step.operation != Operation::Defined) return {value, absent};
  return absent && host.partlyKnown ? Operand{} : fromTruth(!absent);
}

Operand calculate(Operation operation, double a, double b) {
  switch (operation) {
    case Operation::Multiply:
      return {a * b};
    case Operation::Divide:
      return {b == 0 ? 0 : a / b};
    case Operation::Add:
      return {a + b};
    case Operation::Subtract:
      return {a - b};
    case Operation::Less:
      return fromTruth(a < b);
    case Operation::LessOrEqual:
      return fromTruth(a <= b);
    case Operation::Greater:
      return fromTruth(a > b);
    case Operation::GreaterOrEqual:
      return fromTruth(a >= b);
    default:
      return fromTruth((a == b) == (operation == Operation::Equal));
  }
}

Operand combine(Operation operation, const Operand& a, const Operand& b) {
  if (operation == Operation::And || operation == Operation::Or) {
    const bool decisive = operation == Operation::Or;
    if (a.truth() == decisive || b.truth() == decisive) return fromTruth(decisive);
    return a.truth() && b.truth() ? fromTruth(!decisive) : Operand{};
  }
  const auto* left = std::get_if<std::string_view>(&a.value);
  const auto* right = std::get_if<std::string_view>(&b.value);
  if (left != nullptr && right != nullptr && operation >= Operation::Equal)
    return fromTruth(sameLetters(*left, *right) == (operation == Operation::Equal));
  if (a.number() == nullptr || b.number() == nullptr) return {};
  return calculate(operation, *a.number(), *b.number());
}

Operand invert(Operation operation, const Operand& operand) {
  if (operation == Operation::Not)
    return operand.truth() ? fromTruth(!*operand.truth()) : Operand{};
  return operand.number() == nullptr ? Operand{} : Operand{-*operand.number()};
}

}  // namespace

ResourceValue valueOf(std::string_view resource, const HostView& host) {
  const HostClass& kind = host.kind;
  const bool now = host.condition == HostCondition::Now;
  const auto size = [&](std::uint64_t bytes, std::uint64_t configured) {
    if (configured == 0 && host.partlyKnown) return ResourceValue();
    return ResourceValue(static_cast<double>(bytes) / bounds::kMiB);
  };
  const auto text = [](std::string_view name) {
    return name.empty() ? ResourceValue() : ResourceValue(name);
  };
  if (resource == "mem")
    return size(now ? kind.freeMemoryBytes : kind.memoryBytes, kind.memoryBytes);
  if (resource == "maxmem") return size(kind.memoryBytes, kind.memoryBytes);
  if (resource == "tmp" || resource == "maxtmp") return size(kind.tmpBytes, kind.tmpBytes);
  if (resource == "swp" || resource == "maxswp") return size(kind.swapBytes, kind.swapBytes);
  if (resource == "slots") return static_cast<double>(now ? kind.freeSlots : kind.slots);
  if (resource == "maxslots" || resource == "ncpus") return static_cast<double>(kind.slots);
  if (resource == "ngpus") return size(kind.gpus * bounds::kMiB, kind.gpus);
  if (resource == "hname") return text(host.name);
  if (resource == "type") return text(kind.type);
  if (resource == "model") return text(kind.model);
  if (isBuiltInResource(resource)) return {};
  return std::ranges::find(kind.features, resource) == kind.features.end() ? 0.0 : 1.0;
}

bool passesSelect(std::span<const SelectStep> select, const HostView& host) {
  if (select.empty()) return true;
  std::vector<Operand> stack;
  for (const SelectStep& step : select) {
    const std::size_t arity = arityOf(step.operation);
    if (arity == 0) {
      stack.push_back(operandOf(step, host));
    } else if (arity == 1) {
      stack.back() = invert(step.operation, stack.back());
    } else {
      const Operand right = stack.back();
      stack.pop_back();
      stack.back() = combine(step.operation, stack.back(), right);
    }
  }
  return stack.back().truth().value_or(true);
}

bool dependsOnLoad(std::span<const SelectStep> select) {
  return std::ranges::any_of(
      select, [](const SelectStep& step) { return step.text == "mem" || step.text == "slots"; });
}

double rankOf(const OrderKey& key, const HostView& host) {
  const ResourceValue value = valueOf(key.resource, host);
  const double* figure = std::get_if<double>(&value);
  const double merit =
      figure != nullptr ? *figure
                        : static_cast<double>(host.kind.freeSlots) / std::max(host.kind.slots, 1U);
  return key.reversed ? merit : -merit;
}

}  // namespace ferry
