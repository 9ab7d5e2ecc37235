#include "cluster_adapter/slurm/gres.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "cluster_adapter/slurm/fields.h"

namespace ferry::slurm {
namespace {

// In thousandths, the sum of two of these still fits.
constexpr std::uint64_t kMostGres = std::uint64_t{1} << 52U;

// `2`, or `100G`, in which each letter is 1,024 of the one before.
std::uint64_t gresCountOf(std::string_view word) {
  constexpr std::string_view kLetters = "KMGTP";
  const std::size_t letter = kLetters.find(word.back());
  const int bits = letter == std::string_view::npos ? 0 : 10 * (static_cast<int>(letter) + 1);
  const double count = std::ldexp(static_cast<double>(leadingNumber<std::uint64_t>(word)), bits);
  return static_cast<std::uint64_t>(std::min(count, static_cast<double>(kMostGres)));
}

std::map<std::string, std::uint64_t> gresByName(std::string_view text) {
  std::map<std::string, std::uint64_t> counts;
  const auto add = [&](const std::string& name, std::uint64_t count) {
    counts[name] = std::min(counts[name] + count, kMostGres);
  };
  for (const Gres& gres : gresIn(text)) {
    if (gres.name == "gpu") continue;
    add(gres.name, gres.count);
    if (!gres.type.empty()) add(gres.name + ':' + gres.type, gres.count);
  }
  return counts;
}

CountedResource countedOf(std::string name, std::uint64_t total, std::uint64_t used) {
  return {std::move(name), static_cast<std::int64_t>(total) * kThousand,
          static_cast<std::int64_t>(total - std::min(total, used)) * kThousand};
}

}  // namespace

std::vector<Gres> gresIn(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    plain += takeField(text, "(");
    takeField(text, ")");
  }
  std::vector<Gres> all;
  for (const std::string_view entry : partsOf(plain, ",")) {
    std::vector<std::string_view> parts = partsOf(entry, ":");
    std::erase(parts, "no_consume");
    if (parts.empty()) continue;
    all.push_back({std::string(parts.front()), std::string(parts.size() > 2 ? parts[1] : ""),
                   parts.size() == 1 ? 1 : gresCountOf(parts.back())});
  }
  return all;
}

std::vector<CountedResource> countedGres(std::string_view configured, std::string_view used) {
  std::map<std::string, std::uint64_t> taken = gresByName(used);
  std::vector<CountedResource> all;
  for (const auto& [name, count] : gresByName(configured))
    all.push_back(countedOf(name, count, taken[name]));
  return all;
}

std::vector<CountedResource> licencesIn(std::string_view text) {
  std::vector<CountedResource> all;
  for (const std::string_view line : linesOf(text)) {
    std::map<std::string_view, std::string_view> fields;
    for (std::string_view word : partsOf(line, " ")) {
      const std::string_view key = takeField(word, "=");
      fields[key] = word;
    }
    if (fields["LicenseName"].empty()) continue;
    const std::uint32_t total = leadingNumber(fields["Total"]);
    all.push_back(countedOf(std::string(fields["LicenseName"]), total,
                            total - std::min(total, leadingNumber(fields["Free"]))));
  }
  return all;
}

}  // namespace ferry::slurm
