#include "gateway/syntax/slurm/slurm_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

constexpr std::string_view kSlurmDigits = "0123456789";

IndexRange taskRangeOf(std::string_view text) {
  const auto number = [](std::string_view digits) {
    // One is added to each if the array has a task 0.
    const auto parsed = parseNumber(digits, bounds::kArrayIndex - 1);
    if (!parsed) throw Error("Invalid job array specification; write it as 0-15:4,20%2");
    return static_cast<std::uint32_t>(*parsed);
  };
  const bool hasStep = text.find(':') != kNowhere;
  std::string_view ends = takeUntil(text, ':');
  const bool hasLast = ends.find('-') != kNowhere;
  IndexRange range{.first = number(takeUntil(ends, '-'))};
  range.last = hasLast ? number(ends) : range.first;
  if (hasStep) range.step = number(text);
  if (range.step == 0 || range.last < range.first)
    throw Error("Invalid job array specification; a range must ascend, in steps of 1 or more");
  return range;
}

Seconds delayOf(std::string_view text) {
  using std::chrono::days, std::chrono::hours, std::chrono::minutes, std::chrono::weeks;
  constexpr auto kUnits =
      std::to_array<std::pair<std::string_view, Seconds>>({{"seconds", Seconds(1)},
                                                           {"minutes", minutes(1)},
                                                           {"hours", hours(1)},
                                                           {"days", days(1)},
                                                           {"weeks", weeks(1)}});
  const std::size_t digits = std::min(text.find_first_not_of(kSlurmDigits), text.size());
  const auto count = parseNumber(text.substr(0, digits), bounds::kTasks * 10);
  const auto* unit = std::ranges::find_if(kUnits, [&](const auto& known) {
    return known.first.starts_with(trim(text.substr(digits)));
  });
  if (!count || unit == kUnits.end())
    throw Error("A number and seconds, minutes, hours, days or weeks must follow now+");
  constexpr std::chrono::years kLongest(100);
  const Seconds delay = static_cast<Seconds::rep>(*count) * unit->second;
  if (delay > kLongest) throw Error("The delay is past the bound of 100 years");
  return delay;
}

// Rewrites a date as `year:month:day:`, which is how `bsub -b` has it.
std::string dateFields(std::string_view date) {
  if (date.empty()) return "";
  if (const auto parts = listedParts(date, '-'); parts.size() == 3)
    return fmt::format("{}:{}:{}:", parts[0], parts[1], parts[2]);
  const auto parts = listedParts(date, date.find('/') == kNowhere ? '.' : '/');
  if (parts.size() == 2) return fmt::format("{}:{}:", parts[0], parts[1]);
  return parts.size() == 3 ? fmt::format("20{}:{}:{}:", parts[2], parts[0], parts[1]) : "?";
}

SlurmBegin dateAndTimeOf(std::string_view text) try {
  const bool afternoon = text.ends_with("pm");
  const bool ofTwelveHours = afternoon || text.ends_with("am");
  text = trim(text.substr(0, text.size() - (ofTwelveHours ? 2 : 0)));
  const bool hasDate = text.find_first_of("-/.") != kNowhere;
  const std::string date = dateFields(hasDate ? takeUntil(text, 't') : "");
  std::vector<std::string_view> clock = listedParts(text, ':');
  if (clock.size() > 3 || (clock.size() < 2 && !hasDate)) throw Error("");
  clock.resize(3, "0");
  const auto hour = parseNumber(clock[0], ofTwelveHours ? 12 : 23);
  const auto second = parseNumber(clock[2], 59);
  if (!hour || !second) throw Error("");
  const std::uint64_t ofDay = ofTwelveHours ? (*hour % 12) + (afternoon ? 12 : 0) : *hour;
  return {parseBeginTime(fmt::format("{}{}:{}", date, ofDay, clock[1])), Seconds(*second)};
} catch (const Error&) {
  throw Error("Invalid time; write it as now+2hours, 16:00 or 2027-01-31T16:00:00");
}

