#include "gateway/policy/placement/peer_folders.h"

#include <algorithm>
#include <utility>

namespace ferry {
namespace {

constexpr Millis kFirstSightDelay = Seconds(30);
constexpr Millis kLongestSightDelay = std::chrono::minutes(30);
constexpr Millis kSightKeptFor = std::chrono::hours(1);
constexpr std::uint32_t kFoldersPerFileSystem = 8;

}  // namespace

PeerFolders::Key PeerFolders::keyOf(const Place& place, const JobClass& jobClass, Scope scope) {
  FolderIdentity identity{jobClass.folders->fileSystem};
  if (scope == Scope::Home) identity = jobClass.folders->home;
  if (scope == Scope::Folder) identity = jobClass.folders->folder;
  return {place, jobClass.user, scope, identity};
}

void PeerFolders::note(const Place& place, const JobClass& jobClass, FolderVisibility sight,
                       SteadyTime now) {
  if (sight == FolderVisibility::Untested) return;
  seenByUser_[place.cluster][jobClass.user] = sight == FolderVisibility::Same;
  if (sight == FolderVisibility::OtherHome)
    return renew(findings_[keyOf(place, jobClass, Scope::Home)], now);
  lift(keyOf(place, jobClass, Scope::Home));
  findings_.erase(keyOf(place, jobClass, Scope::Home));
  Finding& fileSystem = findings_[keyOf(place, jobClass, Scope::FileSystem)];
  if (sight == FolderVisibility::Same) {
    lift(keyOf(place, jobClass, Scope::Folder));
    lift(keyOf(place, jobClass, Scope::FileSystem));
    findings_.erase(keyOf(place, jobClass, Scope::Folder));
    fileSystem = {.until = now, .anySeen = true};
    return;
  }
  const auto [folder, first] = findings_.try_emplace(keyOf(place, jobClass, Scope::Folder));
  renew(folder->second, now);
  fileSystem.until = std::max(fileSystem.until, now);
  if (first) ++fileSystem.foldersUnseen;
  if (!fileSystem.anySeen && fileSystem.foldersUnseen >= kFoldersPerFileSystem)
    renew(fileSystem, now);
}

void PeerFolders::noteTried(const Place& place, const JobClass& jobClass, SteadyTime now) {
  for (const Scope scope : {Scope::Home, Scope::Folder, Scope::FileSystem}) {
    const auto finding = findings_.find(keyOf(place, jobClass, scope));
    if (finding != findings_.end() && finding->second.delay > Millis(0))
      renew(finding->second, now);
  }
}

// Starts the next, longer delay, unless one is running. Jobs that were sent together come back
// together, and must lengthen the delay only once.
void PeerFolders::renew(Finding& finding, SteadyTime now) {
  if (std::exchange(finding.inForce, true)) return;
  finding.delay = std::clamp(2 * finding.delay, kFirstSightDelay, kLongestSightDelay);
  finding.until = now + finding.delay;
  deadline_ = std::min(deadline_.value_or(finding.until), finding.until);
}

bool PeerFolders::lift(const Key& key) {
  const auto finding = findings_.find(key);
  if (finding == findings_.end() || !std::exchange(finding->second.inForce, false)) return false;
  ++versions_[key.user];
  return true;
}

std::uint64_t PeerFolders::versionFor(std::string_view user) const {
  const auto version = versions_.find(user);
  return version == versions_.end() ? 0 : version->second;
}

void PeerFolders::retry(std::string_view cluster) {
  for (auto& [key, finding] : findings_) {
    if (key.place.cluster != cluster || finding.delay == Millis(0)) continue;
    lift(key);
    finding.delay = kFirstSightDelay / 2;
  }
}

FolderVisibility PeerFolders::unseen(const Place& place, const JobClass& jobClass) const {
  for (const Scope scope : {Scope::Home, Scope::Folder, Scope::FileSystem}) {
    const auto finding = findings_.find(keyOf(place, jobClass, scope));
    if (finding != findings_.end() && finding->second.inForce)
      return scope == Scope::Home ? FolderVisibility::OtherHome : FolderVisibility::OtherFolder;
  }
  return FolderVisibility::Untested;
}

bool PeerFolders::isFolderUnseen(const Place& place, const JobClass& jobClass) const {
  return std::ranges::any_of(std::array{Scope::Folder, Scope::FileSystem}, [&](Scope scope) {
    const auto finding = findings_.find(keyOf(place, jobClass, scope));
    return finding != findings_.end() && finding->second.inForce;
  });
}

bool PeerFolders::wereSeen(std::string_view cluster, const std::string& user) const {
  const auto users = seenByUser_.find(cluster);
  return users != seenByUser_.end() && users->second.contains(user) && users->second.at(user);
}

FolderSharing PeerFolders::sharingWith(std::string_view cluster) const {
  FolderSharing sharing;
  const auto users = seenByUser_.find(cluster);
  if (users == seenByUser_.end()) return sharing;
  for (const auto& [user, seen] : users->second) ++(seen ? sharing.usersSeen : sharing.usersUnseen);
  return sharing;
}

bool PeerFolders::expire(SteadyTime now) {
  if (!deadline_ || now < *deadline_) return false;
  deadline_.reset();
  bool ended = false;
  for (auto& [key, finding] : findings_) {
    if (finding.until <= now) ended |= lift(key);
    if (finding.inForce) deadline_ = std::min(deadline_.value_or(finding.until), finding.until);
  }
  std::erase_if(findings_,
                [&](const auto& entry) { return entry.second.until + kSightKeptFor <= now; });
  return ended;
}

}  // namespace ferry
