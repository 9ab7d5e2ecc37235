// lsf.conf: settings that the gateway and the commands share.
#include <fmt/core.h>

#include <array>

#include "gateway/config/files.h"
#include "gateway/config/parse/text.h"
#include "gateway/config/readers/readers.h"
#include "gateway/config/readers/resource_keys.h"

namespace ferry::conf {
namespace {

// The commands read these for themselves. Here they are only checked.
constexpr auto kCommandSwitches = std::to_array<std::string_view>(
    {"LSB_BSUB_PARSE_SCRIPT", "LSB_BJOBS_CONSISTENT_EXIT_CODE", "LSB_SUBK_SHOW_EXEC_HOST"});
constexpr auto kCommandTexts = std::to_array<std::string_view>(
    {"LSB_BJOBS_FORMAT", "LSB_DEFAULTQUEUE", "LSB_DEFAULTPROJECT", "LSB_ESUB_METHOD",
     "LSB_MAX_PACK_JOBS", "LSB_PACK_SKIP_ERROR"});

}  // namespace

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
  const Record record = lsfConfRecord(config.envDir, report);
  Fields fields(record, report);
  fields.set("LSF_ROOT_USER", config.rootMayRunJobs, parseYesNo);
  fields.set("LSB_EXIT_IF_CWD_NOTEXIST", config.exitIfNoWorkDir, parseYesNo);
  fields.set("LSF_SERVERDIR", config.serverDir,
             [&](const std::string& path) { return absolutePath(path, config.envDir); });
  fields.set("LSB_MC_INITFAIL_RETRY", config.launchRetries,
             [](std::string_view text) { return parseNumber(text); });
  fields.set("LSB_MAILPROG", config.mailProgram,
             [&](const std::string& path) { return absolutePath(path, config.envDir); });
  fields.setText("LSB_MAILTO", config.mailTo);
  readClusterResources(fields, config);
  fields.read("LSB_NTRIES", [](const Entry& entry) { parseNumber(entry.value); });
  for (const std::string_view key : kCommandSwitches) {
    fields.read(key, [](const Entry& entry) { parseYesNo(entry.value); });
  }
  for (const std::string_view key : kCommandTexts) fields.read(key, [](const Entry&) {});
  fields.warnOfTheRest();
}

}  // namespace ferry::conf
