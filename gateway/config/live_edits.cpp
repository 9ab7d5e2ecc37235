#include "gateway/config/live_edits.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/config/text.h"
#include "gateway/syntax/words.h"

namespace ferry::conf {
namespace {

constexpr std::string_view kCreate = "+";
constexpr std::string_view kDelete = "-";
// After every line of the files.
constexpr std::size_t kFirstPlace = 1'000'000'000;
constexpr std::size_t kMaxInForce = 10'000;
constexpr std::size_t kSpentKept = 1000;

struct Kind {
  std::string_view word;
  BatchFile file;
  std::string_view section;
  std::string_view nameKey;
  std::string_view lists;  // Keys whose values have members.
  std::string_view otherKeys;
};

// No key that runs a program, or reaches a back end's command line, can be changed live.
constexpr auto kKinds = std::to_array<Kind>(
    {{"limit", BatchFile::Resources, "Limit", "NAME",
      "USERS PER_USER QUEUES PER_QUEUE PROJECTS PER_PROJECT CLUSTERS PER_CLUSTER",
      "SLOTS JOBS MEM RESOURCE JOBS_PER_SCHED_CYCLE FWD_TASKS FWD_SLOTS FWD_JOBS"},
     {"usergroup", BatchFile::Users, "UserGroup", "GROUP_NAME", "GROUP_MEMBER GROUP_ADMIN",
      "USER_SHARES PRIORITY"},
     {"user", BatchFile::Users, "User", "USER_NAME", "",
      "MAX_JOBS MAX_PEND_JOBS MAX_PEND_SLOTS PRIORITY"},
     {"queue", BatchFile::Queues, "Queue", "QUEUE_NAME",
      "USERS FWD_USERS SNDJOBS_TO RCVJOBS_FROM QUEUE_GROUP",
      "DESCRIPTION PRIORITY QJOB_LIMIT UJOB_LIMIT IMPT_JOBBKLG IMPT_TASKBKLG MAX_RSCHED_TIME "
      "FAIRSHARE APS_PRIORITY DISPATCH_WINDOW RUN_WINDOW RUNLIMIT CPULIMIT MEMLIMIT PLAN "
      "EXTENDABLE_RUNLIMIT"}});

const Kind& kindOf(const EditConfig& request) {
  const auto* kind = std::ranges::find_if(
      kKinds, [&](const Kind& one) { return sameWord(one.word, request.kind); });
  if (kind == kKinds.end())
    throw BadValue(
        fmt::format("{} is not one of limit, usergroup, user and queue", shown(request.kind)));
  return *kind;
}

// Of a repeated key the last counts.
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

void apply(const ConfigEdit& edit, const KeyEdit& change, BatchRecords& records) {
  const Kind& kind = kindOf(edit.request);
  const Place place{sourceOf(edit), kFirstPlace + edit.number};
  if (change.key == kDelete) {
    std::erase_if(records[kind.file],
                  [&](const Record& record) { return isSubject(record, edit.request); });
  } else if (change.key == kCreate) {
    records[kind.file].push_back(
        {kind.section, place, {{std::string(kind.nameKey), edit.request.name, place, place}}});
  } else {
    for (Record* record : subjectsOf(edit.request, records)) {
      std::erase_if(record->entries, [&](const Entry& entry) { return entry.key == change.key; });
      if (!change.value.empty())
        record->entries.push_back({change.key, change.value, place, place});
    }
  }
}

// A group must stand above those that name it, and one that was made live starts out last.
void raiseLiveGroups(Records& records) {
  for (auto group = records.begin(); group != records.end(); ++group) {
    if (group->section != "UserGroup" || group->place.order < kFirstPlace) continue;
    const std::string name = valueIn(*group, "GROUP_NAME");
    const auto first = std::find_if(records.begin(), group, [&](const Record& other) {
      std::string names = valueIn(other, "GROUP_MEMBER") + ' ' + valueIn(other, "USER_SHARES");
      std::ranges::replace_if(
          names,
          [](char c) { return std::string_view("()[],~/@").find(c) != std::string_view::npos; },
          ' ');
      return isOneOf(name, words(names));
    });
    std::rotate(first, group, std::next(group));
  }
}

// What the files say, in all of their phases.
class FileState {
 public:
  explicit FileState(const BatchText& text) : text_(text) {
    Report unused;
    for (std::size_t phase = 0; phase < text.phases.size(); ++phase)
      phases_.push_back(text.recordsIn(phase, unused));
  }

