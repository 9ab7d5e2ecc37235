#pragma once

#include <memory>
#include <string_view>

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace ferry {

// Lines on standard error. Control characters are escaped, since the text may be a user's or a
// peer's. Any thread may write.
class Log {
 public:
  Log();

  void inform(std::string_view text) const;
  void warn(std::string_view text) const;
  void error(std::string_view text) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace ferry
