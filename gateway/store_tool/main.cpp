// `ferry backup`, `ferry restore` and `ferry store`, which `ferry` hands over to this program.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <thread>

#include "gateway/commands/session.h"
#include "gateway/config/files.h"
#include "gateway/daemon/state_dir.h"
#include "gateway/documents/json.h"
#include "gateway/reports/progress.h"
#include "platform/frames.h"
#include "platform/host.h"
#include "platform/version.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"
#include "storage/maintenance.h"

namespace ferry {
namespace {

constexpr int kMisused = 2;
// How long a backup waits for a starting gateway, which has the store open but does not listen yet.
constexpr Seconds kStartPatience{150};
constexpr const char* kStartAgain =
    "Start ferryd. Jobs from before now wait until every peer has reconciled.";

struct Call {
  std::optional<std::string> folder;
  Commands commands = Commands::Hidden;
  bool json = false;
};

void say(const std::string& line) { print(printable(line) + '\n'); }

ClientConfig gateway() { return loadClientConfig(envDirFromEnvironment()); }

std::string storeOf(const Call& call) {
  return call.folder ? *call.folder : storeIn(gateway().stateDir);
}

// Returns the size of the backup, or nothing if no gateway answers or it is busy.
std::optional<std::uint64_t> askForBackup(const std::string& stateDir, const BackupOrder& order) {
  std::optional<std::string> bytes;
  try {
    const Fd socket = connectUnix(stateDir, kSocketName);
    sendFrame(socket.get(), encode(Request{.body = Backup{order.token, order.folder}}));
    bytes = receiveFrame(socket.get(), bounds::kMiB);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::permission_denied) throw;
  }
  if (!bytes) return std::nullopt;
  const ReplyBody reply = decode<Reply>(*bytes).body;
  if (const auto* done = std::get_if<BackedUp>(&reply)) return done->bytes;
  const auto& failure = std::get<Failure>(reply);
  if (failure.kind != FailureKind::Busy) throw RequestFailed(failure);
  return std::nullopt;
}

std::uint64_t bytesIn(const std::filesystem::path& folder) {
  std::uint64_t sum = 0;
  std::error_code gone;
  for (std::filesystem::recursive_directory_iterator entry(folder, gone);
       !gone && entry != end(entry); entry.increment(gone)) {
    std::error_code noFile;
    const std::uintmax_t bytes = entry->file_size(noFile);
    sum += noFile ? 0 : bytes;
  }
  return sum;
}

// Measures progress from the size of the folder `to`.partial-XXXXXX, in which a backup or a restore
// builds its copy.
ProgressLine watchCopy(std::string label, const std::string& from, const std::string& to) {
  const std::filesystem::path target = conf::absolutePath(to);
  return {std::move(label), [target, total = bytesIn(from)] {
            Copied copied{.totalBytes = total};
            std::error_code gone;
            for (std::filesystem::directory_iterator entry(target.parent_path(), gone);
                 !gone && entry != end(entry); entry.increment(gone)) {
              if (entry->path().string().starts_with(target.string() + ".partial-"))
                copied.bytes += bytesIn(*entry);
            }
            return copied;
          }};
}

std::uint64_t backUpRunningOrStopped(const std::string& stateDir, const BackupOrder& order) {
  const ProgressLine progress = watchCopy("Backing up", storeIn(stateDir), order.folder);
  const SteadyTime deadline = steadyNow() + kStartPatience;
  for (;; std::this_thread::sleep_for(Millis(200))) {
    if (const auto bytes = askForBackup(stateDir, order)) return *bytes;
    try {
      return backUpStore(storeIn(stateDir), order);
    } catch (const StoreInUse&) {
      if (steadyNow() > deadline) throw;
    }
  }
}

int backUp(const Call& call) {
  const BackupOrder order{std::filesystem::absolute(*call.folder), randomToken()};
  const std::uint64_t bytes = backUpRunningOrStopped(gateway().stateDir, order);
  say(fmt::format("Backed up to {} ({} bytes).", order.folder, bytes));
  return 0;
}

void sayWhereKept(const std::optional<std::string>& aside) {
  if (aside) say(fmt::format("The store that was there is kept in {}.", *aside));
}

int restore(const Call& call) {
  const ClientConfig config = gateway();
  const Fd lock = borrowStateDir(config.stateDir, config.envDir);
  const std::string store = storeIn(config.stateDir);
  std::optional progress = watchCopy("Restoring", *call.folder, store);
  const auto aside = restoreStore(*call.folder, store, config.cluster);
  progress.reset();
  say(fmt::format("Restored the store of cluster {} from {}.", config.cluster, *call.folder));
  sayWhereKept(aside);
  say(kStartAgain);
  return 0;
}

int verify(const Call& call) {
  const std::string folder = storeOf(call);
  if (call.json) {
    Json problems = Json::array();
    const Verified verified =
        verifyStore(folder, [&](const std::string& line) { problems.push_back(printable(line)); });
    print(dumped({{"folder", printable(folder)},
                  {"sound", verified.problems == 0},
                  {"records", verified.records},
                  {"problems", problems}}));
    return verified.problems == 0 ? 0 : 1;
  }
  const Verified verified = verifyStore(folder, say);
  say(verified.problems == 0 ? fmt::format("{} is sound: {} records.", folder, verified.records)
                             : fmt::format("{} is damaged. `ferry store salvage{}` keeps what can "
                                           "be read.",
                                           folder, call.folder ? " DIR" : ""));
  return verified.problems == 0 ? 0 : 1;
}

int dump(const Call& call) {
  const auto record = [](const std::string& json) { print(json + '\n'); };
  return dumpStore(storeOf(call), call.commands, record, printError) ? 0 : 1;
}

int salvage(const Call& call) {
  const ClientConfig config = gateway();
  const std::string ownStore = storeIn(config.stateDir);
  const std::string folder = call.folder.value_or(ownStore);
  const std::optional<std::string> aside = salvageStore(folder, config.cluster, say);
  say(aside ? fmt::format("Salvaged {}.", folder)
            : fmt::format("{} is sound, and is left as it is.", folder));
  sayWhereKept(aside);
  std::error_code noStore;
  const bool own = std::filesystem::equivalent(folder, ownStore, noStore);
  if (aside) say(own ? kStartAgain : "`ferry restore DIR` makes it the gateway's store.");
  return 0;
}

struct Command {
  std::string_view name;
  std::string_view arguments;
  int (*run)(const Call&);
  std::string_view help;
};

constexpr std::array kCommands{
    Command{"backup", "DIR", backUp,
            "Copies the store, as it is at one moment, to the new folder DIR. The gateway may be\n"
            "running or stopped. For the gateway's own user and root.\n\n"
            "Example: ferry backup /var/backups/ferry-$(date +%F)\n"},
    Command{"restore", "DIR", restore,
            "Puts a copy of the backup DIR in the place of the store, which is moved aside. Stop\n"
            "ferryd first. Jobs from before then wait until every peer has reconciled.\n\n"
            "Example: ferry restore /var/backups/ferry-2026-03-01\n"},
    Command{"store verify", "[--json] [DIR]", verify,
            "Checks the files and records of the backup DIR, or of the stopped gateway's store.\n"
            "Exits with 0 only if they are sound.\n\n"
            "Example: ferry backup copy && ferry store verify copy\n"},
    Command{
        "store dump", "[--contents] [DIR]", dump,
        "Prints each record of the backup DIR, or of the stopped gateway's store, as a line of\n"
        "JSON. Commands, scripts and environments are shown only with --contents.\n\n"
        "Example: ferry store dump copy | jq 'select(.kind == \"job\").value.id'\n"},
    Command{
        "store salvage", "[DIR]", salvage,
        "Makes a usable store from what can be read of the stopped gateway's damaged one, or of\n"
        "the backup DIR, and says what was lost. The damaged store is moved aside.\n\n"
        "Example: ferry store verify || ferry store salvage\n"},
};

std::string usageOf(const Command& command) {
  return fmt::format("Usage: ferry {} {}\n\n{}", command.name, command.arguments, command.help);
}

bool asksForHelp(const std::string& word) { return word == "-h" || word == "--help"; }

int misused(const std::string& problem, std::string_view name) {
  printError(fmt::format("ferry: {}; see `ferry {} --help`", problem, name));
  return kMisused;
}

int run(const Command& command, std::span<const std::string> words) {
  Call call;
  bool optionsOver = false;
  for (const std::string& word : words) {
    if (optionsOver || !word.starts_with('-')) {
      if (call.folder || word.empty()) return misused("give one folder", command.name);
      call.folder = word;
    } else if (asksForHelp(word)) {
      print(usageOf(command));
      return 0;
    } else if (word == "--contents" && command.run == dump) {
      call.commands = Commands::Shown;
    } else if (word == "--json" && (command.run == verify || command.run == dump)) {
      call.json = true;
    } else if (word == "--") {
      optionsOver = true;
    } else {
      return misused("unknown option " + word, command.name);
    }
  }
  if (!call.folder && command.arguments == "DIR") return misused("DIR is required", command.name);
  try {
    return command.run(call);
  } catch (const StoreInUse& error) {
    const bool reads = command.run == verify || command.run == dump;
    throw StoreInUse(fmt::format("{}; stop ferryd first{}", error.what(),
                                 reads ? ", or name a folder that `ferry backup` made" : ""));
  }
}

int dispatch(std::span<const std::string> words) {
  std::string name;
  for (std::size_t taken = 0; taken < std::min<std::size_t>(2, words.size());) {
    name += (name.empty() ? "" : " ") + words[taken++];
    const auto* command = std::ranges::find(kCommands, name, &Command::name);
    if (command != kCommands.end()) return run(*command, words.subspan(taken));
  }
  if (std::ranges::none_of(words, asksForHelp)) {
    return misused("say verify, dump or salvage", "store");
  }
  std::string help;
  for (const Command& command : kCommands) help += (help.empty() ? "" : "\n") + usageOf(command);
  print(help);
  return 0;
}

}  // namespace
}  // namespace ferry

int main(int argc, char** argv) {
  try {
    if (ferry::answersVersion({argv, static_cast<std::size_t>(argc)})) return 0;
    return ferry::dispatch(std::vector<std::string>(std::next(argv), std::next(argv, argc)));
  } catch (const std::exception& error) {
    ferry::printError(fmt::format("ferry: {}", error.what()));
    return 1;
  }
}
