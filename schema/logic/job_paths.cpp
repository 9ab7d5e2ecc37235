#include "schema/logic/job_paths.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <initializer_list>
#include <utility>
#include "schema/logic/slurm_words.h"

namespace ferry {
namespace {

// Each is a name that may follow a `%`, with its value. The first that matches is taken.
using Patterns = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::string fill(std::string_view text, Patterns patterns) {
  std::string filled;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text[i] == '%' ? text.substr(i + 1) : "";
    const auto* match = std::find_if(patterns.begin(), patterns.end(), [&](const auto& pattern) {
      return rest.starts_with(pattern.first);
    });
    if (match == patterns.end()) {
      filled += text[i];
    } else {
      filled += match->second;
      i += match->first.size();
    }
  }
  return filled;
}

// Fills in the patterns of -cwd and -outdir.
std::string fillFolder(std::string_view typed, std::string_view id, std::string_view index,
                       const JobClass& jobClass, std::string_view fromHost) {
  std::string_view group = jobClass.jobGroup;
  if (group.starts_with('/')) group.remove_prefix(1);
  // Without a group, a relative path must not come to begin at the root.
  if (group.empty() && typed.starts_with("%JG/")) group = ".";
  return fill(typed, {{"JG", group},
                      {"J", id},
                      {"EJ", id},
                      {"I", index},
                      {"EI", index},
                      {"P", jobClass.project},
                      {"U", jobClass.user},
                      {"G", jobClass.userGroup},
                      {"H", fromHost}});
}

constexpr std::array<std::string_view, 4> kNumberNames{"J", "I", "I-1", "J+I"};

// The value of a pattern in braces, such as `%{I-1:4}`. One that is not known stays as it is.
std::string valueOfBraces(std::string_view pattern, const AttemptKey& key, std::string_view host) {
  if (pattern == kPercentPattern) return "%";
  if (pattern == kHostPattern) return std::string(host);
  const std::uint64_t id = key.id.value;
  const std::array<std::uint64_t, 4> numbers{id, key.index, key.index - 1U, id + key.index};
  for (std::size_t number = 0; number < numbers.size(); ++number) {
    for (unsigned width = 0; width <= kWidestPattern; ++width) {
      if (pattern == numberPattern(static_cast<PathNumber>(number), width))
        return fmt::format("{:0>{}}", numbers.at(number), width);
    }
  }
  return std::string(pattern);
}

std::string absolute(std::string_view path, std::string_view base, std::string_view home) {
  if (path.starts_with('/')) return std::string(path);
  if (path == "~" || path.starts_with("~/")) return fmt::format("{}{}", home, path.substr(1));
  while (path.starts_with("./") && !path.starts_with(".//")) path.remove_prefix(2);
  if (path == ".") return std::string(base);
  return fmt::format("{}{}{}", base, base.ends_with('/') ? "" : "/", path);
}

}  // namespace

std::string wantedWorkDir(const AttemptKey& key, const JobSpec& spec, const JobDetails& details) {
  if (details.workDir.empty()) return details.submitDir;
  return absolute(fillFolder(details.workDir, std::to_string(key.id.value),
                             std::to_string(key.index), *spec.jobClass, spec.fromHost),
                  details.submitDir, details.home);
}

bool createsWorkDir(const JobDetails& details) {
  return details.workDir.find('%') != std::string::npos &&
         fillFolder(details.workDir, "", "", {}, "") != details.workDir;
}

std::string outputDirPattern(const JobSpec& spec, const JobDetails& details) {
  if (details.outputDir.empty()) return details.submitDir;
  return absolute(fillFolder(details.outputDir, "%J", "%I", *spec.jobClass, spec.fromHost),
                  details.submitDir, details.home);
}

std::string wantedOutputDir(const AttemptKey& key, const JobSpec& spec, const JobDetails& details) {
  if (details.outputDir.empty()) return details.submitDir;
  return resolveJobFile(outputDirPattern(spec, details), key, "", "");
}

std::string numberPattern(PathNumber number, unsigned width) {
  if (number == PathNumber::Id && width == 0) return "%J";
  return fmt::format("%{{{}{}}}", kNumberNames.at(static_cast<std::size_t>(number)),
                     width == 0 ? "" : fmt::format(":{}", width));
}

std::string hostInPaths(const Placement& placement) {
  const std::optional<RunStart>& start = placement.execution.start;
  const std::string host = start ? start->host.substr(0, start->host.find('.')) : "";
  return placement.cluster == placement.key.origin && isValidClusterName(host) ? host
                                                                               : placement.cluster;
}

std::string resolveJobFile(std::string_view path, const AttemptKey& key, std::string_view workDir,
                           std::string_view home, std::string_view host) {
  const std::string id = std::to_string(key.id.value);
  const std::string index = std::to_string(key.index);
  std::string filled;
  for (;;) {
    const std::size_t open = path.find("%{");
    const std::size_t close = open == std::string_view::npos ? open : path.find('}', open);
    filled += fill(path.substr(0, close == std::string_view::npos ? close : open),
                   {{"J", id}, {"I", index}});
    if (close == std::string_view::npos) return absolute(filled, workDir, home);
    filled += valueOfBraces(path.substr(open, close + 1 - open), key, host);
    path.remove_prefix(close + 1);
  }
}

std::string folderToSurvey(const std::string& submitDir, std::string_view workDir,
                           std::string_view home) {
  return workDir.empty() ? submitDir : resolveJobFile(workDir, {}, submitDir, home);
}

std::string outputPlace(const AttemptKey& key, const JobSpec& spec, const JobDetails& details) {
  for (const OutputFile* file : {&details.output, &details.error}) {
    if (!file->path.empty() && file->path != kNullDevice)
      return resolveJobFile(file->path, key, wantedWorkDir(key, spec, details), details.home);
  }
  return "";
}

bool isRelativeJobPath(std::string_view path) {
  return !path.starts_with('/') && path != "~" && !path.starts_with("~/");
}

std::string attemptName(const AttemptKey& key) {
  return fmt::format("{}.{:016x}.{}.{}.{}", key.origin, key.epoch.value, key.id.value, key.index,
                     key.attempt.value);
}

bool isValidClusterName(std::string_view name) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && name.size() <= kClusterNameBytes && name[0] != '-' && name[0] != '.' &&
         std::all_of(name.begin(), name.end(), allowed) && name != "all" && name != "others" &&
         name != "allclusters";
}

}  // namespace ferry
