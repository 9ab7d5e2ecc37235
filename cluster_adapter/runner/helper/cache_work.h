// A helper's work on the cache, and on the files that travel by content. Failures throw
// std::exception.
#pragma once

#include "cluster_adapter/cache/content_receiver.h"
#include "cluster_adapter/cache/content_sender.h"

namespace ferry {

// One lasts as long as its helper, since a transfer takes many requests.
class CacheWork {
 public:
  HelperReply serve(const CacheCall& call);

 private:
  ContentSender sender_;
  ContentReceiver receiver_;
};

// Whether an input is better sent by content than as it is.
bool isListable(const ReadInput& request);
bool isListable(const FileFacts& file, const ListedSizes& sizes);

// Writes a result that is a folder, or a pattern's matches, from the kept copy. Returns what could
// not be done, or nothing.
std::string returnTree(const UserSpool& spool, const AttemptKey& key, const ReturnFile& request,
                       const Heartbeat& heartbeat);

}  // namespace ferry
