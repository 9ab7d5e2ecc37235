// lsf.conf: settings that the gateway and the commands share.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "gateway/config/files.h"
#include "gateway/config/parse/text.h"
#include "gateway/config/readers/readers.h"
#include "gateway/config/readers/resource_keys.h"
#include "gateway/config/readers/unused_settings.h"
#include "gateway/syntax/output_format.h"
#include "gateway/syntax/resources/resource_words.h"
#include "platform/host.h"

namespace ferry::conf {
namespace {

MemoryControl parseMemoryControl(std::string_view text) {
  constexpr std::uint32_t kWhole = 100;
  std::string_view rest = text;
  const auto next = [&] { return trim(syntax::takeUntil(rest, ':')); };
  const std::string_view memory = next();
  const std::string_view swap = next();
  const std::string_view interval = next();
  const std::string_view victims = trim(rest);
  if (interval.empty() || !(victims.empty() || sameWord(victims, "all"))) {
    throw BadValue(fmt::format("{} is not of the form memory:swap:seconds:[all]", shown(text)));
  }
  return {.memoryPercent = parseNumber(memory, 1, kWhole),
          .swapPercent = parseNumber(swap, 0, kWhole),
          .interval = Seconds(parseNumber(interval, 1)),
          .killsAll = !victims.empty()};
}

void readUnit(const ClusterLine& line) {
  const std::optional<double> unit = syntax::parseUnit(line.value);
  if (!unit) {
    throw BadValue(
        fmt::format("{} is not one of KB, MB, GB, TB, PB, EB and ZB", shown(line.value)));
  }
  ClusterResources& cluster = line.config.resources;
  cluster.dialect.limitUnit = *unit;
  cluster.dialect.sizeUnit = *unit;
  // Commands list the unit first.
  cluster.settings.insert(cluster.settings.begin(),
                          {line.entry.key, upperCase(line.value.substr(0, 1)) + "B"});
}

void readMemoryRule(const ClusterLine& line) {
  const bool perJob = parseYesNo(line.value);
  line.config.resources.memoryRule = perJob ? MemoryRule::PerJob : MemoryRule::PerProcess;
  listSetting(line.config.resources.settings, "LSB_JOB_MEMLIMIT", perJob ? "Y" : "N");
}

void readGpuDefaults(const ClusterLine& line) {
  ClusterResources& cluster = line.config.resources;
  cluster.unusable.forGpus = line.tolerate(kGpusRefused, [&] {
    cluster.gpu = syntax::parseGpu(line.value, cluster.dialect);
    cluster.gpu.asked = false;
    listSetting(cluster.settings, line.entry.key, line.value);
  });
}

void readTemporaryVariable(const ClusterLine& line) {
  std::string& variable = line.config.temporaryFolders.variable;
  if (sameWord(line.value, "y")) {
    variable = "TMPDIR";
  } else if (!syntax::isResourceName(line.value)) {
    throw BadValue(fmt::format("{} is not Y, N or the name of a variable", shown(line.value)));
  } else if (!sameWord(line.value, "n")) {
    variable = line.value;
  }
}

void checkBatchFolder(const ClusterLine& line) {
  const std::string own = line.config.envDir + "/lsbatch";
  const std::string named = absolutePath(line.value, line.config.envDir);
  if (named == own || isSameFile(named, own) || isSameFile(named, line.config.envDir)) return;
  line.warn(
      fmt::format("Ferry ignores LSB_CONFDIR: it reads the lsb.* files from {}, and not from {}",
                  printable(line.config.envDir), shown(line.value)));
}

constexpr auto kLsfConfKeys = std::to_array<Key<Config>>({
    {{"LSB_EXIT_IF_CWD_NOTEXIST", "`N`",
      "`Y`: a received job whose user ruled out its origin (as with `-clusters`) exits if its "
      "folder is missing here, instead of getting a private folder"},
     [](const ClusterLine& line) { line.config.exitIfNoWorkDir = parseYesNo(line.value); }},
    {{"LSF_ROOT_USER", "`N`",
      "`Y` lets a gateway that runs as root take root's jobs. For received jobs, the `Peer`'s "
      "`USERS` must also name root"},
     [](const ClusterLine& line) { line.config.rootMayRunJobs = parseYesNo(line.value); }},
    {{"LSB_MC_INITFAIL_RETRY", "5",
      "How many times a job that peers failed to launch is retried. It is then held as PSUSP until "
      "`bresume`, unless another cluster could take it once slots or a limit allow. A lack of "
      "slots is not a failed launch"},
     [](const ClusterLine& line) { line.config.launchRetries = parseNumber(line.value); }},
    {{"LSF_SERVERDIR", "none",
      "The folder that holds `egroup` and the [submission hooks](../admin/hooks.md). Commands read "
      "it too, and ignore the environment's value"},
     [](const ClusterLine& line) { line.config.serverDir = pathIn(line); }},
    {{"LSB_MAILPROG", "`/usr/sbin/sendmail`",
      "The program that takes [jobs' mail](running.md#mail)"},
     [](const ClusterLine& line) { line.config.mailProgram = pathIn(line); }},
    {{"LSB_MAILTO", "`!U`",
      "The address for a name with no `@`. `!U` stands for the name and `!H` for the submission "
      "host, as in `!U@example.org`"},
     [](const ClusterLine& line) { line.config.mailTo = line.value; }},
    {{"LSF_UNIT_FOR_LIMITS", "none; `ferry init` writes `MB`",
      "The [unit of bare sizes](resources.md#units): `KB`, `MB`, `GB`, `TB`, `PB`, `EB` or `ZB`. "
      "Workflow tools read it too"},
     readUnit},
    {{"LSB_MEMLIMIT_ENFORCE", "`N`", "The same as `LSB_JOB_MEMLIMIT`, which overrides it"},
     readMemoryRule},
    {{"LSB_JOB_MEMLIMIT", "`N`",
      "`Y`: the [memory limit](resources.md#limits) of a job submitted here covers all its "
      "processes, and the job is killed if it exceeds the limit"},
     readMemoryRule},
    {{"LSB_MEMLIMIT_ENF_CONTROL", "none",
      "`memory:swap:seconds:[all]`. A job that runs here and exceeds its limit is [killed only "
      "once its host](running.md#limits-on-a-job) has these percentages of memory and swap in use"},
     [](const ClusterLine& line) {
       line.config.memoryControl = parseMemoryControl(line.value);
       listSetting(line.config.resources.settings, line.entry.key, line.value);
     }},
    {{"LSB_SET_TMPDIR", "`N`",
      "`Y`: a job that runs here on one host gets [a temporary "
      "folder](running.md#a-temporary-folder) in `TMPDIR`. Any other word is the variable to use"},
     readTemporaryVariable},
    {{"LSF_TMPDIR", "`/tmp`", "Where the folders of `LSB_SET_TMPDIR` are made"},
     [](const ClusterLine& line) { line.config.temporaryFolders.parent = pathIn(line); }},
    {{"LSB_GPU_REQ", "none", "Defaults for the keys of [`bsub -gpu`](resources.md#gpus)"},
     readGpuDefaults},
    {{"LSB_CONFDIR", "", ""}, checkBatchFolder},
    {{"RESOURCE_RESERVE_PER_SLOT", "", ""}, readDefaultMethod},
    {{"RESOURCE_RESERVE_PER_TASK", "`N`",
      "As in [`lsb.params`](#lsbparams), which overrides it. Workflow tools read it too"},
     readDefaultMethod},
});

// The commands read these for themselves, with ClientConfig::setting(). Here they are only checked.
void checkSwitch(const ClusterLine& line) { parseYesNo(line.value); }
void checkNothing(const ClusterLine& /*line*/) {}

// A command does without a bad setting of its display, so that is only a warning.
template <auto Check>
void checkDisplay(const ClusterLine& line) {
  line.tolerate("it is ignored", [&] { Check(line.value); });
}

void checkFormat(const ClusterLine& line) {
  line.tolerate("the command fails unless it is given a layout",
                [&] { syntax::parseOutputFormat(line.value); });
}

void checkJobIdWidth(std::string_view text) { parseNumber(text, 7, 10); }
void checkReasonLevel(std::string_view text) { parseNumber(text, 0, 3); }

void checkShortHostList(std::string_view text) {
  if (text != "0" && text != "1") parseYesNo(text);
}

void checkDisplayUnit(std::string_view text) {
  if (!syntax::parseDisplayUnit(text))
    throw BadValue(fmt::format("{} is not one of KB, MB, GB, TB, PB, EB, ZB and S", shown(text)));
}

constexpr auto kCommandKeys = std::to_array<Key<Config>>({
    {{"LSB_ESUB_METHOD", "none",
      "The [hooks](../admin/hooks.md) that run for every submission. The environment's value adds "
      "to them"},
     checkNothing},
    {{"LSB_MAX_PACK_JOBS", "none", "`0` turns `bsub -pack` off; other values have no effect"},
     checkNothing},
    {{"LSB_PACK_SKIP_ERROR", "`N`", "`Y`: `bsub -pack` goes on after a bad line"}, checkNothing},
    {{"LSB_BSUB_PARSE_SCRIPT", "`N`; `ferry init` writes `Y`",
      "`Y`: `bsub FILE` reads the file's `#BSUB` lines. Otherwise it warns that they are unread"},
     checkSwitch},
    {{"LSB_DEFAULTQUEUE", "none", "The default for `bsub -q`"}, checkNothing},
    {{"LSB_DEFAULT_JOBGROUP", "none",
      "The default for `bsub -g`, in place of `DEFAULT_JOBGROUP` and in the same form"},
     checkNothing},
    {{"LSB_DEFAULTPROJECT", "none", "The default for `bsub -P`"}, checkNothing},
    {{"LSB_JOB_CWD", "none", "The default for `bsub -cwd`"}, checkNothing},
    {{"LSB_STDOUT_DIRECT", "`N`",
      "`Y`: the files of `-o` and `-e` are [written while the job "
      "runs](running.md#output-while-the-job-runs)"},
     checkSwitch},
    {{"LSB_JOB_REPORT_MAIL", "`Y`", "`N`: no mail is sent when a job ends, even with `-N`"},
     checkSwitch},
    {{"LSB_SUBK_SHOW_EXEC_HOST", "`N`", "`Y`: `bsub -K` names the host when the job starts"},
     checkSwitch},
    {{"LSB_BJOBS_FORMAT", "none", "The default for [`bjobs -o`](listings.md#choosing-fields)"},
     checkFormat},
    {{"LSB_BQUEUES_FORMAT", "none", "The default for `bqueues -o`"}, checkFormat},
    {{"LSB_BHOSTS_FORMAT", "none", "The default for `bhosts -o`"}, checkFormat},
    {{"LSF_LSHOSTS_FORMAT", "none", "The default for `lshosts -o`"}, checkFormat},
    {{"LSF_LSLOAD_FORMAT", "none", "The default for `lsload -o`"}, checkFormat},
    {{"LSB_BUSERS_FORMAT", "none", "The default for `busers -o`"}, checkFormat},
    {{"LSB_BLIMITS_FORMAT", "none", "The default for `blimits -o`"}, checkFormat},
    {{"LSB_BAPP_FORMAT", "none", "The default for `bapp -o`"}, checkFormat},
    {{"LSB_DISPLAY_YEAR", "`N`",
      "`Y`: times have the year in `bjobs -l`, `bhist -l` and `bacct -l`, and the seconds too in "
      "`bjobs -o`"},
     checkDisplay<parseYesNo>},
    {{"LSB_HMS_TIME_FORMAT", "`N`", "`Y`: as if `bjobs` were given `-hms`"},
     checkDisplay<parseYesNo>},
    {{"LSB_SHORT_HOSTLIST", "1",
      "`0`: a job's host is listed once for each task, and not as `4*host`"},
     checkDisplay<checkShortHostList>},
    {{"LSB_JOBID_DISP_LENGTH", "7", "The width of the `JOBID` column, up to 10. Ids are never cut"},
     checkDisplay<checkJobIdWidth>},
    {{"LSB_UNIT_FOR_JOBS_DISPLAY", "none", "The default unit of sizes in `bjobs -o`"},
     checkDisplay<checkDisplayUnit>},
    {{"LSB_BJOBS_PENDREASON_LEVEL", "0",
      "`1`: `bjobs -p` gives one reason for each job, like `-p1`"},
     checkDisplay<checkReasonLevel>},
    {{"LSB_BJOBS_CONSISTENT_EXIT_CODE", "`N`",
      "`Y`: `bjobs` exits with 255 if it lists no job, or if a job that was named is missing"},
     checkSwitch},
    {{"LSB_NTRIES", "for ever",
      "[Retries](commands.md#settings), a second apart, while the gateway is unreachable"},
     [](const ClusterLine& line) { parseNumber(line.value); }},
});

std::vector<std::string_view> namesOfSettings() {
  std::vector<std::string_view> names;
  for (const KeyInfo& key : infoOf(kCommandKeys, infoOf(kLsfConfKeys))) names.push_back(key.name);
  return names;
}

// It does not matter which line of an unused setting wins, so its repeats get no warning.
void dropRepeatsOfUnused(Record& record, std::span<const std::string_view> known) {
  std::set<std::string> seen;
  std::ranges::reverse(record.entries);
  std::erase_if(record.entries, [&](const Entry& entry) {
    return !isOneOf(entry.key, known) && !seen.insert(entry.key).second;
  });
  std::ranges::reverse(record.entries);
}

}  // namespace

std::vector<KeyInfo> lsfConfKeys() { return infoOf(kLsfConfKeys); }

std::vector<KeyInfo> commandKeys() { return infoOf(kCommandKeys); }

Record lsfConfRecord(const std::string& envDir, Report& report) {
  constexpr std::string_view kExport = "export";
  const std::string path = envDir + "/lsf.conf";
  Record record{.section = "lsf.conf"};
  if (!isPresent(path)) return record;
  // Shells read this file too, so it may have their `export` and their single quotes.
  for (Line& line : readLines(path, report)) {
    const bool exported = firstWord(line.text) == kExport;
    if (exported) line.text.erase(0, kExport.size());
    if (std::optional<Entry> entry = entryOf(line)) {
      entry->value = std::string(unwrap(entry->value, '\'', '\''));
      record.entries.push_back(std::move(*entry));
    } else if (!exported) {
      report.warn(line.place, fmt::format("{} is not of the form NAME=value", shown(line.text)));
    }
  }
  return record;
}

void readLsfConf(Config& config, Report& report) {
  const std::vector<std::string_view> known = namesOfSettings();
  Record record = lsfConfRecord(config.envDir, report);
  dropRepeatsOfUnused(record, known);
  Fields fields(record, report);
  ClusterResources& cluster = config.resources;
  cluster.dialect.localType = hostType();
  listSetting(cluster.settings, "LSB_JOB_MEMLIMIT", "N");  // It is listed even if it is unset.
  readTable(kLsfConfKeys, fields, config, config, report);
  readTable(kCommandKeys, fields, config, config, report);
  // LSF_CONFDIR is in every site's file, and is no misspelling of the LSB_CONFDIR that is read.
  std::vector<std::string_view> candidates = known;
  std::erase(candidates, "LSB_CONFDIR");
  reportUnusedSettings(fields.takeTheRest(), candidates, report);
}

}  // namespace ferry::conf
