#include "cluster_adapter/cache/dataset_record.h"

#include <unistd.h>

#include <cstdio>

#include "cluster_adapter/cache/blocks.h"
#include "cluster_adapter/cache/byte_format.h"
#include "cluster_adapter/spool/files.h"

namespace ferry {

std::optional<DatasetRecord> DatasetRecord::load(const std::string& path) try {
  const std::string bytes = readAt(openSpooled(path), 0, bounds::kMiB);
  ByteReader in(bytes);
  if (const auto checksum = in.take<std::uint64_t>(); checksum != checksumOf(in.rest()))
    return std::nullopt;
  DatasetRecord record;
  record.scope.origin = in.takeText();
  record.scope.user = in.takeText();
  while (!in.rest().empty()) {
    const auto pack = in.take<PackId>();
    record.bytesByPack[pack] = in.take<std::uint64_t>();
  }
  return record;
} catch (const DecodeError&) {
  return std::nullopt;
}

void DatasetRecord::save(const std::string& path) const {
  ByteWriter body;
  body.putText(scope.origin);
  body.putText(scope.user);
  for (const auto& [pack, bytes] : bytesByPack) {
    body.put(pack);
    body.put(bytes);
  }
  ByteWriter head;
  head.put(checksumOf(body.bytes));
  makeFolders(parentOf(path), S_IRWXU);
  const std::string draft = fmt::format("{}.{}.new", path, ::getpid());
  writeFile(draft, head.bytes + body.bytes, S_IRUSR | S_IWUSR);
  checked(std::rename(draft.c_str(), path.c_str()), path);
  noteUsed(path);
}

}  // namespace ferry
