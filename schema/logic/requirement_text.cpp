#include "schema/logic/requirement_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ferry {
namespace {

// With at least `decimals` digits after the point, and no more zeros at the end than those.
std::string decimal(double number, std::size_t decimals = 0) {
  std::string text = fmt::format("{:.6f}", number);
  text.resize(std::max(text.find_last_not_of('0') + 1, text.find('.') + 1 + decimals));
  if (text.ends_with('.')) text.pop_back();
  return text;
}

double figure(std::int64_t thousandths, std::uint64_t unitBytes = bounds::kMiB) {
  return static_cast<double>(thousandths) / kThousand * bounds::kMiB /
         static_cast<double>(unitBytes);
}

std::uint64_t unitOf(std::string_view resource, TextStyle style) {
  if (!isSizeResource(resource) || (style.totalsInMiB && resource.starts_with("max")))
    return bounds::kMiB;
  return resource.ends_with("tmp") ? style.tmpUnitBytes : style.unitBytes;
}

std::string operandText(const SelectStep& step, std::uint64_t unitBytes) {
  constexpr std::string_view kPlain =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";
  if (step.operation == Operation::Number)
    return decimal(figure(step.thousandths, step.isSize ? unitBytes : bounds::kMiB));
  if (step.operation == Operation::Defined) return fmt::format("defined({})", step.text);
  const bool plain = step.text.find_first_not_of(kPlain) == std::string::npos &&
                     step.text.find_first_not_of("0123456789") == 0;
  return step.operation == Operation::Text && !plain ? "'" + step.text + "'" : step.text;
}

// The unit of the size resource that the first comparison in the steps names.
std::uint64_t unitOfFirst(std::span<const SelectStep> select, TextStyle style) {
  for (const SelectStep& step : select) {
    if (step.operation >= Operation::Less) break;
    if (step.operation == Operation::Name && isSizeResource(step.text))
      return unitOf(step.text, style);
  }
  return style.unitBytes;
}

std::string_view methodText(Per per) {
  constexpr auto kMethods = std::to_array<std::string_view>({"", "/job", "/host", "/task"});
  return kMethods.at(static_cast<std::size_t>(per));
}

std::string spanText(Span span) {
  const std::string tasks = std::to_string(span.tasks);
  switch (span.kind) {
    case SpanKind::OneHost:
      return "hosts=1";
    case SpanKind::Tile:
      return "ptile=" + (span.tasks == 0 ? "'!'" : tasks);
    case SpanKind::Block:
      return "block=" + tasks;
    case SpanKind::Stripe:
      return span.tasks == 0 ? "stripe" : "stripe=" + tasks;
    case SpanKind::Any:
      break;
  }
  return "";
}

void append(std::string& text, std::string_view separator, std::string_view more) {
  text.append(text.empty() ? "" : separator).append(more);
}

}  // namespace

bool isSizeResource(std::string_view name) {
  if (name.starts_with("max")) name.remove_prefix(3);
  return name == "mem" || name == "swp" || name == "tmp";
}

std::uint64_t sizeInBytes(std::int64_t thousandthsOfMiB) {
  constexpr double kMost = 0x1p62;
  return static_cast<std::uint64_t>(std::clamp(std::ceil(figure(thousandthsOfMiB, 1)), 0.0, kMost));
}

std::size_t arityOf(Operation operation) {
  if (operation <= Operation::Defined) return 0;
  return operation <= Operation::Not ? 1 : 2;
}

OperationSymbol symbolOf(Operation operation) {
  if (arityOf(operation) == 0) return {"", 8};
  constexpr auto kFromNegate = std::to_array<OperationSymbol>({{"-", 7},
                                                               {"!", 7},
                                                               {"*", 6},
                                                               {"/", 6},
                                                               {"+", 5},
                                                               {"-", 5},
                                                               {"<", 4},
                                                               {"<=", 4},
                                                               {">", 4},
                                                               {">=", 4},
                                                               {"==", 3},
                                                               {"!=", 3},
                                                               {"&&", 2},
                                                               {"||", 1}});
  return kFromNegate.at(static_cast<std::size_t>(operation) -
                        static_cast<std::size_t>(Operation::Negate));
}

