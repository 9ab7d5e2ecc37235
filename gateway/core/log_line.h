#pragma once

#include <string>

namespace ferry {

// What a line of the log is about, so that a program need not read its words. Each may be empty.
struct LogSubject {
  std::string job;
  std::string peer;
  std::string user;
};

struct LogLine {
  bool warning = false;
  std::string text;
  LogSubject subject;
};

}  // namespace ferry
