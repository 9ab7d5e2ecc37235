#include "gateway/config/bconf/edit_subjects.h"

#include <fmt/core.h>

#include "gateway/config/parse/text.h"
#include "gateway/syntax/words.h"

namespace ferry::conf {
namespace {

std::string liveQueueKeys(LiveEdit live) {
  std::vector<std::string> names;
  for (const KeyInfo& key : queueKeys()) {
    if (key.traits.live == live) names.emplace_back(key.name);
  }
  return syntax::join(names, " ");
}

const auto& editableKinds() {
  static const auto kKinds = std::to_array<Kind>(
      {{"limit", BatchFile::Resources, "Limit", "NAME",
        "USERS PER_USER QUEUES PER_QUEUE PROJECTS PER_PROJECT CLUSTERS PER_CLUSTER",
        "SLOTS JOBS MEM RESOURCE JOBS_PER_SCHED_CYCLE FWD_TASKS FWD_SLOTS FWD_JOBS"},
       {"usergroup", BatchFile::Users, "UserGroup", "GROUP_NAME", "GROUP_MEMBER GROUP_ADMIN",
        "USER_SHARES PRIORITY"},
       {"user", BatchFile::Users, "User", "USER_NAME", "",
        "MAX_JOBS MAX_PEND_JOBS MAX_PEND_SLOTS PRIORITY"},
       {"queue", BatchFile::Queues, "Queue", "QUEUE_NAME", liveQueueKeys(LiveEdit::Members),
        liveQueueKeys(LiveEdit::Value)}});
  return kKinds;
}

// Returns the other name of the changed cap, or an empty text if it has none. If a stored change's
// basis lacks that name, the change was made for the one name alone, and stays so.
std::string otherNameOf(const KeyEdit& change) {
  std::string other;
  if (change.key == "IMPT_TASKBKLG") other = "IMPT_SLOTBKLG";
  if (change.key == "FWD_TASKS") other = "FWD_SLOTS";
  if (change.key == "FWD_SLOTS") other = "FWD_TASKS";
  return change.basis.empty() || change.basis.find(other + '=') != std::string::npos ? other : "";
}

// Blanks are normalised, so that a change of spacing does not count as an edit of the file.
std::string plain(const std::string& key, const Record& record) {
  return key + '=' + syntax::join(syntax::splitWords(valueIn(record, key)), " ");
}

// Lists the minutes of the week at which the condition begins and ceases to hold.
std::string changesIn(const Week& when) {
  std::string minutes;
  if (when.all()) return minutes;
  for (std::size_t minute = 0; minute < when.size(); ++minute) {
    if (when[minute] != (minute > 0 && when[minute - 1])) minutes += fmt::format(" @{}", minute);
  }
  return minutes;
}

}  // namespace

const Kind& kindOf(const EditConfig& request) {
  const auto* kind = std::ranges::find_if(
      editableKinds(), [&](const Kind& one) { return sameWord(one.word, request.kind); });
  if (kind == editableKinds().end())
    throw BadValue(
        fmt::format("{} is not one of limit, usergroup, user and queue", shown(request.kind)));
  return *kind;
}

bool covers(const KeyEdit& change, std::string_view key) {
  return key == change.key || key == otherNameOf(change);
}

std::string valueIn(const Record& record, std::string_view key) {
  std::string value;
  for (const Entry& entry : record.entries) {
    if (entry.key == key) value = entry.unset || isPlaceholder(entry.value) ? "" : entry.value;
  }
  return value;
}

bool isSubject(const Record& record, const EditConfig& request) {
  const Kind& kind = kindOf(request);
  return record.section == kind.section &&
         withoutSlash(valueIn(record, kind.nameKey)) == withoutSlash(request.name);
}

std::vector<Record*> subjectsOf(const EditConfig& request, BatchRecords& records) {
  std::vector<Record*> subjects;
  for (Record& record : records[kindOf(request).file]) {
    if (isSubject(record, request)) subjects.push_back(&record);
  }
  return subjects;
}

FileState::FileState(const BatchText& text) : text_(text) {
  Report unused;
  for (std::size_t phase = 0; phase < text.phases.size(); ++phase)
    phases_.push_back(text.recordsIn(phase, unused));
}

std::string FileState::basisOf(const ConfigEdit& edit, const KeyEdit& change) {
  const bool whole = edit.keys.front().key == kCreate || edit.keys.front().key == kDelete;
  std::map<std::string, Week> values;
  for (std::size_t phase = 0; phase < phases_.size(); ++phase) {
    for (const Record* record : subjectsOf(edit.request, phases_[phase])) {
      std::set<std::string> keys{change.key, otherNameOf(change)};
      keys.erase("");
      for (const Entry& entry : record->entries) {
        if (whole) keys.insert(entry.key);
      }
      for (const std::string& each : keys) values[plain(each, *record)] |= text_.phases[phase];
    }
  }
  std::string basis;
  for (const auto& [value, when] : values) basis += value + changesIn(when) + '\n';
  return basis;
}

}  // namespace ferry::conf
