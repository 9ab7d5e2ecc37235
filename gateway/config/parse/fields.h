// The last step of reading LSF's syntax: hands a record's values to whoever asks for them, and
// reports the keys that nobody did.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/config/parse/sections.h"
#include "gateway/config/parse/values.h"

namespace ferry::conf {

// Refers to the record, the report and each key passed to it, which must outlive it.
class Fields {
 public:
  using Use = std::function<void(const Entry&)>;

  // A repeated key of a rule is an error. Of any other the last wins, with a warning.
  Fields(const Record& record, Report& report);

  // Calls `use` if the key has a value. A BadValue or a syntax::Error from it becomes an error at
  // that line.
  void read(std::string_view key, const Use& use);
  // Reports an error unless the key has a value.
  void require(std::string_view key);
  void require(std::string_view key, const Use& use);
  // The same as read(), with the outcome and the result of warnIfBad().
  std::string readOrWarn(std::string_view key, std::string_view outcome, const Use& use);

  template <class Target, class Parse>
  void set(std::string_view key, Target& target, Parse parse) {
    read(key, [&](const Entry& entry) { target = parse(entry.value); });
  }

  // Whether the key is written, even with no value.
  [[nodiscard]] bool has(std::string_view key) const { return entries_.contains(key); }

  // For LSF's sections: a warning for each key not asked for, or an error if it is like a rule's.
  void warnOfTheRest();
  // For LSF's sections that hold no rules: a warning for each.
  void ignoreTheRest();
  // For Ferry's own sections: an error for each.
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

// Calls `read`, and makes a BadValue or a syntax::Error from it a warning that ends in `outcome`.
// Returns the problem as a reason to refuse a job, or empty.
std::string warnIfBad(const Entry& entry, std::string_view outcome, Report& report,
                      const std::function<void()>& read);

// parseNameList(), with the entry as the list's source.
NameList listOf(const Entry& entry, ListOf kind);

}  // namespace ferry::conf