// Consumes an entry of --export, in whose value quotes may hold commas.
std::string takeExport(std::string_view& text) {
  const std::size_t equals = text.find_first_of("=,");
  const std::string_view value = equals == kNowhere ? "" : text.substr(equals + 1);
  const bool quoted = equals != kNowhere && text[equals] == '=' &&
                      (value.starts_with('\'') || value.starts_with('"'));
  const std::size_t close = quoted ? value.find(value.front(), 1) : kNowhere;
  if (close == kNowhere) return std::string(takeUntil(text, ','));
  std::string entry = fmt::format("{}{}", text.substr(0, equals + 1), value.substr(1, close - 1));
  text = value.substr(close + 1);
  return entry.append(takeUntil(text, ','));
}

// `10`, or `10G` for that many times 1024 to the third.
std::optional<std::uint64_t> resourceCountOf(std::string_view text) {
  const std::optional<Figure> figure = parseFigure(text);
  if (!figure) return std::nullopt;
  const double count = figure->number * figure->unit.value_or(1);
  if (count * kThousand > static_cast<double>(kMaxThousandths) || count != std::floor(count))
    throw Error(fmt::format("{} is not a whole count within bounds", excerpt(text)));
  return static_cast<std::uint64_t>(count);
}

SlurmCondition conditionNamed(const std::string& name) {
  using enum SlurmCondition;
  constexpr auto kNames =
      std::to_array<std::pair<std::string_view, SlurmCondition>>({{"after", After},
                                                                  {"afterany", AfterAny},
                                                                  {"afterok", AfterOk},
                                                                  {"afternotok", AfterNotOk},
                                                                  {"aftercorr", AfterCorr},
                                                                  {"singleton", Singleton}});
  for (const auto& [known, condition] : kNames) {
    if (known == name) return condition;
  }
  throw Error(
      fmt::format("Job dependency problem: {} is not one of after, afterany, afterok, "
                  "afternotok, aftercorr and singleton",
                  excerpt(name)));
}

}  // namespace

std::vector<std::string_view> listedParts(std::string_view text, char separator) {
  checkBound("The list", text.size(), bounds::kExpressionBytes);
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    if (const std::string_view part = trim(takeUntil(text, separator)); !part.empty())
      parts.push_back(part);
  }
  return parts;
}

std::uint32_t parseSlurmCount(std::string_view text) {
  text = trim(text);
  const std::uint32_t unit = text.ends_with('k') || text.ends_with('K') ? bounds::kKiB : 1;
  const auto count =
      parseNumber(text.substr(0, text.size() - (unit > 1 ? 1 : 0)), bounds::kTasks / unit);
  if (!count || *count == 0)
    throw Error(fmt::format("Invalid numeric value; it takes 1 to {}", bounds::kTasks));
  return static_cast<std::uint32_t>(*count) * unit;
}

std::uint64_t parseSlurmSize(std::string_view text) {
  constexpr double kMostMiB = 1e9;
  const std::optional<Figure> size = parseFigure(trim(text));
  const double mebibytes =
      size ? size->number * size->unit.value_or(bounds::kMiB) / bounds::kMiB : 0;
  if (!size || mebibytes > kMostMiB) throw Error("Invalid size; write it as 4096, 4096M or 4G");
  return static_cast<std::uint64_t>(std::ceil(mebibytes));
}

SlurmArray parseSlurmArray(std::string_view text) {
  SlurmArray array;
  const bool hasLimit = text.find('%') != kNowhere;
  std::string_view list = trim(takeUntil(text, '%'));
  if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
  for (const std::string_view part : listedParts(list, ','))
    array.indexes.push_back(taskRangeOf(part));
  const auto limit = hasLimit ? parseNumber(trim(text), bounds::kArrayIndex) : 0;
  if (array.indexes.empty() || !limit)
    throw Error("Invalid job array specification; write it as 0-15:4,20%2");
  array.limit = static_cast<std::uint32_t>(*limit);
  array.tasksFromZero =
      std::ranges::find(array.indexes, 0U, &IndexRange::first) != array.indexes.end();
  if (!array.tasksFromZero) return array;
  for (IndexRange& range : array.indexes) range = {range.first + 1, range.last + 1, range.step};
  return array;
}

