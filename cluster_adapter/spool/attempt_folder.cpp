#include "cluster_adapter/spool/attempt_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <sstream>
#include <system_error>
#include <tuple>

#include "cluster_adapter/process.h"
#include "cluster_adapter/registry/backends.h"
#include "cluster_adapter/spool/spool_room.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/run_bounds.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

constexpr std::string_view kHeader = "ferry-spool 1\n";
// The manifest has a version of its own, so that an older runner refuses it instead of running the
// job without checking its folders.
constexpr std::string_view kManifestHeader = "ferry-spool 3\n";
constexpr std::string_view kEarlierManifestHeader = "ferry-spool 2\n";
constexpr std::string_view kGatewayClaim = "ferry-claim 1 gateway";
constexpr std::string_view kRunnerClaim = "ferry-claim 1 runner";
constexpr std::string_view kOtherHomeClaim = "ferry-claim 1 declined home";
constexpr std::string_view kOtherFolderClaim = "ferry-claim 1 declined folder";

// The number of a Cause follows.
constexpr std::string_view kCauseClaim = "ferry-claim 1 declined for ";
constexpr std::string_view kManifestFile = "sheet";
constexpr std::string_view kClaimFile = "claim";
constexpr std::string_view kRequestFile = "request";
// A spare hard link to the manifest. On a full disk the request is encoded in this link's name,
// since renaming needs neither a block nor an inode.
constexpr std::string_view kSpareName = "request.spare";
constexpr std::string_view kNamedRequestStart = "request=";
constexpr std::string_view kEndedFile = "ended";

constexpr std::size_t kStatusBytes = 256 * bounds::kKiB;
constexpr std::size_t kRequestBytes = bounds::kMiB;

enum class Sync : std::uint8_t { No, Yes };

void writeVersioned(const std::string& path, std::string_view header, std::string_view message,
                    Sync sync) {
  removeTree(path, [] {});
  const Fd file = openFile(path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  writeAll(file.get(), header);
  writeAll(file.get(), message);
  sync == Sync::Yes ? syncFile(file, path) : flushFile(file);
}

void replaceVersioned(const std::string& path, std::string_view message, Sync sync) {
  const std::string draft = path + ".new";
  writeVersioned(draft, kHeader, message, sync);
  if (isRealFolder(path)) removeTree(path, [] {});
  checked(std::rename(draft.c_str(), path.c_str()), path);
  if (sync == Sync::Yes) syncFolder(parentOf(path));
}

template <class T>
std::optional<T> readVersioned(const std::string& path, std::size_t maxBytes) try {
  const std::string bytes = readAt(openSpooled(path), 0, maxBytes + 1);
  const bool known = bytes.starts_with(kHeader) ||
                     (std::is_same_v<T, Assignment> && (bytes.starts_with(kManifestHeader) ||
                                                        bytes.starts_with(kEarlierManifestHeader)));
  if (bytes.size() > maxBytes || !known) return std::nullopt;
  return decode<T>(std::string_view(bytes).substr(kHeader.size()));
} catch (const DecodeError&) {
  return std::nullopt;
}

// Encodes the status within kStatusBytes, however many hosts and files the job has.
std::string encodeBounded(RunStatus status) {
  boundHosts(status.start);
  if (status.result) boundReturnedFiles(*status.result);
  return encode(status);
}

std::optional<RunStatus> readResult(const std::string& path) {
  std::optional<RunStatus> status = readVersioned<RunStatus>(path, kStatusBytes);
  return status && status->result ? status : std::nullopt;
}

// Empty if there is none.
std::string findNamedRequest(const std::string& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().filename().native().starts_with(kNamedRequestStart))
      return entry.path().filename();
  }
  return "";
}

// Encodes a request as a file name. Of the signals it keeps only their count and the last one, or
// SIGKILL if that is among them.
std::string nameOfRequest(const RunRequest& request) {
  const std::vector<std::int32_t>& signals = request.signals;
  std::int32_t last = signals.empty() ? 0 : signals.back();
  if (std::ranges::count(signals, SIGKILL) > 0) last = SIGKILL;
  return fmt::format("{}{} {} {} {} {}", kNamedRequestStart, static_cast<int>(request.intent),
                     static_cast<int>(request.killedBy), request.runLimit.count(), signals.size(),
                     last);
}

void applyNamedRequest(const std::string& name, RunRequest& request) {
  std::istringstream fields(name.substr(kNamedRequestStart.size()));
  int intent = 0;
  int killedBy = 0;
  Seconds::rep runLimit = 0;
  std::size_t signals = 0;
  std::int32_t last = 0;
  if (!(fields >> intent >> killedBy >> runLimit >> signals >> last) || signals > kRequestBytes)
    return;
  request.intent = static_cast<Intent>(intent);
  request.killedBy = static_cast<EndReason>(killedBy);
  request.runLimit = Seconds(runLimit);
  request.signals.resize(signals);
  if (signals > 0) request.signals.back() = last;
}

