// The last step of reading LSF's syntax. It hands a record's values to the readers that ask for
// them, and reports the keys that none asked for.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/config/parse/sections.h"
#include "gateway/config/parse/values.h"

namespace ferry::conf {

// It keeps references to the record, the report and each key passed to it, so they must outlive it.
class Fields {
 public:
  using Use = std::function<void(const Entry&)>;

  // Reports a repeated key as an error if it is part of a rule. For any other key the last value
  // wins, with a warning.
  Fields(const Record& record, Report& report);

  // Calls `use` if the key has a value. A BadValue or a syntax::Error from it becomes an error at
  // that line.
  void read(std::string_view key, const Use& use);
  // Reports an error unless the key has a value.
  void require(std::string_view key);
  void require(std::string_view key, const Use& use);
  // Works like read(), but a bad value is only a warning. See warnIfBad() for `outcome` and the
  // result.
  std::string readOrWarn(std::string_view key, std::string_view outcome, const Use& use);

  template <class Target, class Parse>
  void set(std::string_view key, Target& target, Parse parse) {
    read(key, [&](const Entry& entry) { target = parse(entry.value); });
  }

  // Returns whether the key is written, even with no value.
  [[nodiscard]] bool has(std::string_view key) const { return entries_.contains(key); }

  // Ends one of LSF's sections. Each key that was not asked for gets a warning, or an error if it
  // resembles the key of a rule.
  void warnOfTheRest();
  // Does the same, but returns the entries in place of warning of them.
  std::vector<const Entry*> takeTheRest();
  // Ends one of LSF's sections that holds no rules. Each such key gets a warning.
  void ignoreTheRest();
  // Ends one of Ferry's own sections. Each such key gets an error.
  void refuseTheRest();

 private:
  [[nodiscard]] std::vector<const Entry*> rest() const;
  [[nodiscard]] std::string_view nearestAsked(std::string_view key) const;
  void ignore(const Entry& entry);
  void refuse(const Entry& entry, std::string_view meant);

  const Record& record_;
  Report& report_;
  std::map<std::string_view, const Entry*> entries_;
  std::vector<std::string_view> asked_;
};

// Calls `read`, and turns a BadValue or a syntax::Error from it into a warning that ends in
// `outcome`. Returns the problem, worded as a reason to refuse a job, or an empty text.
std::string warnIfBad(const Entry& entry, std::string_view outcome, Report& report,
                      const std::function<void()>& read);

// Calls parseNameList(), and records the entry's place as the list's source.
NameList listOf(const Entry& entry, ListOf kind);

}  // namespace ferry::conf
