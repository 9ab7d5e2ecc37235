#include "cluster_adapter/runner/parallel/blaunch_options.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <utility>

#include "platform/fd.h"
#include "platform/host.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kBlanks = " \t\r\n";
// -u, -z, and the options of rsh and ssh that take a value.
constexpr std::string_view kValueLetters = "BDEFIJLOQRSWbceiklmopuwz";
constexpr std::size_t kHostFileBytes = 16 * bounds::kMiB;

// Finds a job's host by its name in any letter case, with or without its domain. `localhost`
// and the machine's own name stand for the host that this process is on.
class HostNames {
 public:
  HostNames(const Allocation& allocation, const std::string& node) {
    for (const HostTasks& one : allocation) hosts_[lowered(one.host)] = one.host;
    for (const HostTasks& one : allocation) hosts_.try_emplace(shortened(one.host), one.host);
    std::string here = find(node);
    if (here.empty()) here = find(shortHostName());
    if (here.empty()) here = allocation.front().host;
    for (const std::string& name : Words{shortHostName(), "localhost", "127.0.0.1"}) {
      hosts_.try_emplace(lowered(name), here);
    }
  }

  [[nodiscard]] bool hasInFull(const std::string& name) const {
    return !name.empty() && lowered(find(name)) == lowered(name);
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
  for (const std::string& line : copiedParts(text, "\r\n")) {
    std::ranges::move(copiedParts(line.substr(0, line.find('#')), kBlanks),
                      std::back_inserter(hosts));
  }
  return hosts;
}

// Takes the value of the letter at `at`: the rest of its word, or else the next word.
std::string takeValue(const std::string& option, std::size_t at,
                      std::span<const std::string>& words) {
  if (at + 1 < option.size()) return option.substr(at + 1);
  if (words.empty()) throw std::runtime_error(option + " needs a value");
  return std::exchange(words, words.subspan(1)).front();
}

// Takes the options from the front of `words`. Letters may share a word, as for getopt.
void takeOptions(std::span<const std::string>& words, BlaunchOptions& options,
                 std::optional<Words>& named) {
  while (!words.empty() && words.front().starts_with('-')) {
    const std::string& option = words.front();
    words = words.subspan(1);
    if (option == "--") return;
    if (option == "-no-shell" || option == "-use-login-shell") {
      options.shell = option == "-no-shell" ? TaskShell::None : TaskShell::Login;
      continue;
    }
    if (option.starts_with("--")) continue;
    const std::size_t at = option.find_first_of(kValueLetters);
    if (option.find('n') < at) options.noInput = true;
    if (at == std::string::npos) continue;
    const std::string value = takeValue(option, at, words);
    if (option[at] != 'u' && option[at] != 'z') continue;
    if (named) throw std::runtime_error("give only one of -u, -z and a host");
    named = option[at] == 'u' ? hostsInFile(value) : copiedParts(value, kBlanks);
  }
}

bool isCommand(const std::string& word, std::string_view path) {
  static constexpr std::string_view kShellWords =
      " . case cd command eval exec exit export for if read set source time trap ulimit umask unset"
      " until while ";
  std::error_code missing;
  return !findProgram(word, path).empty() ||
         (std::filesystem::is_regular_file(word, missing) && ::access(word.c_str(), X_OK) == 0) ||
         kShellWords.find(" " + word + " ") != std::string::npos;
}

// The first word is a host or the start of the command. Only a host's full name beats a command,
// and a name that is neither was meant for a host.
bool isMeantAsHost(std::span<const std::string> words, const HostNames& known,
                   std::string_view path) {
  const std::string& word = words.front();
  if (known.hasInFull(word)) return true;
  const bool isName = !word.empty() && std::ranges::all_of(word, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
  });
  return isName && !isCommand(word, path) && (words.size() > 1 || !known.find(word).empty());
}

}  // namespace

BlaunchOptions parseBlaunch(std::span<const std::string> words, const Allocation& allocation,
                            std::string_view path, const std::string& node) {
  const HostNames known(allocation, node);
  BlaunchOptions options;
  std::optional<Words> named;
  takeOptions(words, options, named);
  if (!named && !words.empty() && isMeantAsHost(words, known, path)) {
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
