#include "gateway/core/peers/chunk_sources.h"

#include <algorithm>

#include <fmt/core.h>
#include "gateway/core/origin/screening.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/job_paths.h"

namespace ferry {
namespace {

// The elements of an array share one look at their files, unless they may be meant to see what was
// done there since the first was placed.
std::string lookOf(const Job& job, const JobDetails& details) {
  const AttemptKey& key = job.placement->key;
  if (job.index == 0 || details.arrayLimit == 1 || !job.earlierRuns.empty() ||
      details.dependency.find('*') != std::string::npos)
    return attemptName(key);
  WallTime lastTouched;
  for (const JobEvent& event : *job.events) {
    if (event.kind != EventKind::Forwarded && event.kind != EventKind::Returned)
      lastTouched = event.time;
  }
  return fmt::format("{} {}", attemptName({key.origin, key.epoch, key.id}),
                     lastTouched.time_since_epoch().count());
}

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
  return InputSource{*owner, key, pathAtOrigin(key, job->spec, *details, piece),
                     patternDepthAtOrigin(*details, piece), lookOf(*job, *details)};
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
  std::string originUser;
  if (const AttemptEntry* entry = attempts.find(read.key)) {
    if (read.part == Part::Changes && entry->phase() != Phase::Ended) return {};
    account = entry->attempt.account;
    originUser = entry->attempt.spec.jobClass->user;
  } else if (const auto ended = ledger.findEnded(read.key.job());
             ended && ended->placement && ended->placement->key == read.key) {
    const Account* known =
        context.rules().directory.findAccount(ended->placement->execution.account);
    if (known != nullptr) account = *known;
  }
  if (!account) return {};
  return OutputSource{
      .account = std::move(*account), .key = read.key, .originUser = std::move(originUser)};
}

}  // namespace ferry
