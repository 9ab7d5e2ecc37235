// Checks one `bconf` request, and turns it into changes of keys.
#include <fmt/core.h>

#include "gateway/config/bconf/edit_subjects.h"
#include "gateway/config/bconf/live_edits.h"
#include "gateway/config/parse/text.h"
#include "gateway/syntax/words.h"

namespace ferry::conf {
namespace {

constexpr std::size_t kMaxInForce = 10'000;
constexpr std::size_t kSpentKept = 1000;

// Refuses to add or remove members of a list that differs between `#if time()` branches, since the
// one new list would replace them all.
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

bool anyCovers(const std::vector<KeyEdit>& changes, std::string_view key) {
  return std::ranges::any_of(changes, [&](const KeyEdit& change) { return covers(change, key); });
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
    if (anyCovers(keys, entry->key)) throw BadValue(entry->key + " is given twice");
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
  // Every user exists, with or without a row, so `update` makes the row if it is missing.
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
      const bool replaced =
          latest.keys.front().key == kDelete || anyCovers(latest.keys, change.key);
      if (replaced && change.fate == EditStatus::InForce) change.fate = EditStatus::Replaced;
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

std::shared_ptr<const Config> addEdit(const Config& inForce, Edits& edits, ConfigEdit edit) {
  checkRequest(edit.request);
  Report report;
  BatchRecords records = inForce.text->recordsIn(inForce.phase, report);
  applyEdits(edits, records);
  edit.number = edits.empty() ? 1 : edits.back().number + 1;
  edit.keys = keysFor(edit.request, records);
  for (const KeyEdit& change : edit.keys) {
    if (upperCase(edit.request.action).ends_with("MEMBER"))
      refuseIfTimed(*inForce.text, edits, edit.request, change.key);
  }
  FileState files(*inForce.text);
  for (KeyEdit& change : edit.keys) change.basis = files.basisOf(edit, change);
  replaceEarlier(edits, edit);
  const bool deletes = edit.keys.front().key == kDelete;
  // A record that only bconf made is not in the files, so its deletion need not stay in force.
  if (deletes && edit.keys.front().basis.empty()) edit.keys.front().fate = EditStatus::Replaced;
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
