// Brings a store of an older format to the present one. For this folder's sources only.
#pragma once

#include "storage/database.h"

namespace ferry::database {

// The records of format 3 are read as they are, so only the number changes.
void upgrade(rocksdb::DB& db);

}  // namespace ferry::database
