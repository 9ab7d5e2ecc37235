#include "tests/bench/rig.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <sstream>

namespace ferry::bench {

double memoryOf(pid_t process, std::string_view field) {
  const std::string status = test::readFile(fmt::format("/proc/{}/status", process));
  const std::size_t at = status.find(field);
  return at == std::string::npos ? 0 : 1024 * std::stod(status.substr(at + field.size()));
}

double cpuSecondsOf(pid_t process) {
  clockid_t clock = 0;
  timespec used{};
  if (::clock_getcpuclockid(process, &clock) != 0) throw std::runtime_error("a process has ended");
  checked(::clock_gettime(clock, &used), "clock_gettime");
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

Traffic trafficFrom(const Cluster& cluster) {
  Traffic sent;
  std::istringstream words(
      cluster.output(fmt::format("ss -HOtinp | grep pid={}, | tr : ' '", cluster.pid())));
  for (std::string word, last; words >> word; last = word) {
    if (last == "data_segs_out") sent.segments += std::stod(word);
    if (last == "bytes_sent") sent.bytes += std::stod(word);
  }
  if (sent.segments == 0) throw std::runtime_error("ss shows no connection of the gateway");
  return sent;
}

Samples spansOf(const std::string& text) {
  std::istringstream stamps(text);
  Samples millis;
  for (std::int64_t from = 0, to = 0; stamps >> from >> to;)
    millis.push_back(static_cast<double>(to - from) / 1e6);
  return millis;
}

double secondsOf(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::vector<std::string> loginVariables() {
  std::vector<std::string> entries{std::string("HOME=") + ::getpwuid(::getuid())->pw_dir};
  for (unsigned tool = 1; tool <= 60; ++tool) {
    entries.push_back(fmt::format("TOOL{0}_ROOT=/opt/software/linux/tool{0}-{1}.{2}-{3:016x}/lib64",
                                  tool, tool % 7, tool % 11,
                                  std::hash<std::string>()(std::to_string(tool))));
  }
  return entries;
}

void takeLoginVariables() {
  const std::string temporary = std::filesystem::temp_directory_path();
  ::clearenv();
  ::setenv("PATH", "/usr/bin:/bin", 1);
  ::setenv("TMPDIR", temporary.c_str(), 1);
  for (const std::string& entry : loginVariables()) {
    const std::size_t equals = entry.find('=');
    ::setenv(entry.substr(0, equals).c_str(), entry.substr(equals + 1).c_str(), 1);
  }
}

Pair::Pair(const PairSettings& settings, const std::function<void(Pair&)>& prepare)
    : west(machine.binDir(), machine.dir().path(), "west", settings.westsSlots) {
  const std::string target = "SNDJOBS_TO = normal@west";
  east.write("lsb.queues",
             queueSection("normal", {target}) + queueSection("away", {target, "HOSTS = none"}));
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", settings.westsQueue}));
  east.trust(west);
  west.trust(east);
  if (settings.oneWayDelay > Millis(0)) {
    relay.emplace(west.port(), settings.oneWayDelay);
    setKey(east, "ADDRESS", relay->address());
    west.output("sed -i /^ADDRESS/d west/ferry.conf");
  }
  for (const Cluster* cluster : {&west, &east}) cluster->append("lsf.conf", "LSF_ROOT_USER=Y\n");
  if (prepare) prepare(*this);
  for (Cluster* cluster : {&west, &east}) {
    if (!cluster->isStarted()) cluster->start();
  }
  east.awaitLink(west);
}

void Pair::fillSlots() const {
  east.output("bsub sleep 3600; bsub sleep 3600");
  awaitJobs("RUN", 2);
}

void Pair::awaitJobs(std::string_view state, std::size_t jobs) const {
  const std::string count = fmt::format("bjobs -u all -a -noheader -o stat | grep -c {}", state);
  demo::awaitThat(fmt::format("{} jobs are {}", jobs, state),
                  [&] { return east.run(count).out == fmt::format("{}\n", jobs); });
}

void setKey(const Cluster& cluster, std::string_view key, std::string_view value) {
  cluster.output(fmt::format(
      "f=$FERRY_ENVDIR/ferry.conf; if grep -q '^{0} ' $f; then sed -i 's|^{0} .*|{0} = {1}|' $f; "
      "else sed -i '/^End Gateway/i {0} = {1}' $f; fi",
      key, value));
}

}  // namespace ferry::bench
