#include "storage/log_guard.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace ferry::database {
namespace {

// A record's header is a checksum of four bytes, a length of two, and a type.
constexpr std::size_t kRecordLengthAt = 4;
constexpr std::size_t kRecordTypeAt = 6;
constexpr std::size_t kRecordHeaderBytes = 7;
constexpr std::array<unsigned char, 6> kRecycledTypes{5, 6, 7, 8, 11, 131};
constexpr char kInvalidType = 0x7F;

// RocksDB reads a log a block at a time, and no header lies across two blocks.
void hideRecycledTypes(std::span<char> block) {
  const auto byteAt = [&](std::size_t at) { return static_cast<unsigned char>(block[at]); };
  for (std::size_t at = 0; at + kRecordHeaderBytes <= block.size();) {
    if (std::ranges::count(kRecycledTypes, byteAt(at + kRecordTypeAt)) > 0)
      block[at + kRecordTypeAt] = kInvalidType;
    const std::size_t high = byteAt(at + kRecordLengthAt + 1);
    at += kRecordHeaderBytes + (high << 8U) + byteAt(at + kRecordLengthAt);
  }
}

class GuardedLog final : public rocksdb::SequentialFile {
 public:
  explicit GuardedLog(std::unique_ptr<rocksdb::SequentialFile> file) : file_(std::move(file)) {}

  rocksdb::Status Read(std::size_t count, rocksdb::Slice* result, char* scratch) override {
    rocksdb::Status status = file_->Read(count, result, scratch);
    if (status.ok()) hideRecycledTypes({scratch, result->size()});
    return status;
  }
  rocksdb::Status Skip(std::uint64_t count) override { return file_->Skip(count); }

 private:
  std::unique_ptr<rocksdb::SequentialFile> file_;
};

class GuardedEnv final : public rocksdb::EnvWrapper {
 public:
  GuardedEnv() : EnvWrapper(rocksdb::Env::Default()) {}

  rocksdb::Status NewSequentialFile(const std::string& path,
                                    std::unique_ptr<rocksdb::SequentialFile>* file,
                                    const rocksdb::EnvOptions& options) override {
    rocksdb::Status status = target()->NewSequentialFile(path, file, options);
    const std::string name = std::filesystem::path(path).filename();
    if (status.ok() && (name.ends_with(".log") || name.starts_with("MANIFEST-")))
      *file = std::make_unique<GuardedLog>(std::move(*file));
    return status;
  }
};

}  // namespace

rocksdb::Env* guardedEnv() {
  static GuardedEnv env;
  return &env;
}

}  // namespace ferry::database
