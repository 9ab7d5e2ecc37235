#include "gateway/config/bconf/live_edits.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/config/bconf/edit_subjects.h"
#include "gateway/config/parse/text.h"

namespace ferry::conf {
namespace {

// Live changes are ordered after every line of the files.
constexpr std::size_t kFirstPlace = 1'000'000'000;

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
      std::erase_if(record->entries, [&](const Entry& entry) { return covers(change, entry.key); });
      if (!change.value.empty())
        record->entries.push_back({change.key, change.value, place, place});
    }
  }
}

// Moves each group that bconf made above the first group that names it. A group must be defined
// before it is used, and applyEdits() has appended these at the end.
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

}  // namespace

Source sourceOf(const ConfigEdit& edit) { return fmt::format("bconf change {}", edit.number); }

bool isInForce(const ConfigEdit& edit) {
  return std::ranges::count(edit.keys, EditStatus::InForce, &KeyEdit::fate) > 0;
}

void applyEdits(std::span<const ConfigEdit> edits, BatchRecords& records) {
  for (const ConfigEdit& edit : edits) {
    for (const KeyEdit& change : edit.keys) {
      if (change.fate == EditStatus::InForce) apply(edit, change, records);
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
  // The changes of one record may fit only once those of a later record are in, so this repeats.
  while (std::erase_if(left, fits) > 0) {
  }
  std::vector<Problem> warnings;
  for (ConfigEdit& edit : edits) {
    if (!isInForce(edit) || !left.contains(subjectOf(edit))) continue;
    for (KeyEdit& change : edit.keys) change.fate = EditStatus::Superseded;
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
      if (change.fate != EditStatus::InForce || files.basisOf(edit, change) == change.basis)
        continue;
      change.fate = EditStatus::Superseded;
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

}  // namespace ferry::conf
