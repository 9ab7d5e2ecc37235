// Opens and reads a store's folder through RocksDB. Only storage's own sources use it. Failures
// throw StoreError.
#pragma once

#include <rocksdb/db.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "platform/fd.h"
#include "platform/text.h"
#include "schema/wire/codec.h"
#include "storage/keys.h"
#include "storage/store.h"

namespace ferry::database {

using Handle = std::unique_ptr<rocksdb::DB>;
// A visitor returns false to stop the scan.
using Visitor = std::function<bool(std::string_view key, std::string_view value)>;
using Consumer = std::function<void(std::string_view key, std::string_view value)>;

rocksdb::Options options();

void check(const rocksdb::Status& status);
std::optional<std::string> get(rocksdb::DB& db, const std::string& key);

// Visits the keys in [first, end), from one snapshot. An empty `end` means no upper bound.
void scan(rocksdb::DB& db, const std::string& first, const std::string& end, const Visitor& visit);

// Returns nullopt if the key is missing, or its value is not a number.
std::optional<std::uint64_t> getNumber(rocksdb::DB& db, const std::string& key);

// Visits every key that begins with `prefix`, from one snapshot.
void forEach(rocksdb::DB& db, const std::string& prefix, const Consumer& visit);

// Returns the value of the table's last key or, with `upTo`, of its last key up to that one.
std::optional<std::string> lastOf(rocksdb::DB& db, keys::Table table, const std::string& upTo = "");

template <class Record>
Record decodeRecord(std::string_view bytes) try {
  return decode<Record>(bytes);
} catch (const DecodeError& error) {
  throw StoreDamaged(std::string("the store holds a damaged record: ") + error.what());
}

template <class Record>
std::optional<Record> decodeIfFound(const std::optional<std::string>& bytes) {
  return bytes ? std::optional(decodeRecord<Record>(*bytes)) : std::nullopt;
}

template <class Record, class Visit>
void forEachRecord(rocksdb::DB& db, keys::Table table, const Visit& visit) {
  forEach(db, keys::begin(table), [&](std::string_view /*key*/, std::string_view value) {
    visit(decodeRecord<Record>(value));
  });
}

std::optional<Identity> findIdentity(rocksdb::DB& db);

void syncFolder(const std::string& folder);

// Returns false for a folder that is missing, or has no file of a store.
bool holdsStore(const std::string& folder);
// Returns the name of an entry in the folder that does not belong to a store, if there is one.
std::optional<std::string> findForeignFile(const std::string& folder);

// Keeps gateways and other tools out of a folder. It throws StoreInUse if one of them has the lock.
class Lock {
 public:
  explicit Lock(const std::string& folder);
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  rocksdb::FileLock* lock_ = nullptr;
};

// The watermark is a file that records how far the store has got, so that a log that has lost its
// end is noticed. It is written after each sync, so it may lag behind the log but is never ahead.
class Watermark {
 public:
  struct Level {
    std::uint64_t writes = 0;
    JobId lastJobId;
  };

  // Returns zeros if the file is missing or damaged.
  static Level read(const std::string& folder);

  explicit Watermark(const std::string& folder);
  Watermark(const Watermark&) = delete;
  Watermark& operator=(const Watermark&) = delete;
  ~Watermark();

  void raise(Level level) const;

 private:
  Fd file_;
};

// Opens a locked store without changing a file. Throws StoreDamaged unless every commit is there,
// and StoreError for a format that this version cannot read.
Handle openIntact(const std::string& folder);

// Opens a locked store without changing a file, and skips the damaged parts of its log. Returns
// null if the list of its files cannot be trusted.
Handle openDespiteDamage(const std::string& folder);

void refuseUnknownFormat(rocksdb::DB& db, const std::string& folder);

// Makes the store if the folder has none. Otherwise it checks the store as openIntact() does, and
// upgrades its format.
Handle openForGateway(const std::string& folder, rocksdb::Env* env);

}  // namespace ferry::database
