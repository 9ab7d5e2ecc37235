#include "storage/maintenance.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "platform/host.h"
#include "storage/audit.h"
#include "storage/damaged_store.h"
#include "storage/records.h"
#include "storage/users_history.h"

namespace ferry {
namespace {

namespace fs = std::filesystem;
using database::Lock;
using keys::Table;

// Each round's edits delete or rebuild records, so a few rounds make any store consistent.
constexpr int kMaxMendingRounds = 16;

std::string existingStore(const std::string& folder) {
  if (!database::holdsStore(folder)) throw StoreError("there is no store in " + folder);
  return fs::canonical(folder);
}

Verified verifyLocked(const std::string& folder, const LineSink& problem) {
  Verified verified;
  const auto tell = [&](const std::string& text) {
    ++verified.problems;
    problem(text);
  };
  try {
    const database::Handle db = database::openIntact(folder);
    database::check(db->VerifyChecksum());
    verified.records = audit(*db, [&](const Fault& fault) { tell(fault.problem); });
  } catch (const StoreDamaged& damage) {
    tell(damage.what());
  }
  return verified;
}

std::optional<Identity> identityOf(rocksdb::DB& db, const std::string& folder,
                                   const std::string& cluster) {
  std::optional<Identity> identity = database::findIdentity(db);
  if (identity && identity->cluster != cluster) {
    throw StoreError(fmt::format("{} holds the store of cluster <{}>, but CLUSTER is <{}>", folder,
                                 identity->cluster, cluster));
  }
  return identity;
}

// The watermark of the store that is being replaced may still show which ids it gave out, and those
// must not be given again.
void markRestored(const Draft& draft, Identity identity, const std::string& replaced) {
  identity.lastJobId = std::max(identity.lastJobId, database::Watermark::read(replaced).lastJobId);
  identity.restored = true;
  draft.write(keys::begin(Table::Identity), encode(identity));
}

void makeEdits(const Draft& draft, const std::vector<Edit>& edits) {
  for (const Edit& edit : edits) draft.write(edit.key, edit.value);
}

// Gives each named job its entries in the tables of names. Doing it twice changes nothing.
void indexNames(rocksdb::DB& db) {
  const auto add = [&](const JobRef& job, const JobSpec& spec, bool listed) {
    if (!job.origin.empty() || job.index != 0 || !spec.named) return;
    const JobName name{spec.jobClass->user, spec.name, job.id};
    const std::string id = std::to_string(job.id.value);
    if (listed) database::check(db.Put({}, keys::name(name), id));
    if (database::getNumber(db, keys::latestOfName(name)) < job.id.value)
      database::check(db.Put({}, keys::latestOfName(name), id));
  };
  database::forEachRecord<Job>(db, Table::Job,
                               [&](const Job& job) { add(job.key().ref(), job.spec, true); });
  database::forEachRecord<JobView>(db, Table::History, [&](const JobView& job) {
    add(job.ref, job.spec, database::get(db, keys::recent(job.ref)).has_value());
  });
}

void mend(const Draft& draft, const LineSink& loss) {
  for (int round = 0; round < kMaxMendingRounds; ++round) {
    bool sound = true;
    audit(draft.db(), [&](const Fault& fault) {
      sound = false;
      loss(fmt::format("{}; {}", fault.problem, fault.remedy));
      makeEdits(draft, fault.edits);
    });
    if (sound) return;
  }
  throw StoreError("the records cannot be made to agree; restore a backup");
}

// The numbers in a handshake do not reveal a loss in the middle of a store, so every peer is made
// to reconcile.
void restartLinks(const Draft& draft) {
  database::forEachRecord<PeerRecord>(draft.db(), Table::Peer, [&](const PeerRecord& peer) {
    makeEdits(draft, restartNumbering(draft.db(), peer));
  });
}

std::uint64_t countRecords(rocksdb::DB& db, Table table) {
  std::uint64_t count = 0;
  database::forEach(db, keys::begin(table),
                    [&](std::string_view /*key*/, std::string_view /*value*/) { ++count; });
  return count;
}

// A store that cannot be read is not refused, since a restore exists to replace it. That includes a
// store of a newer format.
void refuseAnotherClusters(const std::string& folder, const std::string& cluster) {
  database::Handle db;
  try {
    db = database::openIntact(folder);
    database::findIdentity(*db);
  } catch (const StoreError&) {
    return;
  }
  identityOf(*db, folder, cluster);
}

// The folder gets its parent's owner, so that a gateway can use it even if root runs the restore.
void makeFolderLikeParent(const fs::path& folder) {
  struct stat parent{};
  checked(::stat(folder.parent_path().c_str(), &parent), folder.parent_path().string());
  checked(::mkdir(folder.c_str(), S_IRWXU), folder.string());
  if (::geteuid() == 0) checked(::chown(folder.c_str(), parent.st_uid, parent.st_gid), "chown");
}

}  // namespace

std::uint64_t backUpStore(const std::string& folder, const BackupOrder& order) {
  const Lock lock(existingStore(folder));
  return writeBackup(*database::openIntact(folder), order);
}

Verified verifyStore(const std::string& folder, const LineSink& problem) {
  const Lock lock(existingStore(folder));
  return verifyLocked(folder, problem);
}

bool dumpStore(const std::string& folder, Commands commands, const LineSink& record,
               const LineSink& problem) {
  const Lock lock(existingStore(folder));
  bool whole = true;
  const auto tell = [&](const std::string& text) {
    whole = false;
    problem(text);
  };
  try {
    database::openIntact(folder);
  } catch (const StoreDamaged& damage) {
    tell(damage.what());
  }
  const auto dump = [&](std::string_view key, std::string_view value) {
    if (!whyUnreadable(key, value).empty()) tell(describeKey(key) + " cannot be read");
    record(recordToJson(key, value, commands));
  };
  DamagedStore(fs::canonical(folder)).scan(dump, tell);
  return whole;
}

std::optional<std::string> restoreStore(const std::string& backup, const std::string& folder,
                                        const std::string& cluster) {
  const std::string source = existingStore(backup);
  const std::string target = fs::weakly_canonical(folder);
  if (source == target) throw StoreError(backup + " is the store itself, not a backup");
  const Lock backupLock(source);
  verifyLocked(source, [&](const std::string& problem) {
    throw StoreError(fmt::format("the backup {} is damaged: {}", backup, problem));
  });
  const database::Handle db = database::openIntact(source);
  const std::optional<Identity> identity = identityOf(*db, backup, cluster);
  if (!identity) throw StoreError(fmt::format("no gateway has used the store in {}", backup));

  if (!fs::exists(target)) makeFolderLikeParent(target);
  const Lock lock(target);
  const bool hadStore = database::holdsStore(target);
  if (hadStore) refuseAnotherClusters(target, cluster);
  Draft draft(target);
  draft.copyAll(*db);
  markRestored(draft, *identity, target);
  std::string aside = draft.replace();
  if (hadStore) return aside;
  fs::remove(aside + "/LOCK");
  return ::rmdir(aside.c_str()) == 0 ? std::nullopt : std::optional(aside);
}

std::optional<std::string> salvageStore(const std::string& folder, const std::string& cluster,
                                        const LineSink& loss) {
  const std::string target = existingStore(folder);
  if (const auto name = database::findForeignFile(target)) {
    throw StoreError(fmt::format(
        "{} holds {}, which is no file of a store; if the folder is a store, move that out of it",
        folder, *name));
  }
  const Lock lock(target);
  std::string firstProblem;
  verifyLocked(target, [&](const std::string& problem) {
    if (firstProblem.empty()) firstProblem = problem;
  });
  if (firstProblem.empty()) return std::nullopt;
  loss(firstProblem);

  const DamagedStore damaged(target);
  Draft draft(target);
  const auto copy = [&](std::string_view key, std::string_view value) {
    const std::string problem = whyUnreadable(key, value);
    if (problem.empty()) return draft.write(key, value);
    loss(fmt::format("{} cannot be read: {}; dropped", describeKey(key), problem));
  };
  damaged.scan(copy, loss);
  draft.write(keys::begin(Table::Version), std::to_string(Store::kFormatVersion));
  std::optional<Identity> identity = identityOf(draft.db(), folder, cluster);
  if (!identity) {
    loss("the identity is missing; peers will take this for a new store");
    identity = {.cluster = cluster, .epoch = {randomNumber() | 1U}};
  }
  if (const std::uint64_t lost = damaged.lostWrites(); lost > 0) {
    loss(fmt::format("the last {} writes are lost", lost));
  }
  if (const JobId given = database::Watermark::read(target).lastJobId;
      given > identity->lastJobId) {
    loss(fmt::format("ids {} to {} were given, and are not given again; those jobs may be lost",
                     identity->lastJobId.next().value, given.value));
  }
  markRestored(draft, *identity, target);
  restartLinks(draft);
  // The damaged store may be of a format that lacks these indexes, which is no loss to report.
  indexHistoryByUser(draft.db());
  mend(draft, loss);
  indexNames(draft.db());
  loss(fmt::format("{} unfinished jobs and {} ended ones are kept",
                   countRecords(draft.db(), Table::Job), countRecords(draft.db(), Table::History)));
  return draft.replace();
}

}  // namespace ferry
