// The records that `bconf` can change, and how to find them among those of the files.
#pragma once

#include "gateway/config/readers/batch_text.h"

namespace ferry::conf {

// As KeyEdit::key, these stand for creating and deleting the whole record.
inline constexpr std::string_view kCreate = "+";
inline constexpr std::string_view kDelete = "-";

struct Kind {
  std::string_view word;
  BatchFile file;
  std::string_view section;
  std::string_view nameKey;
  std::string lists;  // These keys have lists of members as their values.
  std::string otherKeys;
};

// Throws BadValue for a word that names no kind.
const Kind& kindOf(const EditConfig& request);

// Returns whether the change sets or removes this key, under either name if the cap has two.
bool covers(const KeyEdit& change, std::string_view key);

// Returns the key's last value, or an empty text if it is unset.
std::string valueIn(const Record& record, std::string_view key);

bool isSubject(const Record& record, const EditConfig& request);
std::vector<Record*> subjectsOf(const EditConfig& request, BatchRecords& records);

// Holds what the files say in all of their phases, without any live change.
class FileState {
 public:
  explicit FileState(const BatchText& text);

  // Returns what the files say of the changed key, or an empty text if they have no such record.
  // For a record that is created or deleted it covers every key, since any edit supersedes the
  // whole.
  std::string basisOf(const ConfigEdit& edit, const KeyEdit& change);

 private:
  const BatchText& text_;
  std::vector<BatchRecords> phases_;
};

}  // namespace ferry::conf
