#include "storage/damaged_store.h"

#include <fmt/core.h>

#include <filesystem>

#include "storage/log_guard.h"
#include "storage/records.h"

namespace ferry {
namespace {

namespace fs = std::filesystem;

constexpr int kByteValues = 256;
// This many bytes are enough to tell any two keys of jobs or attempts apart.
constexpr std::size_t kSearchDepth = 96;

// A damaged block fails every seek that needs it. This finds the least key that can be sought
// again, by taking ever larger steps from the last failure and then ever smaller ones.
class DamageSkipper {
 public:
  DamageSkipper(rocksdb::Iterator& at, std::string failing)
      : at_(at), failing_(std::move(failing)) {}

  std::optional<std::string> find() {
    for (std::string stem = failing_; !working_ && !stem.empty();) {
      const int last = static_cast<unsigned char>(stem.back());
      stem.pop_back();
      tryEndings(stem, last + 1);
    }
    while (working_ && failing_.size() < kSearchDepth) {
      const std::string stem = failing_;
      tryEndings(stem, 0);
      if (failing_ == stem) break;
    }
    return working_;
  }

 private:
  void tryEndings(const std::string& stem, int from) {
    for (int byte = from; byte < kByteValues; ++byte) {
      std::string key = stem + static_cast<char>(byte);
      at_.Seek(key);
      if (at_.status().ok()) {
        working_ = std::move(key);
        return;
      }
      failing_ = std::move(key);
    }
  }

  rocksdb::Iterator& at_;
  std::string failing_;
  std::optional<std::string> working_;
};

}  // namespace

DamagedStore::DamagedStore(const std::string& folder)
    : watermark_(database::Watermark::read(folder).writes),
      db_(database::openDespiteDamage(folder)) {
  // If the log is empty, lost writes are the only sign that the manifest has lost its end.
  if (!db_ || lostWrites() > 0) {
    const std::string& copy = copy_.emplace(folder).path();
    for (const auto& file : fs::directory_iterator(folder)) {
      const fs::path name = file.path().filename();
      if (name.extension() == ".sst" || name.extension() == ".log")
        fs::copy_file(file, copy / name);
    }
    // RepairDB() rebuilds the list of tables, but leaves out the whole of a damaged table.
    rocksdb::Options options = database::options();
    options.env = database::guardedEnv();
    const rocksdb::Status repair = rocksdb::RepairDB(copy, options);
    if (!repair.IsNotFound()) database::check(repair);
    database::Handle repaired = database::openDespiteDamage(copy);
    if (!db_ ||
        (repaired && repaired->GetLatestSequenceNumber() > db_->GetLatestSequenceNumber())) {
      db_ = std::move(repaired);
      for (const auto& file : fs::directory_iterator(folder)) {
        const fs::path name = file.path().filename();
        if (name.extension() == ".sst" && !fs::exists(copy / name)) leftOut_.push_back(name);
      }
    }
  }
  if (!db_) throw StoreError(fmt::format("nothing in {} can be read", folder));
  try {
    database::refuseUnknownFormat(*db_, folder);
  } catch (const StoreDamaged&) {
    // scan() reports the damage.
  }
}

std::uint64_t DamagedStore::lostWrites() const {
  return watermark_ - std::min(watermark_, db_->GetLatestSequenceNumber());
}

void DamagedStore::scan(const database::Consumer& visit, const LineSink& gap) const {
  for (const std::string& table : leftOut_)
    gap(fmt::format("the table {} is damaged, and none of its records can be read", table));
  const std::unique_ptr<rocksdb::Iterator> at(db_->NewIterator({}));
  std::string last = "the start";
  for (std::optional<std::string> from(std::in_place, 1, '\0'); from;) {
    for (at->Seek(*from); at->Valid(); at->Next()) {
      from = at->key().ToString();
      last = describeKey(*from);
      visit(*from, at->value().ToStringView());
    }
    if (at->status().ok()) return;
    if (!at->status().IsCorruption()) database::check(at->status());
    const std::string failing = *from + '\0';
    from = DamageSkipper(*at, failing).find();
    scanLog(failing, from, visit);
    if (from) at->Seek(*from);
    gap(fmt::format("the records between {} and {} cannot be read", last,
                    from && at->Valid() ? describeKey(at->key().ToStringView()) : "the end"));
  }
}

void DamagedStore::scanLog(const std::string& first, const std::optional<std::string>& end,
                           const database::Consumer& visit) const {
  rocksdb::ReadOptions reading;
  reading.read_tier = rocksdb::kMemtableTier;
  const std::unique_ptr<rocksdb::Iterator> at(db_->NewIterator(reading));
  for (at->Seek(first); at->Valid() && (!end || at->key().compare(*end) < 0); at->Next())
    visit(at->key().ToStringView(), at->value().ToStringView());
}

}  // namespace ferry
