#include "storage/upgrade.h"

namespace ferry::database {

using keys::Table;

void upgrade(rocksdb::DB& db) {
  const std::string key = keys::begin(Table::Version);
  const auto format = parseNumber(get(db, key).value_or(""));
  if (format == Store::kFormatVersion) return;
  if (format < 2U) indexNames(db);
  rocksdb::WriteOptions synced;
  synced.sync = true;
  check(db.Put(synced, key, std::to_string(Store::kFormatVersion)));
}

void indexNames(rocksdb::DB& db) {
  const auto add = [&](const JobRef& job, const JobSpec& spec, bool listed) {
    if (!job.origin.empty() || job.index != 0 || !spec.named) return true;
    const JobName name{spec.terms->user, spec.name, job.id};
    const std::string id = std::to_string(job.id.value);
    if (listed) check(db.Put({}, keys::name(name), id));
    if (parseNumber(get(db, keys::latestOfName(name)).value_or("")) < job.id.value)
      check(db.Put({}, keys::latestOfName(name), id));
    return true;
  };
  scan(db, keys::begin(Table::Job), keys::end(Table::Job),
       [&](std::string_view /*key*/, std::string_view value) {
         const Job job = *decodeIfFound<Job>(std::string(value));
         return add(job.key().ref(), job.spec, true);
       });
  scan(db, keys::begin(Table::History), keys::end(Table::History),
       [&](std::string_view /*key*/, std::string_view value) {
         const JobView job = *decodeIfFound<JobView>(std::string(value));
         return add(job.ref, job.spec, get(db, keys::recent(job.ref)).has_value());
       });
}

}  // namespace ferry::database
