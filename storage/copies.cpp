#include "storage/copies.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>

#include <functional>
#include "platform/text.h"

namespace ferry {
namespace {

namespace fs = std::filesystem;
using database::check;
using database::syncFolder;

constexpr const char* kTokenFile = "/BACKUP";

std::string parentOf(const std::string& path) { return fs::path(path).parent_path(); }

struct stat requireStatus(const std::string& path) {
  struct stat status{};
  checked(::stat(path.c_str(), &status), path);
  return status;
}

std::uint64_t bytesIn(const std::string& folder) {
  std::uint64_t bytes = 0;
  for (const auto& file : fs::directory_iterator(folder)) {
    std::error_code goneMeanwhile;
    const std::uintmax_t size = file.file_size(goneMeanwhile);
    if (!goneMeanwhile) bytes += size;
  }
  return bytes;
}

// Root may work on the store of a gateway that runs as someone else.
void handOver(const std::string& folder, const struct stat& owner) {
  if (::geteuid() != 0) return;
  for (const auto& file : fs::directory_iterator(folder)) {
    checked(::lchown(file.path().c_str(), owner.st_uid, owner.st_gid), file.path().string());
  }
  checked(::lchown(folder.c_str(), owner.st_uid, owner.st_gid), folder);
}

std::string nameAside(const std::string& folder) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y%m%dT%H%M%SZ", ::gmtime_r(&now, &parts));
  const std::string stem = fmt::format("{}.old-{}", folder, stamp.data());
  std::string name = stem;
  for (int count = 2; fs::exists(name); ++count) name = fmt::format("{}-{}", stem, count);
  return name;
}

void checkPlace(const fs::path& store, const fs::path& target, std::uint64_t keepFreeBytes) {
  const fs::path parent = target.parent_path();
  if (!fs::is_directory(parent)) throw StoreError("there is no folder " + parent.string());
  if ((fs::canonical(parent) / "").string().starts_with((fs::canonical(store) / "").string())) {
    throw StoreError("that is inside the store");
  }
  if (requireStatus(parent).st_dev == requireStatus(store).st_dev &&
      fs::space(parent).available < bytesIn(store) + keepFreeBytes) {
    throw StoreError("it would leave the store's file system with less than MIN_FREE_MB");
  }
}

}  // namespace

SideFolder::SideFolder(const std::string& target) : path_(target + ".partial-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throwErrno("cannot make a folder in " + parentOf(target));
}

SideFolder::~SideFolder() {
  std::error_code ignored;
  if (!kept_) fs::remove_all(path_, ignored);
}

Draft::Draft(std::string target) : target_(std::move(target)), folder_(target_) {
  rocksdb::Options options = database::options();
  options.create_if_missing = true;
  rocksdb::DB* opened = nullptr;
  check(rocksdb::DB::Open(options, folder(), &opened));
  db_.reset(opened);
}

void Draft::write(std::string_view key, std::optional<std::string_view> value) const {
  rocksdb::WriteOptions unlogged;
  unlogged.disableWAL = true;
  check(value ? db_->Put(unlogged, key, *value) : db_->Delete(unlogged, key));
}

void Draft::copyAll(rocksdb::DB& source) const {
  database::forEach(source, "", std::bind_front(&Draft::write, this));
}

void Draft::seal() {
  check(db_->Flush({}));
  const JobId lastJobId = database::findIdentity(*db_).value_or(Identity{}).lastJobId;
  database::Watermark(folder()).raise({db_->GetLatestSequenceNumber(), lastJobId});
  check(db_->Close());
  db_.reset();
  for (const auto& file : fs::directory_iterator(folder())) {
    fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
    checked(::fsync(openFile(file.path(), O_RDONLY).get()), file.path().string());
  }
  syncFolder(folder());
}

void Draft::publish() {
  seal();
  checked(std::rename(folder().c_str(), target_.c_str()), target_);
  folder_.keep();
  syncFolder(parentOf(target_));
}

std::string Draft::replace() {
  seal();
  handOver(folder(), requireStatus(target_));
  // The two folders are exchanged atomically, since a gateway that found no store would assume that
  // it had been wiped.
  checked(::renameat2(AT_FDCWD, folder().c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE),
          "cannot replace " + target_);
  folder_.keep();
  std::string aside = nameAside(target_);
  checked(std::rename(folder().c_str(), aside.c_str()), aside);
  syncFolder(parentOf(target_));
  return aside;
}

std::uint64_t writeBackup(rocksdb::DB& source, const BackupOrder& order) try {
  fs::path target(order.folder);
  if (!target.is_absolute() || order.folder.find('\0') != std::string::npos) {
    throw StoreError("that is not an absolute path");
  }
  if (!target.has_filename()) target = target.parent_path();
  const std::string token = toHex(order.token);
  if (fs::exists(fs::symlink_status(target))) {
    const std::string note = target.string() + kTokenFile;
    std::string maker;
    if (fs::is_regular_file(note)) std::ifstream(note) >> maker;
    if (maker != token) throw StoreError("it exists already, and a backup overwrites nothing");
    syncFolder(target.parent_path());  // The process that made it may have died before this sync.
    return bytesIn(target);
  }
  checkPlace(source.GetName(), target, order.keepFreeBytes);
  Draft draft(target);
  draft.copyAll(source);
  writeAll(openFile(draft.folder() + kTokenFile, O_WRONLY | O_CREAT, S_IRUSR).get(), token + '\n');
  draft.publish();
  return bytesIn(target);
} catch (const std::runtime_error& error) {
  throw StoreError(fmt::format("cannot back up to {}: {}", order.folder, error.what()));
}

}  // namespace ferry
