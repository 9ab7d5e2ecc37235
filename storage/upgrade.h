// Brings a store of an older format to the present one. For this folder's sources only.
#pragma once

#include "storage/database.h"

namespace ferry::database {

// The new number is written last, so an upgrade that is cut short is done again.
void upgrade(rocksdb::DB& db);

// Gives each named job its entries in the tables of names. Doing it twice changes nothing.
void indexNames(rocksdb::DB& db);

}  // namespace ferry::database
