#include "gateway/syntax/resources/resource_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "gateway/syntax/words.h"
#include "schema/logic/requirement_text.h"

namespace ferry::syntax {
namespace {

struct BuiltIn {
  std::string_view name;
  ResourceKind kind;
  std::string_view alias;
};

constexpr auto kBuiltIns = std::to_array<BuiltIn>({
    {"mem", ResourceKind::Consumable},
    {"swp", ResourceKind::Consumable, "swap"},
    {"tmp", ResourceKind::Consumable},
    {kGpuResource, ResourceKind::Consumable},
    {"ngpus_shared", ResourceKind::Consumable},
    {"ngpus_excl_p", ResourceKind::Consumable},
    {"r15s", ResourceKind::Load},
    {"r1m", ResourceKind::Load, "cpu"},
    {"r15m", ResourceKind::Load},
    {"ut", ResourceKind::Load},
    {"pg", ResourceKind::Load},
    {"io", ResourceKind::Load},
    {"ls", ResourceKind::Load, "login"},
    {"it", ResourceKind::Load, "idle"},
    {"maxmem", ResourceKind::Fixed},
    {"maxswp", ResourceKind::Fixed, "maxswap"},
    {"maxtmp", ResourceKind::Fixed},
    {"slots", ResourceKind::Fixed},
    {"maxslots", ResourceKind::Fixed},
    {"ncpus", ResourceKind::Fixed},
    {"nprocs", ResourceKind::Fixed},
    {"ncores", ResourceKind::Fixed},
    {"nthreads", ResourceKind::Fixed},
    {"ndisks", ResourceKind::Fixed},
    {"ngpus", ResourceKind::Fixed},
    {"cpuf", ResourceKind::Fixed},
    {"server", ResourceKind::Fixed},
    {"rexpri", ResourceKind::Fixed},
    {"hname", ResourceKind::Text},
    {"type", ResourceKind::Text},
    {"model", ResourceKind::Text},
    {"status", ResourceKind::Text},
});

constexpr std::size_t kMaxNameBytes = 255;

bool isDigit(char c) { return c >= '0' && c <= '9'; }

bool isWordCharacter(char c) {
  return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

}  // namespace

std::string mainName(std::string_view resource) {
  const std::string name = lowerCase(resource);
  for (const BuiltIn& builtIn : kBuiltIns) {
    // Sites have features called `CPU` or `Login`, so those aliases count only as LSF spells them.
    const bool anyCase = builtIn.kind != ResourceKind::Load;
    const bool aliased = !builtIn.alias.empty() && builtIn.alias == (anyCase ? name : resource);
    if (builtIn.name == name || aliased) return std::string(builtIn.name);
  }
  return std::string(resource);
}

ResourceKind kindOf(std::string_view mainName) {
  const auto* builtIn = std::ranges::find(kBuiltIns, mainName, &BuiltIn::name);
  return builtIn == kBuiltIns.end() ? ResourceKind::OfSite : builtIn->kind;
}

std::string resourceNamed(std::string_view name) {
  if (isResourceName(name)) return mainName(name);
  throw Error(
      fmt::format("The name of a resource is at most {} letters, digits and '_'", kMaxNameBytes));
}

bool isResourceName(std::string_view name) {
  return !name.empty() && name.size() <= kMaxNameBytes && !isDigit(name.front()) &&
         std::ranges::all_of(name, isWordCharacter);
}

bool isPlainName(std::string_view name) {
  return !name.empty() && name.size() <= kMaxNameBytes && isWordCharacter(name.front()) &&
         std::ranges::all_of(name,
                             [](char c) { return isWordCharacter(c) || c == '-' || c == '.'; });
}

std::optional<double> parseUnit(std::string_view text) {
  constexpr std::string_view kUnits = "KMGTPEZ";
  const std::string unit = upperCase(text);
  if (unit.find_first_of(kUnits) != 0 || (unit.size() > 1 && unit.substr(1) != "B")) {
    return std::nullopt;
  }
  return std::pow(static_cast<double>(bounds::kKiB), kUnits.find(unit.front()) + 1);
}

std::optional<Figure> parseFigure(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string_view suffix = trim(text.substr(digits.size()));
  const std::optional<double> number = parseDecimal(digits);
  const std::optional<double> unit = parseUnit(suffix);
  if (!number || (!unit && !suffix.empty())) return std::nullopt;
  return Figure{*number, unit};
}

double bareUnitOf(std::string_view resource, const Dialect& dialect) {
  return resource.ends_with("tmp") ? bounds::kMiB : dialect.sizeUnit;
}

std::int64_t thousandthsOf(double number) {
  const double thousandths = std::round(number * kThousand);
  if (thousandths > kMaxThousandths) {
    throw Error(fmt::format("A figure is past the bound of {} (for a size, in MB)",
                            kMaxThousandths / kThousand));
  }
  return std::max<std::int64_t>(static_cast<std::int64_t>(thousandths), number > 0 ? 1 : 0);
}

std::int64_t sizeThousandthsOf(double number, double unit) {
  return thousandthsOf(number * unit / bounds::kMiB);
}

std::int64_t amountOf(std::string_view resource, const Figure& figure, const Dialect& dialect) {
  if (isSizeResource(resource))
    return sizeThousandthsOf(figure.number, figure.unit.value_or(bareUnitOf(resource, dialect)));
  if (figure.unit) {
    throw Error(
        fmt::format("{} takes a number with no unit; for memory write mem, for swap swp, and for "
                    "disk space tmp",
                    resource));
  }
  return thousandthsOf(figure.number);
}

std::int64_t parseAmount(std::string_view resource, std::string_view text, const Dialect& dialect) {
  if (const std::optional<Figure> figure = parseFigure(text))
    return amountOf(resource, *figure, dialect);
  const bool isSize = isSizeResource(resource);
  throw Error(fmt::format("{} takes {}", resource,
                          isSize ? "a size, such as 512 or 4GB" : "a number with no unit"));
}

Per parseMethod(std::string_view text) {
  const std::string method = lowerCase(text);
  if (method == "job") return Per::Job;
  if (method == "host") return Per::Host;
  return method == "task" ? Per::Task : Per::Unset;
}

}  // namespace ferry::syntax
