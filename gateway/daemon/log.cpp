#include "gateway/daemon/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

#include "gateway/config/parse/text.h"

namespace ferry {
namespace {

std::shared_ptr<spdlog::logger> loggerWith(const std::string& pattern) {
  auto logger =
      std::make_shared<spdlog::logger>("ferryd", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_pattern(pattern);
  return logger;
}

std::string jsonFields(std::string_view text, const LogSubject& subject) {
  const auto field = [](std::string_view name, const std::string& value) {
    return value.empty() ? "" : fmt::format(R"(,"{}":{})", name, jsonString(value));
  };
  return R"("message":)" + jsonString(text) + field("job", subject.job) +
         field("peer", subject.peer) + field("user", subject.user);
}

}  // namespace

Log::Log()
    : asText_(loggerWith("%Y-%m-%d %H:%M:%S.%e %l: %v")),
      asJson_(loggerWith(R"({"time":"%Y-%m-%dT%H:%M:%S.%e%z","level":"%l",%v})")) {}

void Log::inform(std::string_view text, const LogSubject& subject) const {
  write(Level::Info, text, subject);
}

void Log::warn(std::string_view text, const LogSubject& subject) const {
  write(Level::Warning, text, subject);
}

void Log::error(std::string_view text) const { write(Level::Error, text, {}); }

void Log::write(Level level, std::string_view text, const LogSubject& subject) const {
  constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  const bool json = json_;
  const std::string line = json ? jsonFields(text, subject) : printable(text);
  (json ? asJson_ : asText_)
      ->log(kLevels.at(static_cast<std::size_t>(level)), spdlog::string_view_t(line));
}

}  // namespace ferry
