// The names and figures that requirements, GPU strings and limits are made of.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/syntax/resources/dialect.h"
#include "schema/stated_resources.h"

namespace ferry::syntax {

// No figure of a requirement is above this. As a size, it is nearly an EiB.
inline constexpr std::int64_t kMaxThousandths = 1'000'000'000'000'000;

inline constexpr std::uint32_t kMostSlotsPerTask = 65'535;

// The resource that stands for GPUs in `rusage`, RESRSV_LIMIT and ReservationUsage.
inline constexpr std::string_view kGpuResource = "ngpus_physical";

enum class ResourceKind : std::uint8_t {
  OfSite,      // Not one of LSF's own.
  Consumable,  // `mem`, `swp`, `tmp` and GPUs.
  Load,        // `r1m`, `ut` and the like.
  Fixed,       // `ncpus`, `maxmem` and the like.
  Text,        // `hname`, `type`, `model` and `status`.
};

// LSF's own resources are known in any letter case and by their aliases. Others stay as they are.
std::string mainName(std::string_view resource);
ResourceKind kindOf(std::string_view mainName);
// Checks that `name` is a valid resource name, and returns its mainName(). Throws Error.
std::string resourceNamed(std::string_view name);

// Both kinds of name appear on back ends' command lines, so they may hold no character that has a
// meaning there.
bool isResourceName(std::string_view name);
bool isPlainName(std::string_view name);  // A host, or a type or model of host or GPU.

// The bytes in `K`, `MB`, `g` and so on.
std::optional<double> parseUnit(std::string_view text);

// `2`, `0.5` or `4GB`.
std::optional<Figure> parseFigure(std::string_view text);

// The bytes in a bare number of a size resource.
double bareUnitOf(std::string_view resource, const Dialect& dialect);

// Rounded, but never to zero. Both throw Error past kMaxThousandths.
std::int64_t thousandthsOf(double number);
std::int64_t sizeThousandthsOf(double number, double unit);

// An amount of a resource, in thousandths. Both throw Error.
std::int64_t amountOf(std::string_view resource, const Figure& figure, const Dialect& dialect);
std::int64_t parseAmount(std::string_view resource, std::string_view text, const Dialect& dialect);

// `job`, `host` or `task`, in any letter case; otherwise Unset.
Per parseMethod(std::string_view text);

}  // namespace ferry::syntax
