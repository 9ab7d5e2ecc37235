// A line that the core wants logged, with the job, peer and user that it is about.
#pragma once

#include <string>

#include "schema/logic/lsf_words.h"

namespace ferry {

// What a line of the log is about, so that a program need not read its words. Each may be empty.
struct LogSubject {
  std::string job;
  std::string peer;
  std::string user;
};

// Names the job as `cluster`'s own users would.
inline LogSubject attemptSubject(const AttemptKey& key, const std::string& cluster,
                                 std::string user) {
  if (key.origin != cluster) return {toString(key.job()), key.origin, std::move(user)};
  return {toString(JobRef{"", key.id, key.index}), "", std::move(user)};
}

struct LogLine {
  bool warning = false;
  std::string text;
  LogSubject subject;
};

}  // namespace ferry
