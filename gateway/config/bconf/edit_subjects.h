// The records that `bconf` can change, and how to find them among those of the files.
#pragma once

#include "gateway/config/readers/batch_text.h"

namespace ferry::conf {

// As KeyEdit::key.
inline constexpr std::string_view kCreate = "+";
inline constexpr std::string_view kDelete = "-";

struct Kind {
  std::string_view word;
  BatchFile file;
  std::string_view section;
  std::string_view nameKey;
  std::string lists;  // Keys whose values have members.
  std::string otherKeys;
};

// Throws BadValue for a word that names no kind.
const Kind& kindOf(const EditConfig& request);

// Whether the change sets or takes out this key. Some caps have two names.
bool covers(const KeyEdit& change, std::string_view key);

// Of a repeated key the last counts.
std::string valueIn(const Record& record, std::string_view key);

bool isSubject(const Record& record, const EditConfig& request);
std::vector<Record*> subjectsOf(const EditConfig& request, BatchRecords& records);

// What the files say, in all of their phases.
class FileState {
 public:
  explicit FileState(const BatchText& text);

  // Empty if they have no such record. A record that is created or deleted stands or falls whole.
  std::string basisOf(const ConfigEdit& edit, const KeyEdit& change);

 private:
  const BatchText& text_;
  std::vector<BatchRecords> phases_;
};

}  // namespace ferry::conf