bool isWellFormed(std::span<const SelectStep> select) {
  std::size_t depth = 0;
  for (const SelectStep& step : select) {
    if (depth < arityOf(step.operation)) return false;
    depth = depth - arityOf(step.operation) + 1;
  }
  return depth <= 1;
}

std::string selectText(std::span<const SelectStep> select, TextStyle style) {
  if (select.empty() || !isWellFormed(select)) return "";
  std::vector<std::pair<std::string, int>> parts;
  const auto pop = [&](int binding) {
    auto [text, bound] = std::move(parts.back());
    parts.pop_back();
    return bound < binding ? "(" + text + ")" : std::move(text);
  };
  std::uint64_t unitBytes = 0;
  for (std::size_t at = 0; at < select.size(); ++at) {
    const SelectStep& step = select[at];
    if (at == 0 || select[at - 1].operation >= Operation::Less)
      unitBytes = unitOfFirst(select.subspan(at), style);
    const OperationSymbol symbol = symbolOf(step.operation);
    if (arityOf(step.operation) == 0) {
      parts.emplace_back(operandText(step, unitBytes), symbol.binding);
      continue;
    }
    const std::string right = pop(symbol.binding + (step.operation >= Operation::And ? 0 : 1));
    std::string text =
        arityOf(step.operation) == 1
            ? std::string(symbol.text)
            : std::move(pop(symbol.binding).append(" ").append(symbol.text).append(" "));
    parts.emplace_back(std::move(text.append(right)), symbol.binding);
  }
  return parts.back().first;
}

std::string requirementText(const Requirement& requirement, TextStyle style) {
  std::string order;
  for (const OrderKey& key : requirement.order)
    append(order, ":", (key.reversed ? "-" : "") + key.resource);
  std::string usage;
  for (const Usage& one : requirement.usage) {
    append(usage, ":",
           fmt::format("{}={}{}", one.resource,
                       decimal(figure(one.thousandths, unitOf(one.resource, style)), 2),
                       style.methods ? methodText(one.per) : ""));
  }
  std::string same;
  for (const std::string& resource : requirement.same) append(same, ":", resource);
  std::string text;
  const auto section = [&](std::string_view name, std::string_view body) {
    if (!body.empty()) append(text, " ", fmt::format("{}[{}]", name, body));
  };
  section("select", selectText(requirement.select, style));
  section("order", order);
  section("rusage", usage);
  section("span", spanText(requirement.span));
  section("same", same);
  return text;
}

std::string gpuText(const GpuRequest& gpu) {
  if (gpu.count == 0) return "";
  std::string text =
      fmt::format("num={}{}:mode={}:mps={}:j_exclusive={}", gpu.count, methodText(gpu.per),
                  gpu.exclusiveProcess ? "exclusive_process" : "shared", gpu.mps ? "yes" : "no",
                  gpu.exclusiveJob ? "yes" : "no");
  if (!gpu.model.empty()) text += ":gmodel=" + gpu.model;
  if (gpu.memoryBytes > 0)
    text += fmt::format(":gmem={}M", (gpu.memoryBytes - 1) / bounds::kMiB + 1);
  return text;
}

std::string hostChoicesText(std::span<const HostChoice> hosts) {
  std::string text;
  for (const HostChoice& choice : hosts) {
    std::string word = choice.host;
    if (!choice.cluster.empty()) append(word, "@", choice.cluster);
    append(text, " ",
           fmt::format("{}{}{}", word.empty() ? "others" : word, choice.first ? "!" : "",
                       choice.preference > 0 ? fmt::format("+{}", choice.preference) : ""));
  }
  return text;
}

std::string sizeText(std::uint64_t bytes) {
  constexpr std::string_view kUnits = "KMGTPE";
  constexpr double kTenths = 10;
  auto size = static_cast<double>(bytes) / bounds::kKiB;
  std::size_t unit = 0;
  for (; size >= bounds::kKiB; ++unit) size /= bounds::kKiB;
  return fmt::format("{} {}B", decimal(std::round(size * kTenths) / kTenths), kUnits.at(unit));
}

}  // namespace ferry
