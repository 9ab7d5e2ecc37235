#include "storage/upgrade.h"

namespace ferry::database {

using keys::Table;

void upgrade(rocksdb::DB& db) {
  const std::string key = keys::begin(Table::Version);
  if (parseNumber(get(db, key).value_or("")) == Store::kFormatVersion) return;
  rocksdb::WriteOptions synced;
  synced.sync = true;
  check(db.Put(synced, key, std::to_string(Store::kFormatVersion)));
}

}  // namespace ferry::database