  // Empty if they have no such record. A record that is created or deleted stands or falls whole.
  std::string basisOf(const ConfigEdit& edit, const std::string& key) {
    const bool whole = edit.keys.front().key == kCreate || edit.keys.front().key == kDelete;
    std::map<std::string, Week> values;
    for (std::size_t phase = 0; phase < phases_.size(); ++phase) {
      for (const Record* record : subjectsOf(edit.request, phases_[phase])) {
        std::set<std::string> keys{key};
        if (key == "IMPT_TASKBKLG") keys.insert("IMPT_SLOTBKLG");  // Its older name.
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

 private:
  // Other blanks between its words are no edit.
  static std::string plain(const std::string& key, const Record& record) {
    return key + '=' + syntax::join(syntax::splitWords(valueIn(record, key)), " ");
  }

  // The minutes at which it begins and ceases to hold.
  static std::string changesIn(const Week& when) {
    std::string minutes;
    if (when.all()) return minutes;
    for (std::size_t minute = 0; minute < when.size(); ++minute) {
      if (when[minute] != (minute > 0 && when[minute - 1])) minutes += fmt::format(" @{}", minute);
    }
    return minutes;
  }

  const BatchText& text_;
  std::vector<BatchRecords> phases_;
};

// The one new list would take the place of them all.
void refuseIfTimed(const BatchText& text, const Edits& edits, const EditConfig& request,
                   const std::string& key) {
  std::set<std::string> lists;
  Report unused;
  for (std::size_t phase = 0; phase < text.phases.size(); ++phase) {
    BatchRecords records = text.recordsIn(phase, unused);
    applyEdits(edits, records);
    for (const Record* record : subjectsOf(request, records)) lists.insert(valueIn(*record, key));
  }
  if (lists.size() > 1)
    throw BadValue(fmt::format(
        "{} depends on #if time(); edit the file, or set it for all times with update", key));
}

std::vector<KeyEdit> parseKeys(const EditConfig& request, bool listsOnly) {
  const Kind& kind = kindOf(request);
  const std::string known(trim(fmt::format("{} {}", kind.lists, listsOnly ? "" : kind.otherKeys)));
  std::vector<KeyEdit> keys;
  for (std::string_view rest = request.values; !rest.empty();) {
    const std::string_view part = trim(syntax::takeUntil(rest, ';'));
    if (part.empty()) continue;
    const std::optional<Entry> entry = entryOf({std::string(part)});
    if (!entry) throw BadValue(fmt::format("{} is not of the form KEY=value", shown(part)));
    if (!isOneOf(entry->key, words(known))) {
      throw BadValue(fmt::format("{} of a {} cannot change {}{}", request.action, kind.word,
                                 shown(entry->key),
                                 known.empty() ? "" : "; it can change " + known));
    }
    if (std::ranges::count(keys, entry->key, &KeyEdit::key) > 0)
      throw BadValue(entry->key + " is given twice");
    keys.push_back({entry->key, isPlaceholder(entry->value) ? "" : entry->value});
  }
  if (keys.empty()) throw BadValue("no KEY=value is given");
  return keys;
}

// Turns the members to add or remove into the list's new value.
void changeMembers(KeyEdit& change, const Record& record, bool adds) {
  const std::string present = valueIn(record, change.key);
  std::vector<std::string> members = syntax::splitWords(unwrap(present, '(', ')'));
  if (members == std::vector<std::string>{"!"}) throw BadValue("egroup lists this group's members");
  // A list that is left out means everyone, which adding to it would narrow.
  if (members.empty())
    throw BadValue(fmt::format("{} has no list yet; set one with update", change.key));
  for (const std::string_view word : parseWords(change.value)) {
    const bool had = std::erase(members, word) > 0;
    if (had == adds)
      throw BadValue(
          fmt::format("{} is {} in {}", shown(word), had ? "already" : "not", change.key));
    if (!adds) continue;
    std::erase(members, fmt::format("~{}", word));
    members.emplace_back(word);
  }
  if (members.empty())
    throw BadValue(fmt::format("{} would be left empty; use update or delete", change.key));
  change.value = syntax::join(members, " ");
}

std::vector<KeyEdit> keysFor(const EditConfig& request, BatchRecords& records) {
  const std::vector<Record*> subjects = subjectsOf(request, records);
  const std::string action = syntax::lowerCase(request.action);
  const Kind& kind = kindOf(request);
  if (!isOneOf(action, words("create update delete addmember rmmember")))
    throw BadValue(fmt::format("{} is not one of create, update, delete, addmember and rmmember",
                               shown(action)));
  if (kind.word == "queue" && (action == "create" || action == "delete"))
    throw BadValue("queues are made and removed in lsb.queues");
  // Every user exists, with a row or without.
  const bool creates =
      action == "create" || (action == "update" && kind.word == "user" && subjects.empty());
  if (creates && action == "update" &&
      !subjectsOf({.kind = "user", .name = "default"}, records).empty())
    throw BadValue(
        "the user has no row, and one of their own would free them of the default row's caps; make "
        "it with create");
  if (creates != subjects.empty())
    throw BadValue(fmt::format("there is {} {} {}", creates ? "already a" : "no", kind.word,
                               shown(request.name)));
  if (action == "delete") {
    if (!trim(request.values).empty()) throw BadValue("delete takes no KEY=value");
    return {{std::string(kDelete)}};
  }
  if (subjects.size() > 1)
    throw BadValue(fmt::format("{} and {} have that name; edit the file", subjects[0]->place.source,
                               subjects[1]->place.source));
  std::vector<KeyEdit> keys = parseKeys(request, action.ends_with("member"));
  for (KeyEdit& change : keys) {
    if (action.ends_with("member")) changeMembers(change, *subjects.front(), action == "addmember");
  }
  if (creates) keys.insert(keys.begin(), {std::string(kCreate)});
  return keys;
}

void replaceEarlier(Edits& edits, const ConfigEdit& latest) {
  for (ConfigEdit& edit : edits) {
    if (&kindOf(edit.request) != &kindOf(latest.request) ||
        withoutSlash(edit.request.name) != withoutSlash(latest.request.name))
      continue;
    for (KeyEdit& change : edit.keys) {
      const bool replaced = latest.keys.front().key == kDelete ||
                            std::ranges::count(latest.keys, change.key, &KeyEdit::key) > 0;
      if (replaced && change.fate == Fate::InForce) change.fate = Fate::Replaced;
    }
  }
}

void forgetOldest(Edits& edits) {
  const auto inForce = static_cast<std::size_t>(std::ranges::count_if(edits, isInForce));
  if (inForce > kMaxInForce)
    throw BadValue(
        fmt::format("{} live changes are in force; write them into the files", kMaxInForce));
  while (edits.size() > inForce + kSpentKept)
    edits.erase(std::ranges::find_if_not(edits, isInForce));
}

void checkRequest(const EditConfig& request) {
  if (request.values.size() > bounds::kExpressionBytes ||
      request.comment.size() > bounds::kTextBytes) {
    throw BadValue(fmt::format("the values may have {} bytes, and the comment {}",
                               bounds::kExpressionBytes, bounds::kTextBytes));
  }
  if (std::ranges::any_of(request.values, [](unsigned char c) { return c < ' ' && c != '\t'; }))
    throw BadValue("the values hold a control character");
  const bool eachMember = request.name.ends_with('@');
  parseName(withoutSlash(
      std::string_view(request.name).substr(0, request.name.size() - (eachMember ? 1 : 0))));
}

}  // namespace

Source sourceOf(const ConfigEdit& edit) { return fmt::format("bconf change {}", edit.number); }

bool isInForce(const ConfigEdit& edit) {
  return std::ranges::count(edit.keys, Fate::InForce, &KeyEdit::fate) > 0;
}

void applyEdits(std::span<const ConfigEdit> edits, BatchRecords& records) {
  for (const ConfigEdit& edit : edits) {
    for (const KeyEdit& change : edit.keys) {
      if (change.fate == Fate::InForce) apply(edit, change, records);
    }
  }
  raiseLiveGroups(records[BatchFile::Users]);
}

std::vector<Problem> dropMisfits(const std::shared_ptr<const BatchText>& text, Edits& edits) {
  using Subject = std::pair<std::string_view, std::string>;
  const auto subjectOf = [](const ConfigEdit& edit) {
    return Subject(kindOf(edit.request).word, withoutSlash(edit.request.name));
  };
  std::set<Subject> left;
  for (const ConfigEdit& edit : edits) {
    if (isInForce(edit)) left.insert(subjectOf(edit));
  }
  const auto fits = [&](const Subject& subject) {
    Edits trial = edits;
    std::erase_if(trial, [&](const ConfigEdit& edit) {
      return subjectOf(edit) != subject && left.contains(subjectOf(edit));
    });
    Report report;
    return configFrom(text, trial, 0, report) != nullptr;
  };
  // One may need another that comes later.
  while (std::erase_if(left, fits) > 0) {
  }
  std::vector<Problem> warnings;
  for (ConfigEdit& edit : edits) {
    if (!isInForce(edit) || !left.contains(subjectOf(edit))) continue;
    for (KeyEdit& change : edit.keys) change.fate = Fate::Superseded;
    warnings.push_back(
        {false, sourceOf(edit), "it does not fit the files any more, and is dropped"});
  }
  return warnings;
}

std::vector<Problem> supersedeEdits(const BatchText& text, Edits& edits) {
  if (std::ranges::none_of(edits, isInForce)) return {};
  FileState files(text);
  std::vector<Problem> warnings;
  for (ConfigEdit& edit : edits) {
    bool any = false;
    for (KeyEdit& change : edit.keys) {
      if (change.fate != Fate::InForce || files.basisOf(edit, change.key) == change.basis) continue;
      change.fate = Fate::Superseded;
      const bool whole = edit.keys.front().key.size() == 1;
      if (whole && std::exchange(any, true)) continue;
      warnings.push_back(
          {false, sourceOf(edit),
           fmt::format("{}{} {} has been edited in its file since, and the file now counts",
                       whole ? "" : change.key + " of ", kindOf(edit.request).word,
                       shown(edit.request.name))});
    }
  }
  return warnings;
}

std::shared_ptr<const Config> addEdit(const Config& inForce, Edits& edits, ConfigEdit edit) {
  checkRequest(edit.request);
  Report report;
  BatchRecords records = inForce.text->recordsIn(inForce.phase, report);
  applyEdits(edits, records);
  edit.number = edits.empty() ? 1 : edits.back().number + 1;
  edit.keys = keysFor(edit.request, records);
  for (const KeyEdit& change : edit.keys) {
    if (upper(edit.request.action).ends_with("MEMBER"))
      refuseIfTimed(*inForce.text, edits, edit.request, change.key);
  }
  FileState files(*inForce.text);
  for (KeyEdit& change : edit.keys) change.basis = files.basisOf(edit, change.key);
  replaceEarlier(edits, edit);
  const bool deletes = edit.keys.front().key == kDelete;
  // What was only ever live needs no mark to stay away.
  if (deletes && edit.keys.front().basis.empty()) edit.keys.front().fate = Fate::Replaced;
  edits.push_back(edit);

  std::shared_ptr<const Config> config = configFrom(inForce.text, edits, inForce.phase, report);
  for (const Problem& problem : report.problems()) {
    if (problem.source == sourceOf(edit)) throw BadValue(problem.message);
    if (problem.isError) throw BadValue(fmt::format("{}: {}", problem.source, problem.message));
  }
  const std::string name(withoutSlash(edit.request.name));
  if (deletes && kindOf(edit.request).word == "usergroup" &&
      (config->systemNames.contains(name) || config->systemNames.contains(name + '/')))
    throw BadValue(fmt::format("a queue, limit or group still names {}", shown(name)));
  if (!deletes && kindOf(edit.request).word == "limit" &&
      std::ranges::count(config->limits, edit.request.name, &LimitConfig::name) == 0)
    throw BadValue("the limit would cap nothing that Ferry can count");
  forgetOldest(edits);
  return config;
}

}  // namespace ferry::conf
