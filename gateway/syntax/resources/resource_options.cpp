#include "gateway/syntax/resources/resource_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/words.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/process_limits.h"

namespace ferry::syntax {
namespace {

// LSF's other GPU keys. Those that are switches ask for nothing when they are off.
constexpr auto kOtherGpuKeys = std::to_array<std::string_view>(
    {"aff", "block", "glink", "gpack", "gtile", "gvendor", "mig", "nvlink"});

bool parseSwitch(const std::string& key, std::string_view value) {
  const std::string word = lowerCase(value);
  if (word == "yes" || word == "y") return true;
  if (word == "no" || word == "n") return false;
  if (key == "mps" && (word.starts_with("yes,") || word.starts_with("per_"))) {
    throw Unsupported("mps=" + excerpt(value));
  }
  throw Error(key + " takes yes or no");
}

bool parseExclusiveMode(std::string_view value) {
  const std::string mode = lowerCase(value);
  if (mode != "shared" && mode != "exclusive_process") {
    throw Error("mode takes shared or exclusive_process");
  }
  return mode != "shared";
}

// A job that leaves these keys out has the same values in LSF.
bool restatesGpuDefault(std::string_view key, std::string_view value) {
  return (key == "aff" && value == "yes") || (key == "gvendor" && value == "nvidia");
}

void setGpuKey(const std::string& key, std::string_view value, const Dialect& dialect,
               StatedGpu& gpu) {
  if (key == "num") {
    const bool hasMethod = value.find('/') != kNowhere;
    const std::string_view count = trim(takeUntil(value, '/'));
    setGpuCount(count, hasMethod ? std::optional(trim(value)) : std::nullopt, gpu);
  } else if (key == "mode") {
    gpu.exclusiveProcess = parseExclusiveMode(value);
  } else if (key == "j_exclusive") {
    gpu.exclusiveJob = parseSwitch(key, value);
  } else if (key == "mps") {
    gpu.mps = parseSwitch(key, value);
  } else if (key == "gmodel") {
    if (!isPlainName(value)) throw Error("gmodel takes letters, digits, '_', '-' and '.'");
    gpu.model = value;
  } else if (key == "gmem") {
    gpu.memory = parseFigure(value);
    if (!gpu.memory) throw Error("gmem takes a size, such as 16G");
    amountOf("mem", *gpu.memory, dialect);  // Refuses a size past the bound.
  } else if (std::ranges::find(kOtherGpuKeys, key) == kOtherGpuKeys.end()) {
    throw Error("The keys are num, mode, j_exclusive, mps, gmodel and gmem");
  } else if (lowerCase(value) != "no" && !restatesGpuDefault(key, lowerCase(value))) {
    throw Unsupported(key);
  }
}

HostChoice parseHostChoice(std::string_view word) {
  std::string rest(word);
  const std::size_t marks = std::erase(rest, '!');
  std::string_view level = rest;
  std::string_view cluster = takeUntil(level, '+');
  const bool preferred = cluster.size() < rest.size();
  const bool hasCluster = cluster.find('@') != kNowhere;
  const std::string_view host = takeUntil(cluster, '@');
  const std::optional<std::uint64_t> preference =
      level.empty() ? 1 : parseNumber(level, std::numeric_limits<std::int32_t>::max());
  const bool marked = word.ends_with('!') || word.find("!+") != kNowhere;
  if (!isPlainName(host) || (hasCluster && !isValidClusterName(cluster)) || !preference ||
      marks > (marked ? 1 : 0)) {
    throw Error(fmt::format("{}: Bad host name, host group name or cluster name", excerpt(word)));
  }
  return {.host = host == "others" || host == "all" ? "" : std::string(host),
          .cluster = std::string(cluster),
          .preference = preferred ? static_cast<std::uint32_t>(*preference) : 0,
          .first = marked};
}

// An operator that stands between blanks is preferred, so that a path may hold `<` and `>` too.
std::string_view findCopyOperator(std::string_view text) {
  const auto isBlank = [&](std::size_t at) {
    return at >= text.size() || kBlanks.find(text[at]) != kNowhere;
  };
  std::vector<std::string_view> all;
  std::vector<std::string_view> apart;
  for (std::size_t at = text.find_first_of("<>"); at != kNowhere;) {
    const std::size_t end = std::min(text.find_first_not_of("<>", at), text.size());
    all.push_back(text.substr(at, end - at));
    if (at > 0 && isBlank(at - 1) && isBlank(end)) apart.push_back(all.back());
    at = text.find_first_of("<>", end);
  }
  if (apart.size() == 1) return apart.front();
  return all.size() == 1 ? all.front() : text.substr(0, 0);
}

UsageRange parseUsageRange(std::string_view text, const Dialect& dialect) {
  UsageRange range{.resource = mainName(trim(takeUntil(text, '=')))};
  if (!isResourceName(range.resource)) throw Error("Expected [resource=min,max] or [resource=max]");
  if (text.find(',') != kNowhere) {
    range.min = parseAmount(range.resource, trim(takeUntil(text, ',')), dialect);
  }
  range.max = parseAmount(range.resource, trim(text), dialect);
  if (range.min > range.max) throw Error(range.resource + " has a minimum above its maximum");
  return range;
}

}  // namespace

StatedGpu parseGpu(std::string_view text, const Dialect& dialect) {
  checkBound("The GPU requirement", text.size(), bounds::kTextBytes);
  StatedGpu gpu{.asked = true};
  if (trim(text) == "-") return gpu;
  while (!text.empty()) {
    const std::string_view entry = trim(takeUntil(text, ':'));
    if (entry.empty()) continue;
    std::string_view value = entry;
    const std::string key = lowerCase(trim(takeUntil(value, '=')));
    try {
      setGpuKey(key, trim(value), dialect, gpu);
    } catch (const Error& error) {
      throw Error(fmt::format("Error near \"{}\": {}. Bad GPU requirement syntax", excerpt(entry),
                              error.what()));
    }
  }
  return gpu;
}

void setGpuCount(std::string_view count, std::optional<std::string_view> method, StatedGpu& gpu) {
  const std::optional<double> number = parseDecimal(count);
  if (!number || *number > kMaxGpus || *number != std::floor(*number)) {
    throw Error(fmt::format("GPUs are counted in whole numbers, up to {}", kMaxGpus));
  }
  gpu.count = static_cast<std::uint32_t>(*number);
  gpu.per = parseMethod(method.value_or(""));
  if (method && gpu.per != Per::Host && gpu.per != Per::Task) {
    throw Error(fmt::format("GPUs are counted by /host or /task, not by /{}", excerpt(*method)));
  }
}

std::vector<HostChoice> parseHosts(std::string_view text) {
  checkBound("-m", text.size(), bounds::kExpressionBytes);
  const std::vector<std::string> words = splitWords(text);
  checkBound("-m", words.size(), bounds::kListEntries, "entries");
  std::vector<HostChoice> choices;
  for (const std::string& word : words) {
    const HostChoice choice = parseHostChoice(word);
    if (std::ranges::find(choices, choice) == choices.end()) choices.push_back(choice);
  }
  return choices;
}

MemoryLimit parseMemoryLimit(std::string_view text, const Dialect& dialect) {
  std::string_view size = trim(text);
  const bool hard = size.ends_with('!');
  if (hard) size.remove_suffix(1);
  const Figure figure = parseFigure(size).value_or(Figure());
  return {memoryLimitBytes(figure, dialect, text), {figure, hard}};
}

std::uint64_t memoryLimitBytes(const Figure& size, const Dialect& dialect, std::string_view text) {
  constexpr double kMostBytes = 0x1p60;
  const double units = size.number * size.unit.value_or(dialect.limitUnit) / dialect.limitUnit;
  const double bytes = std::ceil(units) * dialect.limitUnit;
  if (bytes == 0 || bytes > kMostBytes) {
    throw Error(
        fmt::format("MEMLIMIT value <{}> is not valid; it is a size above zero and up to 1 EB, "
                    "such as 512, 4GB or 4GB!",
                    excerpt(text)));
  }
  return static_cast<std::uint64_t>(bytes);
}

StatedProcessLimit parseProcessLimit(ProcessResource resource, std::string_view text) {
  const auto& [key, unit] = namesOf(resource);
  if (lowerCase(trim(text)) == "unlimited")
    return {resource, {static_cast<double>(kNoProcessLimit)}};
  const std::optional<Figure> figure = parseFigure(trim(text));
  const bool mayBeZero = resource == ProcessResource::CoreSize;
  const bool counts = unit == BareUnit::Count;
  if (!figure || (figure->number == 0 && !mayBeZero) ||
      (counts && (figure->unit || figure->number != std::floor(figure->number)))) {
    throw Error(fmt::format("{} value <{}> is not valid; it is {}{}", key, excerpt(text),
                            counts ? "a whole number" : "a size such as 512 or 4GB",
                            mayBeZero ? "" : ", above zero"));
  }
  return {resource, *figure};
}

ProcessLimit resolveProcessLimit(const StatedProcessLimit& stated, const Dialect& dialect) {
  constexpr double kMostCounted = 0x1p62;
  const BareUnit unit = namesOf(stated.resource).unit;
  double bare = unit == BareUnit::Count ? 1 : bounds::kKiB;
  if (unit == BareUnit::UnitForLimits) bare = dialect.limitUnit;
  const double amount = std::ceil(stated.amount.number * stated.amount.unit.value_or(bare));
  return {stated.resource,
          amount > kMostCounted ? kNoProcessLimit : static_cast<std::uint64_t>(amount)};
}

FileCopy parseFileCopy(std::string_view text) {
  const std::string_view symbol = findCopyOperator(text);
  const auto at = static_cast<std::size_t>(symbol.begin() - text.begin());
  const bool both = symbol == "><" || symbol == "<>";
  FileCopy copy{.local = std::string(trim(text.substr(0, at))),
                .remote = std::string(trim(text.substr(at + symbol.size()))),
                .before = both || symbol == ">",
                .after = both || symbol == "<" || symbol == "<<",
                .append = symbol == "<<"};
  if (copy.local.empty() || (!copy.before && !copy.after)) {
    throw Error(
        fmt::format("{}: Bad argument for option -f, which takes \"local_file operator "
                    "[remote_file]\" with one of >, <, <<, >< and <>",
                    excerpt(text)));
  }
  if (copy.remote.empty()) copy.remote = copy.local;
  checkBound("A path of -f", std::max(copy.local.size(), copy.remote.size()), bounds::kTextBytes);
  return copy;
}

std::vector<UsageRange> parseUsageRanges(std::string_view text, const Dialect& dialect) {
  std::vector<UsageRange> ranges;
  for (text = trim(text); !text.empty(); text = trim(text)) {
    if (!text.starts_with('[') || text.find(']') == kNowhere) {
      throw Error("Expected [resource=min,max] or [resource=max]");
    }
    ranges.push_back(parseUsageRange(takeUntil(text, ']').substr(1), dialect));
    checkBound("The list", ranges.size(), bounds::kListEntries, "entries");
  }
  return ranges;
}

void checkRequirementBounds(std::span<const std::string> texts) {
  checkBound("-R", texts.size(), bounds::kListEntries, "entries");
  std::size_t bytes = 0;
  for (const std::string& text : texts) bytes += text.size();
  checkBound("The resource requirement", bytes, bounds::kExpressionBytes);
}

}  // namespace ferry::syntax
