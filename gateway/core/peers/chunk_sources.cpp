#include "gateway/core/peers/chunk_sources.h"

#include <algorithm>

#include "gateway/core/origin/screening.h"
#include "schema/logic/file_copies.h"

namespace ferry {
namespace {

// An adopted job's inputs are not served, because its paths may have come from a peer, and a peer
// must never choose a path here.
ChunkSource inputSource(const Context& context, const Ledger& ledger, const Job* job, Piece piece) {
  if (job == nullptr || job->adopted || hasStarted(job->placement->execution.phase)) return {};
  const AttemptKey& key = job->placement->key;
  const std::optional<JobDetails> details = ledger.findDetails(job->id);
  const Account* owner = context.rules().directory.findAccount(job->spec.jobClass->user);
  if (!details || owner == nullptr ||
      std::ranges::count(inputsOf(key, job->spec, *details, job->placement->mobility), piece) == 0)
    return {};
  return InputSource{*owner, key, pathAtOrigin(key, job->spec, *details, piece), piece.isFolder()};
}

}  // namespace

ChunkSource chunkSource(const Context& context, const Ledger& ledger, const JobTable& jobs,
                        const AttemptTable& attempts, const std::string& peer,
                        const ReadChunk& read) {
  if (read.part == Part::Script || read.part == Part::Environment) {
    const Job* job = jobs.findPlaced(peer, read.key);
    if (job == nullptr) return {};
    return read.part == Part::Script ? *job->spec.script
                                     : environmentFor(job->spec, *job->placement);
  }
  if (const Piece piece{read.part, read.copy}; piece.isInput())
    return inputSource(context, ledger, jobs.findPlaced(peer, read.key), piece);
  if (read.key.origin != peer || read.part == Part::Unset) return {};
  std::optional<Account> account;
  if (const AttemptEntry* entry = attempts.find(read.key)) {
    account = entry->attempt.account;
  } else if (const auto ended = ledger.findEnded(read.key.job());
             ended && ended->placement && ended->placement->key == read.key) {
    const Account* known =
        context.rules().directory.findAccount(ended->placement->execution.account);
    if (known != nullptr) account = *known;
  }
  if (!account) return {};
  return OutputSource{.account = std::move(*account), .key = read.key};
}

}  // namespace ferry
