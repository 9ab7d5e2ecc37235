#include "platform/host.h"

#include <sodium.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <ctime>
#include <filesystem>

namespace ferry {
namespace {

std::tm localFieldsOf(WallTime time) {
  const std::time_t seconds = std::chrono::floor<Seconds>(time.time_since_epoch()).count();
  std::tm fields{};
  ::localtime_r(&seconds, &fields);
  return fields;
}

}  // namespace

WallTime wallNow() { return std::chrono::floor<Millis>(std::chrono::system_clock::now()); }

SteadyTime steadyNow() { return std::chrono::floor<Millis>(std::chrono::steady_clock::now()); }

Now clockNow() {
  const WallTime wall = wallNow();
  return {wall, steadyNow(), Seconds(localFieldsOf(wall).tm_gmtoff)};
}

std::string strftimeLocal(const char* format, WallTime time) {
  const std::tm fields = localFieldsOf(time);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

std::string shortHostName() {
  utsname names{};
  ::uname(&names);
  const std::string name = static_cast<const char*>(names.nodename);
  return name.substr(0, name.find('.'));
}

std::string hostType() {
  utsname names{};
  ::uname(&names);
  std::string type = static_cast<const char*>(names.machine);
  for (char& letter : type) letter = static_cast<char>(std::toupper(letter));
  return type;
}

std::vector<std::string> ownEnvironment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

std::string programDir() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

std::array<std::uint8_t, 16> randomToken() {
  std::array<std::uint8_t, 16> token{};
  randombytes_buf(token.data(), token.size());
  return token;
}

std::uint64_t randomNumber() {
  std::uint64_t number = 0;
  randombytes_buf(&number, sizeof number);
  return number;
}

}  // namespace ferry
