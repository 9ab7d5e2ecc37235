#pragma once

#include <atomic>
#include <memory>
#include <string_view>

#include "gateway/core/log_line.h"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace ferry {

// Lines on standard error. Control characters are escaped, since the text may be a user's or a
// peer's. Any thread may call any method.
class Log {
 public:
  Log();

  // From now on each line is a JSON object, with the subject in fields of its own.
  void useJson(bool json) { json_ = json; }

  void inform(std::string_view text, const LogSubject& subject = {}) const;
  void warn(std::string_view text, const LogSubject& subject = {}) const;
  void error(std::string_view text) const;

 private:
  enum class Level : std::uint8_t { Info, Warning, Error };

  void write(Level level, std::string_view text, const LogSubject& subject) const;

  std::shared_ptr<spdlog::logger> asText_;
  std::shared_ptr<spdlog::logger> asJson_;
  std::atomic<bool> json_ = false;
};

}  // namespace ferry
