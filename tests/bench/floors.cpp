#include "tests/bench/floors.h"

#include <rocksdb/db.h>

#include "tests/bench/rig.h"

namespace ferry::bench {
namespace {

void check(const rocksdb::Status& status) {
  if (!status.ok()) throw std::runtime_error("RocksDB: " + status.ToString());
}

}  // namespace

double shellsPerSecond(std::size_t shells) {
  std::vector<std::string> environment = loginVariables();
  environment.emplace_back("PATH=/usr/bin:/bin");
  const std::string line = fmt::format("seq {} | xargs -n 1 -P 8 sh -c /bin/true", shells);
  return static_cast<double>(shells) / secondsOf([&] {
           ChildProcess xargs(
               {.words = {"/bin/sh", "-c", line}, .environment = environment, .folder = "/"});
           if (demo::finish(xargs).exitCode != 0) throw std::runtime_error("xargs failed");
         });
}

double syncedRecordsPerSecond(std::size_t records) {
  constexpr std::size_t kPerBatch = 256;
  const test::TempDir folder;
  rocksdb::Options options;
  options.create_if_missing = true;
  rocksdb::DB* opened = nullptr;
  check(rocksdb::DB::Open(options, folder.path(), &opened));
  const std::unique_ptr<rocksdb::DB> db(opened);
  rocksdb::WriteOptions synced;
  synced.sync = true;
  const std::string value(450, 'x');
  return static_cast<double>(records) / secondsOf([&] {
           for (std::size_t record = 0; record < records;) {
             rocksdb::WriteBatch batch;
             while (record < records && batch.Count() < kPerBatch)
               check(batch.Put(fmt::format("{:012}", record++), value));
             check(db->Write(synced, &batch));
           }
         });
}

}  // namespace ferry::bench