// Writes over a file that is no longer needed, whose inode and first block are there already.
bool reuseFile(const std::string& spare, const std::string& path, std::string_view message) try {
  const Fd file = openFile(spare, O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
  writeAll(file.get(), std::string(kHeader).append(message));
  checked(::ftruncate(file.get(), static_cast<off_t>(kHeader.size() + message.size())), spare);
  syncFile(file, spare);
  checked(std::rename(spare.c_str(), path.c_str()), path);
  syncFolder(parentOf(path));
  return true;
} catch (const std::system_error&) {
  return false;
}

// Refuses a large job that would take the spool below its floor of free space. Unlike a running
// job, it can wait.
void requireRoomToStart(const std::string& spool, const Assignment& assignment) {
  // The script is in the manifest, and then in a file of its own.
  const std::uint64_t bytes = 2 * assignment.script.size() + assignment.environment.size();
  const std::optional<FreeRoom> room = bytes > bounds::kMiB ? freeRoomAt(spool) : std::nullopt;
  if (room && room->bytes < bytes + assignment.spoolFloorBytes) {
    throw std::system_error(ENOSPC, std::generic_category(),
                            "the spool cannot take the job's script and environment");
  }
}

// Only a gateway with a scheduler makes the folder of news. If this fails, its next poll finds the
// change.
void announceChange(const std::string& attempt) {
  const std::string news = pathIn(parentOf(parentOf(attempt)), kNewsFolder);
  const Fd folder(::open(news.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!folder) return;
  const std::string name =
      fmt::format("{}{}{:x}", attempt.substr(attempt.rfind('/') + 1), kNewsMark, randomNumber());
  std::ignore = ::symlinkat("changed", folder.get(), name.c_str());
}

}  // namespace

std::string outputPath(const std::string& folder, Part part) {
  if (part != Part::Output && part != Part::Error) {
    throw std::system_error(EINVAL, std::generic_category(), "that part of a job is not output");
  }
  return pathIn(folder, part == Part::Output ? "stdout" : "stderr");
}

void discardFolder(const std::string& folder, const Heartbeat& heartbeat) {
  const std::string doomed = folder + ".old";
  removeTree(doomed, heartbeat);
  // An earlier release may have left this draft.
  removeTree(folder + ".new", heartbeat);
  removeTree(folder + std::string(kStagingEnd), heartbeat);
  if (!exists(folder)) return;
  checked(std::rename(folder.c_str(), doomed.c_str()), folder);
  // A power cut must not bring the folder back without its claim.
  syncFolder(parentOf(folder));
  removeTree(doomed, heartbeat);
}

void AttemptFolder::create(const Assignment& assignment) const {
  if (!exists(path_)) {
    const std::string draft = path_ + std::string(kStagingEnd);
    requireRoomToStart(parentOf(path_), assignment);
    makeFolders(draft, S_IRWXU);
    ::unlink(pathIn(draft, kSpareName).c_str());
    const std::string manifest = pathIn(draft, kManifestFile);
    writeVersioned(manifest, kManifestHeader, encode(assignment), Sync::Yes);
    // On a file system without hard links, a request waits for room.
    std::ignore = ::link(manifest.c_str(), pathIn(draft, kSpareName).c_str());
    syncFolder(draft);
    checked(std::rename(draft.c_str(), path_.c_str()), path_);
  }
  syncFolder(parentOf(path_));
}

std::optional<Assignment> AttemptFolder::assignment() const {
  auto found = readVersioned<Assignment>(file(kManifestFile), bounds::kClientFrameBytes);
  if (!found || !found->manifest.spec.jobClass || findBackend(found->manifest.adapter) == nullptr)
    return std::nullopt;
  return found;
}

bool AttemptFolder::claim(const std::string& claimant) const try {
  makeNote(file(kClaimFile), claimant);
  // Reading it back by its path settles two doubts: NFS may report a failure for a link that it
  // made, and clean-up may have renamed the folder and deleted an earlier claim meanwhile.
  if (readNote(file(kClaimFile)) != claimant) return false;
  syncFolder(path_);
  return true;
} catch (const std::system_error& error) {
  if (error.code().value() != ENOENT) throw;
  return false;
}

bool AttemptFolder::claimAsRunner() const {
  return claim(fmt::format("{} {} {}", kRunnerClaim, shortHostName(), processName(::getpid())));
}

void AttemptFolder::claimAsGateway() const { std::ignore = claim(std::string(kGatewayClaim)); }

void AttemptFolder::claimToDecline(FolderVisibility sight) const {
  std::ignore = claim(
      std::string(sight == FolderVisibility::OtherHome ? kOtherHomeClaim : kOtherFolderClaim));
}

void AttemptFolder::claimToDecline(Cause cause) const {
  std::ignore = claim(fmt::format("{}{}", kCauseClaim, static_cast<int>(cause)));
}

HelperReply AttemptFolder::state() const {
  if (isGone()) return {.spool = SpoolState::Missing};
  std::optional<std::string> claimant = readNote(file(kClaimFile));
  // Only a runner that had the claim writes these files, so the job itself must have deleted the
  // claim.
  if (!claimant && (exists(file(kStatusFile)) || exists(file(kResultFile)))) claimant = "";
  if (!claimant) return {.spool = isGone() ? SpoolState::Missing : SpoolState::Unclaimed};
  const bool hasCause = claimant->starts_with(kCauseClaim);
  if (claimant == kGatewayClaim || claimant == kOtherHomeClaim || claimant == kOtherFolderClaim ||
      hasCause) {
    syncFolder(path_);  // The claimant may have died before it synced the claim.
    HelperReply revoked{.spool = SpoolState::Revoked};
    if (claimant == kOtherHomeClaim) revoked.declined = FolderVisibility::OtherHome;
    if (claimant == kOtherFolderClaim) revoked.declined = FolderVisibility::OtherFolder;
    if (hasCause)
      revoked.declinedFor =
          Cause{leadingNumber<std::uint8_t>(claimant->substr(kCauseClaim.size()))};
    return revoked;
  }
  HelperReply state{.spool = SpoolState::Finished,
                    .status = readResult(file(kResultFile)),
                    .process = claimant->substr(claimant->rfind(' ') + 1)};
  if (state.status) return state;

  state.concluding = ended().has_value();
  state.status = readVersioned<RunStatus>(file(kStatusFile), kStatusBytes);
  state.spool = SpoolState::Claimed;
  if (state.status) {
    state.status->result.reset();
    state.spool = state.status->suspended ? SpoolState::Suspended : SpoolState::Running;
  }
  return state;
}

void AttemptFolder::addRequest(const RunRequest& more) const {
  if (isGone()) return;
  RunRequest all = request();
  if (all.intent != Intent::Kill) {
    all.intent = more.intent;
    all.killedBy = more.killedBy;
  }
  all.runLimit = std::max(all.runLimit, more.runLimit);
  all.signals.insert(all.signals.end(), more.signals.begin(), more.signals.end());
  const std::string named = findNamedRequest(path_);
  try {
    replaceVersioned(file(kRequestFile), encode(all), Sync::No);
  } catch (const std::system_error& error) {
    const std::string carrier = file(named.empty() ? kSpareName : named);
    if (isLackOfRoom(error) && std::rename(carrier.c_str(), file(nameOfRequest(all)).c_str()) == 0)
      return;
    throw;
  }
  if (!named.empty()) checked(std::rename(file(named).c_str(), file(kSpareName).c_str()), path_);
}

RunRequest AttemptFolder::request() const {
  if (isGone()) return {.intent = Intent::Kill};
  // The name is read before the file, since addRequest() removes the name only after it has written
  // the file.
  const std::string named = findNamedRequest(path_);
  auto all = readVersioned<RunRequest>(file(kRequestFile), kRequestBytes).value_or(RunRequest{});
  if (!named.empty()) applyNamedRequest(named, all);
  return all;
}

void AttemptFolder::writeStatus(const RunStatus& status) const {
  replaceVersioned(file(kStatusFile), encodeBounded(status), Sync::No);
  announceChange(path());
}

void AttemptFolder::writeEnded(const RunStatus& status) const try {
  replaceVersioned(file(kEndedFile), encodeBounded(status), Sync::Yes);
} catch (const std::system_error& error) {
  if (!isLackOfRoom(error)) throw;
}

std::optional<RunStatus> AttemptFolder::ended() const { return readResult(file(kEndedFile)); }

void AttemptFolder::writeResult(const RunStatus& status) const {
  const std::string message = encodeBounded(status);
  try {
    replaceVersioned(file(kResultFile), message, Sync::Yes);
  } catch (const std::system_error& error) {
    const auto takesResult = [&](std::string_view spare) {
      return reuseFile(file(spare), file(kResultFile), message);
    };
    if (!isLackOfRoom(error) ||
        std::ranges::none_of(std::array{kScriptFile, kHostsFile, kManifestFile}, takesResult))
      throw;
  }
  announceChange(path());
}

}  // namespace ferry
