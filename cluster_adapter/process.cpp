#include "cluster_adapter/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "cluster_adapter/text.h"

namespace ferry {
namespace {

constexpr std::size_t kProcFileBytes = 4096;

// `fields` starts at the third field of /proc/PID/stat; `number` is as in proc(5).
std::uint64_t statField(std::string_view fields, int number) {
  for (int field = 3; field < number; ++field) fields.remove_prefix(fields.find(' ') + 1);
  return leadingNumber<std::uint64_t>(fields);
}

// Throws where bootId() would be empty, since a wrong name would make a live process seem dead.
std::string nameOf(pid_t pid, std::uint64_t startTicks) {
  constexpr std::size_t kUuidBytes = 36;
  const Fd boot = openFile("/proc/sys/kernel/random/boot_id", O_RDONLY);
  return fmt::format("{}.{}.{}", pid, startTicks, readUpTo(boot.get(), kUuidBytes));
}

}  // namespace

std::string readProcFile(pid_t pid, std::string_view name) try {
  return readUpTo(openFile(fmt::format("/proc/{}/{}", pid, name), O_RDONLY).get(), kProcFileBytes);
} catch (const std::system_error& error) {
  // A shortage of descriptors or memory must not pass for the end of a process.
  const int code = error.code().value();
  if (code != ENOENT && code != ESRCH && code != EACCES && code != EPERM) throw;
  return "";
}

std::optional<ProcessFacts> processFacts(pid_t pid) {
  const std::string text = readProcFile(pid, "stat");
  const std::size_t nameEnd = text.rfind(") ");
  if (nameEnd == std::string::npos) return std::nullopt;
  const std::string_view fields = std::string_view(text).substr(nameEnd + 2);
  const std::uint64_t childCpuTicks = statField(fields, 16) + statField(fields, 17);
  return ProcessFacts{
      .pid = pid,
      .parent = static_cast<pid_t>(statField(fields, 4)),
      .group = static_cast<pid_t>(statField(fields, 5)),
      .zombie = fields.starts_with('Z') || fields.starts_with('X'),
      .startTicks = statField(fields, 22),
      .cpuTicks = statField(fields, 14) + statField(fields, 15) + childCpuTicks,
      .childCpuTicks = childCpuTicks,
      .residentBytes = statField(fields, 24) * static_cast<std::uint64_t>(::getpagesize()),
      .caughtSignals = statField(fields, 34),
      .stopped = fields.starts_with('T')};
}

std::string processName(pid_t pid) {
  return nameOf(pid, processFacts(pid).value_or(ProcessFacts{}).startTicks);
}

std::optional<pid_t> livingProcess(std::string_view name) {
  const auto pid = leadingNumber<pid_t>(name);
  const std::optional<ProcessFacts> facts = pid > 0 ? processFacts(pid) : std::nullopt;
  if (!facts || facts->zombie || nameOf(pid, facts->startTicks) != name) return std::nullopt;
  return pid;
}

pid_t startRunnerProgram(const std::string& program, const std::string& argument,
                         const std::vector<int>& handed) {
  std::vector<int> descriptors(kFirstHandedFd, kDevNull);
  descriptors.insert(descriptors.end(), handed.begin(), handed.end());
  std::vector<std::string> environment;
  if (const char* zone = std::getenv("TZ")) environment.push_back(std::string("TZ=") + zone);
  return spawn({.program = program,
                .words = {"ferry-runner", argument},
                .environment = std::move(environment),
                .descriptors = std::move(descriptors),
                .folder = "/",
                .isolation = Isolation::Session});
}

}  // namespace ferry
