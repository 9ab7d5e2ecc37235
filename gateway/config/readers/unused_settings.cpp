#include "gateway/config/readers/unused_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "gateway/config/parse/text.h"
#include "gateway/syntax/words.h"

namespace ferry::conf {
namespace {

constexpr auto kMissedSettings = std::to_array<MissedSetting>({
    {"LSB_RESOURCE_ENFORCE",
     "it confines no job to its CPUs, memory or GPUs. LSB_JOB_MEMLIMIT=Y kills a job that exceeds "
     "its memory limit",
     "N"},
    {"LSB_JOB_CPULIMIT", "a limit on CPU time always covers all of a job's processes", "Y"},
    {"LSF_BIND_JOB", "only jobs that ask for `affinity[]` are bound to CPUs", "N"},
    {"LSB_ENABLE_HPC_ALLOCATION",
     "an exclusive job counts, and finds in LSB_HOSTS, only the slots that it asked for", "N"},
    {"LSB_SIGSTOP", "jobs are always suspended with SIGSTOP", "SIGSTOP"},
    {"LSB_MOD_ALL_JOBS", "`bmod` changes only jobs that have not started", "N"},
    {"LSB_REQUEUE_TO_BOTTOM", "a requeued job keeps its place in the queue", "N"},
    {"LSB_DEFAULT_USERGROUP", "a job without `-G` has no user group", ""},
    {"LSB_ECHKPNT_METHOD", "no job is checkpointed", ""},
    {"LSB_KRB_TGT_FWD", "jobs get no Kerberos ticket", "N"},
    {"LSB_AFS_JOB_SUPPORT", "jobs get no AFS token", "N"},
    {"LSF_REMOTE_COPY_CMD", "the gateways copy the files of `bsub -f` themselves", ""},
    {"LSB_MAILSIZE_LIMIT", "a job's mail is cut at a fixed size", ""},
    {"LSF_NIOS_PEND_TIMEOUT", "an interactive job may wait for ever", "0"},
    {"LSF_LOCAL_RESOURCES",
     "hosts have only the resources that the back end, or FEATURES in ferry.conf, gives them", ""},
    {"LSF_LIC_SCHED_HOSTS", "no licence scheduler is asked before a job starts", ""},
    {"LSF_DATA_HOSTS", "`bsub -data` is refused", ""},
    {"LSB_RC_EXTERNAL_HOST_FLAG", "it starts no hosts in a cloud; see `ferry elastic`", ""},
});

// Settings with these words in their names concern LSF's own daemons and folders. The rest are
// named first in the note, since a reader is more likely to miss one of those.
bool isAboutTheInstallation(std::string_view key) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"DIR",         "PORT",    "LOG",   "DEBUG",    "EGO",    "LIM_",   "PIM",
       "MBD",         "SBD",     "_RES_", "MQ",       "HOST",   "MASTER", "LICENSE",
       "ENTITLEMENT", "AUTH",    "TIME",  "INTERVAL", "DAEMON", "QUERY",  "INSTALL",
       "PATH",        "VERSION", "_TOP",  "MACHDEP",  "INDEP",  "MISC",   "MODE"});
  return std::ranges::any_of(
      kWords, [&](std::string_view word) { return key.find(word) != std::string_view::npos; });
}

// Returns an empty text if the entry calls for no warning.
std::string warningAbout(const Entry& entry, std::span<const std::string_view> known) {
  const auto* missed = std::ranges::find(kMissedSettings, entry.key, &MissedSetting::name);
  if (missed != kMissedSettings.end()) {
    const std::string value = upperCase(entry.value);
    const std::string_view same = missed->sameAsFerry;
    const bool agrees = value == same || (same == "Y" && value == "YES") ||
                        (same == "N" && (value == "NO" || value == "NONE" || value == "0"));
    return agrees ? "" : fmt::format("Ferry ignores {}: {}", entry.key, missed->outcome);
  }
  const auto meant =
      std::ranges::find_if(known, [&](std::string_view key) { return resembles(entry.key, key); });
  if (meant == known.end()) return "";
  return fmt::format("Ferry ignores {}{}", shown(entry.key), didYouMean(*meant));
}

std::string noteAbout(std::vector<const Entry*> unused) {
  constexpr std::size_t kMostNames = 5;
  std::ranges::stable_partition(
      unused, [](const Entry* entry) { return !isAboutTheInstallation(entry->key); });
  std::vector<std::string> names;
  for (const Entry* entry : std::span(unused).first(std::min(unused.size(), kMostNames)))
    names.push_back(shown(entry->key));
  const std::size_t more = unused.size() - names.size();
  return fmt::format("Ferry has no use for {}{}", syntax::join(names, ", "),
                     more == 0 ? "" : fmt::format(" and {} more", more));
}

}  // namespace

std::span<const MissedSetting> missedSettings() { return kMissedSettings; }

void reportUnusedSettings(std::span<const Entry* const> entries,
                          std::span<const std::string_view> known, Report& report) {
  std::vector<const Entry*> unused;
  for (const Entry* entry : entries) {
    if (entry->unset) continue;
    const std::string warning = warningAbout(*entry, known);
    warning.empty() ? unused.push_back(entry) : report.warn(entry->keyPlace, warning);
  }
  if (unused.empty()) return;
  std::ranges::sort(unused, {}, [](const Entry* entry) { return entry->keyPlace.order; });
  report.note(unused.front()->keyPlace, noteAbout(unused));
}

}  // namespace ferry::conf
