#include "gateway/commands/admin/elastic.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "gateway/commands/session.h"
#include "gateway/config/files.h"
#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"
#include "platform/child_process.h"
#include "platform/host.h"
#include "platform/slurm_folder.h"

namespace ferry {
namespace {

// A file that begins with this may be overwritten.
constexpr std::string_view kOwnFileMark = "# Written by `ferry elastic`";

// Returns a Slurm host list that names the first `count(profile)` workers of each profile.
std::string workersOf(const ElasticRules& rules,
                      const std::function<std::uint32_t(const Profile&)>& count) {
  std::vector<std::string> ranges;
  for (const Profile& profile : rules.profiles) {
    if (count(profile) > 0)
      ranges.push_back(fmt::format("{}[1-{}]", profile.workers.profile, count(profile)));
  }
  return syntax::join(ranges, ",");
}

std::string nodeLine(const Profile& profile) {
  const HostClass& one = profile.workers;
  return fmt::format("NodeName={}[1-{}] State=CLOUD CPUs={} RealMemory={} Features={}{}{}{}\n",
                     one.profile, profile.ceiling, one.slots, one.memoryBytes / bounds::kMiB,
                     syntax::join(one.features, ","),
                     one.gpus == 0 ? "" : fmt::format(" Gres=gpu:{}", one.gpus),
                     profile.nodeOptions.empty() ? "" : " ", profile.nodeOptions);
}

std::string nodeLinesIn(std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    const std::string_view line = syntax::takeUntil(text, '\n');
    if (line.starts_with("NodeName=")) lines.append(line) += '\n';
  }
  return lines;
}

// Gives a ceiling to each profile that sets no CEILING. The number of nodes in the file that was
// `written` before is kept while it covers MAX, because a change needs a restart of slurmctld.
void fillInCeilings(ElasticRules& rules, std::string_view written) {
  for (Profile& profile : rules.profiles) {
    const std::string start = fmt::format("\nNodeName={}[1-", profile.workers.profile);
    const std::size_t at = written.find(start);
    std::string_view rest = at == std::string_view::npos ? "" : written.substr(at + start.size());
    const auto known = static_cast<std::uint32_t>(
        syntax::parseNumber(syntax::takeUntil(rest, ']'), 2 * bounds::kHosts).value_or(0));
    const std::uint32_t most = std::max(profile.workers.hosts, 1U);
    if (profile.ceiling == 0) profile.ceiling = known >= most ? known : 2 * most;
  }
}

std::string askSlurm(const BackendConfig& backend, std::vector<std::string> words) {
  const std::string program = words.front();
  if (!backend.binDir.empty()) words.front().insert(0, backend.binDir + '/');
  if (const char* path = std::getenv("PATH"))
    words.insert(words.begin(), "PATH=" + withoutSlurmCommandsDir(path));
  words.insert(words.begin(), "/usr/bin/env");
  ChildProcess child({.words = std::move(words), .environment = ownEnvironment(), .folder = "/"});
  if (child.wait(
          static_cast<int>(std::min(Millis(backend.timeout).count(), std::int64_t{600'000}))) == 0)
    return child.output();
  throw std::runtime_error(
      fmt::format("the file is written, but {} failed: {}; mend that, and run this again", program,
                  syntax::trim(child.errors() + child.output())));
}

// The text is renamed into place, so that Slurm never reads a half-written file.
void replaceFile(const std::string& path, const std::string& text) {
  const std::string draft = path + ".new";
  std::ofstream out(draft);
  out << text;
  out.close();
  if (!out) throwErrno("cannot write " + draft);
  std::filesystem::permissions(draft, static_cast<std::filesystem::perms>(0644));
  std::filesystem::rename(draft, path);
}

void wakeMinimum(const Config& config) {
  const ElasticRules& rules = config.elastic;
  const auto list = [&](const std::string& nodes) {
    return askSlurm(config.backend,
                    {"sinfo", "--noheader", "--Node", "--partition=" + rules.partition + "-all",
                     "--nodes=" + nodes, "--Format=NodeList: ,StateComplete:"});
  };
  if (list(workersOf(rules, &Profile::ceiling)).empty())
    throw std::runtime_error(
        "Slurm shows no worker; slurm.conf must include the file, and before Slurm 23.02 have "
        "cloud in PrivateData");
  const std::string least = workersOf(rules, &Profile::least);
  const std::vector<std::string> words = syntax::splitWords(least.empty() ? "" : list(least));
  std::vector<std::string> poweredDown;
  for (std::size_t at = 0; at + 1 < words.size(); at += 2) {
    if (words[at + 1].find("powered_down") != std::string::npos) poweredDown.push_back(words[at]);
  }
  if (!poweredDown.empty())
    askSlurm(config.backend, {"scontrol", "update", "NodeName=" + syntax::join(poweredDown, ","),
                              "State=POWER_UP"});
  print(fmt::format("Slurm has read it, and wakes {} worker(s) for the minimum.\n",
                    poweredDown.size()));
}

std::string slurmLines(const ElasticRules& rules) {
  if (rules.profiles.empty())
    throw std::runtime_error("ferry.conf has no Profile section; add one for each kind of worker");
  if (rules.startProgram.empty() || rules.stopProgram.empty())
    throw std::runtime_error(
        "ferry.conf needs an Elastic section with START_PROGRAM and STOP_PROGRAM");
  std::string text = fmt::format(
      "{} from ferry.conf. Before Slurm 23.02, PrivateData must have cloud.\n"
      "ResumeProgram={}\nSuspendProgram={}\nResumeFailProgram={}\n",
      kOwnFileMark, rules.startProgram, rules.stopProgram, rules.stopProgram);
  if (const std::string kept = workersOf(rules, &Profile::least); !kept.empty())
    text += fmt::format("SuspendExcNodes={}\n", kept);
  for (const Profile& profile : rules.profiles) text += nodeLine(profile);
  // The times are set on our partitions and not globally, so that the site's other nodes are not
  // affected.
  const std::string times =
      fmt::format("SuspendTime={} ResumeTimeout={} SuspendTimeout={}", rules.idleTime.count(),
                  rules.bootTimeout.count(), rules.stopTime.count());
  const std::string usable =
      workersOf(rules, [](const Profile& profile) { return profile.workers.hosts; });
  return text + fmt::format(
                    "PartitionName={0} Nodes={1} {3}\n"
                    "# Takes no job. It lets the workers beyond MAX be given back too.\n"
                    "PartitionName={0}-all Nodes={2} State=INACTIVE Hidden=YES {3}\n",
                    rules.partition, usable.empty() ? "\"\"" : usable,
                    workersOf(rules, &Profile::ceiling), times);
}

}  // namespace

int runElastic(const std::string& file) {
  const LoadedConfig loaded = loadConfig(envDirFromEnvironment(), KeyUse::PublicOnly);
  for (const Problem& problem : loaded.problems) {
    if (problem.isError) printError(toString(problem));
  }
  if (!loaded.config) return 1;
  if (loaded.config->adapter.name != "slurm")
    throw std::runtime_error("this writes Slurm's configuration, so it needs ADAPTER = slurm");
  const std::string before = !file.empty() && conf::isPresent(file)
                                 ? conf::readRegularFile(file, bounds::kConfigFileBytes)
                                 : "";
  Config config = *loaded.config;
  fillInCeilings(config.elastic, before);
  const std::string text = slurmLines(config.elastic);
  if (file.empty()) {
    print(text);
    return 0;
  }
  if (!before.empty() && !before.starts_with(kOwnFileMark))
    throw std::runtime_error(
        file + " was not written by this command, so it is left alone; name a file of its own");
  replaceFile(file, text);
  print(fmt::format("Wrote {}.\n", printable(file)));
  // slurmctld learns of new nodes only when it starts, so `scontrol reconfigure` would not be
  // enough.
  if (nodeLinesIn(before) != nodeLinesIn(text)) {
    print(
        "Its nodes are new to Slurm. Have slurm.conf include it, restart slurmctld, and run this "
        "again.\n");
    return 0;
  }
  askSlurm(config.backend, {"scontrol", "reconfigure"});
  wakeMinimum(config);
  return 0;
}

}  // namespace ferry
