#include "cluster_adapter/runner/parallel/launch_board.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>
#include <system_error>
#include <utility>

#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

constexpr std::string_view kBoardFolder = "launches";
constexpr std::string_view kStepPrefix = "step-";
constexpr std::string_view kBackendFile = "backend";
constexpr std::string_view kLaunchHeader = "ferry-launch 1\n";
constexpr std::size_t kOrderBytes = 64 * bounds::kMiB;

// An order's file is a CommandCall whose words start with the working folder and the hosts.
constexpr std::size_t kLeadingWords = 2;

void writeCall(const std::string& path, const CommandCall& call) {
  writeFile(path, std::string(kLaunchHeader) + encode(call), S_IRUSR | S_IWUSR);
}

CommandCall readCall(const std::string& path) {
  const std::string bytes = readUpTo(openFile(path, O_RDONLY).get(), kOrderBytes);
  if (!bytes.starts_with(kLaunchHeader))
    throw std::system_error(EBADMSG, std::generic_category(), path);
  return decode<CommandCall>(std::string_view(bytes).substr(kLaunchHeader.size()));
}

Consumption useIn(const std::string& note) {
  Consumption use;
  Millis::rep millis = 0;
  std::istringstream(note) >> millis >> use.memoryBytes >> use.processPeakBytes >> use.processes;
  use.cpuTime = Millis(millis);
  return use;
}

void add(Consumption& sum, const Consumption& more) {
  sum.cpuTime += more.cpuTime;
  sum.memoryBytes += more.memoryBytes;
  sum.processes += more.processes;
  sum.processPeakBytes = std::max(sum.processPeakBytes, more.processPeakBytes);
}

}  // namespace

PostedOrder::PostedOrder(const AttemptFolder& folder, const LaunchOrder& order)
    : path_(pathIn(folder.file(kBoardFolder), fmt::format("{:016x}", randomNumber()))) {
  CommandCall call{.words = {order.workDir, ""}, .environment = entriesOf(order.variables)};
  for (const std::string& host : order.hosts) call.words.back() += host + " ";
  call.words.insert(call.words.end(), order.words.begin(), order.words.end());
  makeBoard(folder);
  writeCall(path_, call);
}

PostedOrder::~PostedOrder() { ::unlink(path_.c_str()); }

LaunchOrder readOrder(const std::string& path) {
  const CommandCall call = readCall(path);
  if (call.words.size() <= kLeadingWords) {
    throw std::system_error(EBADMSG, std::generic_category(), path);
  }
  return {.hosts = copiedParts(call.words[1], " "),
          .words = {call.words.begin() + kLeadingWords, call.words.end()},
          .variables = variablesOf(call.environment),
          .workDir = call.words[0]};
}

AttemptFolder folderOfOrder(const std::string& path) {
  return AttemptFolder(parentOf(parentOf(path)));
}

// The note includes the time, so that the reader sees a renewal even if the figures are unchanged.
void noteUse(const std::string& path, std::size_t place, const Consumption& use) {
  replaceNote(
      fmt::format("{}.{}", path, place),
      fmt::format("{} {} {} {} {}", use.cpuTime.count(), use.memoryBytes, use.processPeakBytes,
                  use.processes, steadyNow().time_since_epoch().count()));
}

void makeBoard(const AttemptFolder& folder) { ::mkdir(folder.file(kBoardFolder).c_str(), S_IRWXU); }

void noteStepUse(const AttemptFolder& folder, const std::string& step, std::size_t place,
                 const Consumption& use) {
  makeBoard(folder);
  noteUse(pathIn(folder.file(kBoardFolder), std::string(kStepPrefix) + step), place, use);
}

LaunchedUse::LaunchedUse(const AttemptFolder& folder) : board_(folder.file(kBoardFolder)) {}

Consumption LaunchedUse::read() try {
  readNotes();
  return sum_;
} catch (const std::system_error&) {
  return sum_;
}

std::uint64_t LaunchedUse::confirmMemory(std::uint64_t bytesHere) {
  leastHere_ = std::min(leastHere_, bytesHere);
  std::uint64_t least = leastHere_;
  std::uint64_t largest = bytesHere;
  bool roundIsOver = true;
  for (const auto& [name, note] : notes_) {
    least += note.leastBytes;
    largest = std::max(largest, note.bytes);
    roundIsOver = roundIsOver && (note.renewed || note.leastBytes == 0);
  }
  if (roundIsOver) {
    confirmed_ = least;
    leastHere_ = bytesHere;
    for (auto& [name, note] : notes_) {
      note.leastBytes = note.bytes;
      note.renewed = false;
    }
  }
  confirmed_ = std::min(confirmed_, bytesHere + sum_.memoryBytes);
  return std::max(confirmed_, largest);
}

// The notes of an order that is gone are final, so they are added up once and removed.
void LaunchedUse::readNotes() {
  if (!isRealFolder(board_)) return;
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(board_)) {
    names.insert(entry.path().filename());
  }
  std::erase_if(notes_, [&](const auto& note) {
    return !names.contains(note.first) && steadyNow() - note.second.changed > kNoteLifetime;
  });
  Consumption running;
  for (const std::string& name : names) {
    const std::string order = name.substr(0, name.find('.'));
    if (name == order || name.ends_with(kNoteDraftEnd)) continue;
    const std::string path = pathIn(board_, name);
    const bool ofStep = order.starts_with(kStepPrefix);
    const bool orderIsGone = !ofStep && !names.contains(order) && !exists(pathIn(board_, order));
    Note& note = notes_[name];
    if (std::string text = readNote(path).value_or(note.text); text != note.text) {
      note.text = std::move(text);
      note.changed = steadyNow();
      note.renewed = true;
    }
    Consumption use = useIn(note.text);
    const bool isOld = steadyNow() - note.changed > kNoteLifetime;
    const bool ended = ofStep ? use.processes == 0 || isOld : orderIsGone;
    if (ended || isOld) use.memoryBytes = use.processes = 0;
    note.bytes = use.memoryBytes;
    note.leastBytes = std::min(note.leastBytes, note.bytes);
    const bool removed = ended && ::unlink(path.c_str()) == 0;
    if (ofStep) {
      const Millis more = std::max(std::exchange(use.cpuTime, {}) - steps_[order], Millis(0));
      steps_[order] += more;
      ended_.cpuTime += more;
    }
    add(removed ? ended_ : running, use);
    if (removed) notes_.erase(name);
  }
  add(running, ended_);
  sum_ = running;
}

void saveBackendVariables(const AttemptFolder& folder, const Variables& inherited) {
  writeCall(folder.file(kBackendFile), {.environment = entriesOf(inherited)});
}

Variables savedBackendVariables(const AttemptFolder& folder) {
  return variablesOf(readCall(folder.file(kBackendFile)).environment);
}

}  // namespace ferry
