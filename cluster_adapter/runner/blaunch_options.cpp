#include "cluster_adapter/runner/blaunch_options.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "platform/fd.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kBlanks = " \t\r\n";
// The options of rsh and ssh that take a value.
constexpr std::string_view kValueLetters = "BDEFIJLOQRSWbceiklmopw";
constexpr std::size_t kHostFileBytes = 16 * bounds::kMiB;

// Finds a job's host by its name in any letter case, with or without its domain.
class HostNames {
 public:
  explicit HostNames(const Allocation& allocation) {
    for (const HostTasks& one : allocation) hosts_[lowered(one.host)] = one.host;
    for (const HostTasks& one : allocation) hosts_.try_emplace(shortened(one.host), one.host);
  }

  // Empty if the job has no such host.
  [[nodiscard]] std::string find(const std::string& name) const {
    const std::string exact = valueOf(hosts_, lowered(name));
    return exact.empty() ? valueOf(hosts_, shortened(name)) : exact;
  }

 private:
  static std::string lowered(std::string name) {
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
    return name;
  }
  // An address has no domain.
  static std::string shortened(const std::string& name) {
    const bool address = name.find_first_not_of("0123456789.") == std::string::npos;
    return address ? name : lowered(name.substr(0, name.find('.')));
  }

  Variables hosts_;
};

Words hostsInFile(const std::string& path) {
  std::string text = readUpTo(openFile(path, O_RDONLY).get(), kHostFileBytes + 1);
  if (text.size() > kHostFileBytes) {
    throw std::runtime_error(fmt::format("{}: a host file may have at most {} MiB", path,
                                         kHostFileBytes / bounds::kMiB));
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  Words hosts;
  for (const std::string& line : partsOf(text, "\r\n")) {
    std::ranges::move(partsOf(line.substr(0, line.find('#')), kBlanks), std::back_inserter(hosts));
  }
  return hosts;
}

// Takes the options from the front of `words`.
void takeOptions(std::span<const std::string>& words, BlaunchOptions& options,
                 std::optional<Words>& named) {
  while (!words.empty() && words.front().starts_with('-')) {
    const std::string& option = words.front();
    words = words.subspan(1);
    if (option == "--") return;
    if (option == "-n") options.noInput = true;
    if (option == "-no-shell") options.shell = TaskShell::None;
    if (option == "-use-login-shell") options.shell = TaskShell::Login;
    const bool namesHosts = option == "-u" || option == "-z";
    const bool ignoresValue =
        option.size() == 2 && kValueLetters.find(option[1]) != std::string::npos;
    if (!namesHosts && !ignoresValue) continue;
    if (words.empty()) throw std::runtime_error(option + " needs a value");
    if (namesHosts && named) throw std::runtime_error("give only one of -u, -z and a host");
    if (option == "-u") named = hostsInFile(words.front());
    if (option == "-z") named = partsOf(words.front(), kBlanks);
    words = words.subspan(1);
  }
}

// The first word is a host or the start of the command. A name that is neither the job's host, nor
// a program, nor one of the shell's own words, was meant for a host.
bool isMeantAsHost(std::span<const std::string> words, std::string_view path) {
  static constexpr std::string_view kShellWords =
      " . case cd command eval exec exit export for if read set source time trap ulimit umask unset"
      " until while ";
  const std::string& word = words.front();
  const bool isName = !word.empty() && std::ranges::all_of(word, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
  });
  return words.size() > 1 && isName && findProgram(word, path).empty() &&
         ::access(word.c_str(), X_OK) != 0 &&
         kShellWords.find(" " + word + " ") == std::string::npos;
}

}  // namespace

BlaunchOptions parseBlaunch(std::span<const std::string> words, const Allocation& allocation,
                            std::string_view path) {
  const HostNames known(allocation);
  BlaunchOptions options;
  std::optional<Words> named;
  takeOptions(words, options, named);
  if (!named && !words.empty() &&
      (!known.find(words.front()).empty() || isMeantAsHost(words, path))) {
    named = {words.front()};
    words = words.subspan(1);
    takeOptions(words, options, named);  // rsh has them here too.
  }
  if (words.empty()) throw std::runtime_error("no command is given");
  options.command.assign(words.begin(), words.end());
  if (!named) {
    for (const auto& [host, tasks] : allocation) {
      options.hosts.insert(options.hosts.end(), tasks, host);
    }
    return options;
  }
  if (named->empty()) throw std::runtime_error("the list of hosts is empty");
  for (const std::string& name : *named) {
    if (options.hosts.emplace_back(known.find(name)).empty()) {
      throw std::runtime_error(fmt::format("<{}> is not one of this job's hosts", name));
    }
  }
  return options;
}

}  // namespace ferry
