#include "gateway/config/parse/fields.h"

#include <fmt/core.h>

#include "gateway/config/parse/rule_keys.h"
#include "gateway/config/parse/text.h"
#include "gateway/syntax/words.h"

namespace ferry::conf {

Fields::Fields(const Record& record, Report& report) : record_(record), report_(report) {
  for (const Entry& entry : record.entries) {
    const Entry*& kept = entries_[entry.key];
    if (kept != nullptr && mustBeWrittenOnce(record.section, entry.key)) {
      report.error(entry.keyPlace,
                   fmt::format("{} is repeated; it is already at {}. Write it once, with all that "
                               "it should list",
                               shown(entry.key), kept->keyPlace.source));
    } else if (kept != nullptr) {
      // Shells read lsf.conf too, and scripts append to it, so the same line twice does no harm.
      report.add(entry.key == "LSF_ROOT_USER" && !sameWord(entry.value, kept->value),
                 entry.keyPlace,
                 fmt::format("{} is repeated; this value replaces the one at {}", shown(entry.key),
                             kept->keyPlace.source));
    }
    kept = &entry;
  }
}

void Fields::read(std::string_view key, const Use& use) {
  asked_.push_back(key);
  const auto found = entries_.find(key);
  if (found == entries_.end() || found->second->unset) return;
  try {
    use(*found->second);
  } catch (const BadValue& error) {
    report_.error(found->second->place, fmt::format("{}: {}", key, error.what()));
  } catch (const syntax::Error& error) {
    report_.error(found->second->place, fmt::format("{}: {}", key, printable(error.what())));
  }
}

void Fields::require(std::string_view key) {
  if (!has(key) || entries_.at(key)->unset)
    report_.error(record_.place, fmt::format("this {} has no {}", record_.section, key));
}

void Fields::require(std::string_view key, const Use& use) {
  require(key);
  read(key, use);
}

std::string Fields::readOrWarn(std::string_view key, std::string_view outcome, const Use& use) {
  std::string reason;
  read(key, [&](const Entry& entry) {
    reason = warnIfBad(entry, outcome, report_, [&] { use(entry); });
  });
  return reason;
}

std::vector<const Entry*> Fields::rest() const {
  std::vector<const Entry*> unasked;
  for (const auto& [key, entry] : entries_) {
    if (!isOneOf(key, asked_)) unasked.push_back(entry);
  }
  return unasked;
}

void Fields::ignore(const Entry& entry) {
  if (entry.unset) return;
  report_.warn(entry.keyPlace,
               fmt::format("Ferry has no use for {}; it is ignored", shown(entry.key)));
}

void Fields::refuse(const Entry& entry, std::string_view meant) {
  report_.error(entry.keyPlace,
                fmt::format("{} is not a key of a {} section{}", shown(entry.key), record_.section,
                            meant == entry.key ? "" : didYouMean(meant)));
}

std::string_view Fields::nearestAsked(std::string_view key) const {
  const auto meant =
      std::ranges::find_if(asked_, [&](std::string_view asked) { return resembles(key, asked); });
  return meant == asked_.end() ? "" : *meant;
}

void Fields::warnOfTheRest() {
  for (const Entry* entry : takeTheRest()) ignore(*entry);
}

std::vector<const Entry*> Fields::takeTheRest() {
  std::vector<const Entry*> unused;
  for (const Entry* entry : rest()) {
    std::string_view meant = nearestRuleKey(entry->key);
    if (meant.empty() && !isLookalike(entry->key)) {
      const std::string_view asked = nearestAsked(entry->key);
      if (!asked.empty() && mustBeWrittenOnce(record_.section, asked)) meant = asked;
    }
    meant.empty() ? unused.push_back(entry) : refuse(*entry, meant);
  }
  return unused;
}

void Fields::ignoreTheRest() {
  for (const Entry* entry : rest()) ignore(*entry);
}

void Fields::refuseTheRest() {
  for (const Entry* entry : rest()) refuse(*entry, nearestAsked(entry->key));
}

std::string warnIfBad(const Entry& entry, std::string_view outcome, Report& report,
                      const std::function<void()>& read) {
  std::string problem;
  try {
    read();
    return "";
  } catch (const BadValue& error) {
    problem = printable(error.what());
  } catch (const syntax::Error& error) {
    problem = printable(error.what());
  }
  report.warn(entry.place, fmt::format("{}: {}; {}", entry.key, problem, outcome));
  return fmt::format("{} at {} cannot be used: {}", entry.key, entry.place.source, problem);
}

NameList listOf(const Entry& entry, ListOf kind) {
  NameList list = parseNameList(entry.value, kind);
  list.source = entry.place.source;
  return list;
}

}  // namespace ferry::conf
