#include "gateway/core/chunk_sources.h"

namespace ferry {

ChunkSource chunkSource(const Context& context, const Origin& origin, const Executor& executor,
                        const std::string& peer, const ReadChunk& read) {
  if (read.part == Part::Script || read.part == Part::Environment) {
    const Job* job = origin.findPlaced(peer, read.key);
    if (job == nullptr) return {};
    return read.part == Part::Script ? job->spec.script : job->spec.environment;
  }
  if (read.key.origin != peer || read.part == Part::Unset) return {};
  std::optional<Account> account;
  if (const Executor::Entry* entry = executor.find(read.key)) {
    account = entry->attempt.account;
  } else if (const auto ended = context.ledger.findEnded({peer, read.key.id});
             ended && ended->placement && ended->placement->key == read.key) {
    const Account* known = context.rules.directory.findAccount(ended->placement->execution.account);
    if (known != nullptr) account = *known;
  }
  if (!account) return {};
  return OutputSource{.account = std::move(*account), .key = read.key};
}

}  // namespace ferry
