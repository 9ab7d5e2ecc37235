#include "gateway/daemon/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <cctype>

namespace ferry {
namespace {

void write(spdlog::logger& logger, spdlog::level::level_enum level, std::string_view text) {
  std::string line;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::iscntrl(byte) != 0) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += character;
    }
  }
  logger.log(level, spdlog::string_view_t(line));
}

}  // namespace

Log::Log()
    : logger_(std::make_shared<spdlog::logger>("ferryd",
                                               std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  logger_->set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
}

void Log::inform(std::string_view text) const { write(*logger_, spdlog::level::info, text); }
void Log::warn(std::string_view text) const { write(*logger_, spdlog::level::warn, text); }
void Log::error(std::string_view text) const { write(*logger_, spdlog::level::err, text); }

}  // namespace ferry
