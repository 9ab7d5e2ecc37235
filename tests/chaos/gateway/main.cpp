// `ferryd`, with its store on a file system that forgets what was not synced and fails on request.
#include <rocksdb/env.h>
#include <rocksdb/file_system.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "gateway/config/loader.h"
#include "gateway/daemon/daemon.h"
#include "platform/host.h"
#include "tests/chaos/store_fault.h"

namespace ferry::chaos {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;

// Time for a reply that left too early to arrive, and for a kill to land.
constexpr Millis kSyncTime{1};

bool isOrdered(std::string_view fault) {
  return ::unlink(envDirFromEnvironment().append("/").append(fault).c_str()) == 0;
}

void killIf(bool wanted) {
  if (wanted) ::kill(::getpid(), SIGKILL);
}

// Appends stay in this process's memory until a sync, so its death loses what a power cut would.
class ForgetfulFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  using FSWritableFileOwnerWrapper::FSWritableFileOwnerWrapper;

  IOStatus Append(const Slice& data, const IOOptions& options, IODebugContext* debug) override {
    const std::scoped_lock lock(mutex_);
    unsynced_.append(data.ToStringView());
    if (!isOrdered(store_fault::kFailWrite)) return IOStatus::OK();
    writeSome(options, debug);
    return IOStatus::IOError("a write failed, as ordered");
  }

  IOStatus Append(const Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/,
                  IODebugContext* debug) override {
    return Append(data, options, debug);
  }

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    const std::scoped_lock lock(mutex_);
    std::this_thread::sleep_for(kSyncTime);
    killIf(isOrdered(store_fault::kKillBeforeSync));
    const bool torn = isOrdered(store_fault::kKillDuringSync);
    if (torn || isOrdered(store_fault::kFailSync)) {
      writeSome(options, debug);
      killIf(torn);
      return IOStatus::IOError("a sync failed, as ordered");
    }
    IOStatus status = writeAll(options, debug);
    killIf(isOrdered(store_fault::kKillAfterSync));
    return status;
  }

  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return Sync(options, debug);
  }

  // A closed file may be read, so it must be whole.
  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    const std::scoped_lock lock(mutex_);
    const IOStatus written = writeAll(options, debug);
    const IOStatus closed = target()->Close(options, debug);
    return written.ok() ? closed : written;
  }

  std::uint64_t GetFileSize(const IOOptions& options, IODebugContext* debug) override {
    const std::scoped_lock lock(mutex_);
    return target()->GetFileSize(options, debug) + unsynced_.size();
  }

 private:
  IOStatus writeAll(const IOOptions& options, IODebugContext* debug) {
    return target()->Append(std::exchange(unsynced_, {}), options, debug);
  }

  // After a failure, any part may be on the disk; half of the time, all of it is.
  void writeSome(const IOOptions& options, IODebugContext* debug) {
    unsynced_.resize(std::min(unsynced_.size(), randomNumber() % (2 * unsynced_.size() + 1)));
    writeAll(options, debug).PermitUncheckedError();
  }

  std::mutex mutex_;
  std::string unsynced_;
};

class ForgetfulFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  ForgetfulFileSystem() : FileSystemWrapper(FileSystem::Default()) {}

  [[nodiscard]] const char* Name() const override { return "ForgetfulFileSystem"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<ForgetfulFile>(std::move(*file));
    return status;
  }
};

void serve(Log& log) {
  const LoadedConfig loaded = loadConfig(envDirFromEnvironment(), KeyUse::WithSecret);
  if (!loaded.problems.empty()) throw std::runtime_error(toString(loaded.problems.front()));
  const auto env = rocksdb::NewCompositeEnv(std::make_shared<ForgetfulFileSystem>());
  runDaemon(loaded.config, log, env.get());
}

}  // namespace
}  // namespace ferry::chaos

int main() {
  ferry::Log log;
  try {
    ferry::chaos::serve(log);
    return 0;
  } catch (const std::exception& error) {
    log.error(error.what());
    return 1;
  }
}
