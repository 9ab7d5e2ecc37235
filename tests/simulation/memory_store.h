// What RocksDB holds for a gateway, as a value: a copy is a backup.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>

#include "schema/changes.h"

namespace ferry::sim {

struct Disk {
  std::optional<Identity> identity;
  std::map<std::string, Account> accounts;
  std::map<std::string, Group> groups;
  std::map<std::string, KnownName> knownNames;
  std::map<std::string, PeerRecord> peers;
  std::map<std::pair<std::string, Sequence>, OutboxEntry> outbox;
  std::map<JobKey, Job> jobs;
  std::map<AttemptKey, Attempt> attempts;
  std::map<ContentHash, Retention> retentions;
  std::map<std::tuple<std::string, std::string, std::string>, PastUse> pastUses;
  std::map<std::uint64_t, ConfigEdit> edits;
  std::map<std::string, Reservation> reservations;
  std::map<std::string, JobGroup> jobGroups;
  std::map<std::pair<JobSetId, std::uint32_t>, JobSetVersion> jobSets;
  std::map<ContentHash, AccessToken> accessTokens;
  std::map<EventId, StateChanges> stateChanges;
  std::map<JobId, StoredSubmission> submissions;
  std::map<Token, JobId> tokens;
  std::set<std::tuple<std::string, std::string, JobId>> names;  // By user.
  std::map<ContentHash, std::string> contents;
  std::map<JobRef, JobView> history;
  std::map<std::tuple<WallTime, CleanupKind, AttemptKey>, CleanupTask> cleanups;

  std::uint64_t commits = 0;  // Those that changed anything.

  void commit(std::span<const Change> changes);
  // Each record passes through the codec, as it would on its way to the disk and back.
  void load(const std::function<void(LiveRecord&&)>& visit) const;
};

class DiskArchive final : public Archive {
 public:
  explicit DiskArchive(const Disk& disk) : disk_(disk) {}

  [[nodiscard]] std::optional<JobId> findToken(const Token& token) const override;
  [[nodiscard]] std::optional<StoredSubmission> findSubmission(JobId id) const override;
  [[nodiscard]] std::optional<StoredSubmission> findSubmissionBefore(JobId id) const override;
  [[nodiscard]] std::vector<std::uint32_t> endedIndexes(const JobRef& job) const override;
  [[nodiscard]] std::vector<JobId> findNamed(const JobName& name, bool asPrefix, NameScope scope,
                                             std::size_t most) const override;
  [[nodiscard]] std::optional<JobView> findEnded(const JobRef& job) const override;
  [[nodiscard]] std::optional<std::string> findContent(const ContentHash& hash) const override;
  [[nodiscard]] bool hasContent(const ContentHash& hash) const override {
    return disk_.contents.contains(hash);
  }

 private:
  const Disk& disk_;
};

template <class Map>
const typename Map::mapped_type* lookUp(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace ferry::sim