SlurmBegin parseSlurmBegin(std::string_view text) {
  constexpr auto kHours = std::to_array<std::pair<std::string_view, int>>({{"midnight", 0},
                                                                           {"tomorrow", 0},
                                                                           {"elevenses", 11},
                                                                           {"noon", 12},
                                                                           {"fika", 15},
                                                                           {"teatime", 16}});
  const std::string word = lowerCase(trim(text));
  if (word == "now" || word == "today") return {};
  if (word.starts_with("now+")) return {.delay = delayOf(std::string_view(word).substr(4))};
  for (const auto& [name, hour] : kHours) {
    if (word == name) return {TimePattern{.timeOfDay = std::chrono::hours(hour)}};
  }
  return dateAndTimeOf(word);
}

WarningSignal parseSlurmSignal(std::string_view text) {
  constexpr std::uint64_t kLongestLead = 65'535;
  const std::string flags = text.find(':') == kNowhere ? "" : upperCase(takeUntil(text, ':'));
  const bool hasLead = text.find('@') != kNowhere;
  const int signal = parseSignal(takeUntil(text, '@'));
  const auto lead = hasLead ? parseNumber(text, kLongestLead) : 60;
  if (!lead || flags.find_first_not_of("BR") != kNowhere)
    throw Error("Invalid signal specification; write it as USR1@60 or B:USR1@60");
  return {signal, Seconds(*lead), flags.find('B') != kNowhere};
}

std::vector<EnvironmentRule> parseSlurmExport(std::string_view text) {
  using Kind = EnvironmentRule::Kind;
  checkBound("The list", text.size(), 4 * bounds::kExpressionBytes);
  std::vector<EnvironmentRule> rules{{Kind::None}};
  while (!text.empty()) {
    const std::string entry = takeExport(text);
    std::string_view value = entry;
    const std::string name(trim(takeUntil(value, '=')));
    const std::string word = upperCase(entry);
    if (word == "ALL") {
      rules.front().kind = Kind::All;
    } else if (!name.empty() && word != "NONE" && word != "NIL") {
      rules.push_back(
          {entry.find('=') == kNowhere ? Kind::Copy : Kind::Set, name, std::string(value)});
    }
  }
  return rules;
}

std::vector<GenericResource> parseGenericResources(std::string_view text) {
  std::vector<GenericResource> resources;
  for (std::string_view entry : listedParts(text, ',')) {
    if (entry.starts_with("gres/") || entry.starts_with("gres:")) entry.remove_prefix(5);
    std::string fields(entry);
    std::ranges::replace_if(fields, [](char c) { return c == '=' || c == '*'; }, ':');
    std::vector<std::string_view> parts = listedParts(fields, ':');
    if (parts.empty() || lowerCase(entry) == "none") continue;
    GenericResource resource{std::string(parts.front())};
    if (const auto count = parts.size() > 1 ? resourceCountOf(parts.back()) : std::nullopt) {
      resource.count = *count;
      parts.pop_back();
    }
    if (parts.size() == 2) resource.type = parts.back();
    if (parts.size() > 2 || (parts.size() == 2 && !isPlainName(resource.type)))
      throw Error("Invalid resource specification; write it as name[:type][:count]");
    if (resource.count > 0) resources.push_back(std::move(resource));
  }
  return resources;
}

SlurmDependency parseSlurmDependency(std::string_view text) {
  SlurmDependency dependency{.anySuffices = text.find('?') != kNowhere};
  if (dependency.anySuffices && text.find(',') != kNowhere)
    throw Error("Job dependency problem: `,` and `?` cannot be mixed");
  for (std::string_view part : listedParts(text, dependency.anySuffices ? '?' : ',')) {
    const bool isBareId = kSlurmDigits.find(part.front()) != kNowhere;
    const SlurmCondition condition =
        isBareId ? SlurmCondition::AfterAny : conditionNamed(lowerCase(takeUntil(part, ':')));
    const std::vector<std::string_view> jobs = listedParts(part, ':');
    if (jobs.empty() != (condition == SlurmCondition::Singleton))
      throw Error("Job dependency problem: each condition but singleton needs a job's id");
    if (jobs.empty()) dependency.terms.push_back({condition});
    for (const std::string_view job : jobs) {
      if (job.find('+') != kNowhere) throw Unsupported("A delay after a job");
      dependency.terms.push_back({condition, std::string(job)});
    }
  }
  return dependency;
}

}  // namespace ferry::syntax
