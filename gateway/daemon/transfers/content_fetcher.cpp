#include "gateway/daemon/transfers/content_fetcher.h"

#include <algorithm>
#include <utility>

#include "schema/bounds.h"

namespace ferry {
namespace {

// Bounds the bytes being fetched from one origin. It exceeds the largest script, so that smaller
// content can be fetched alongside one.
constexpr std::size_t kBytesPerOrigin = bounds::kScriptBytes + bounds::kEnvironmentBytes;

}  // namespace

void ContentFetcher::fetch(const Fetch& fetch) {
  Origin& origin = origins_[fetch.key.origin];
  const auto [wanted, added] = origin.wanted.try_emplace(fetch.content);
  wanted->second.jobs.push_back(fetch);
  if (!added) return;
  origin.waiting.push_back(fetch.content);
  beginWaiting(origin);
}

void ContentFetcher::beginWaiting(Origin& origin) {
  for (auto next = origin.waiting.begin(); next != origin.waiting.end();) {
    const ContentRef content = *next;
    if (origin.begunBytes > 0 && origin.begunBytes + content.bytes > kBytesPerOrigin) {
      ++next;
      continue;
    }
    next = origin.waiting.erase(next);
    origin.begunBytes += content.bytes;
    origin.wanted.at(content).received.reserve(
        std::min<std::size_t>(content.bytes, kBytesPerOrigin));
    readOn(origin, content);
  }
}

void ContentFetcher::readOn(Origin& origin, const ContentRef& content) {
  Wanted& wanted = origin.wanted.at(content);
  const Fetch& first = wanted.jobs.front();
  const OutputSource source{.peer = first.key.origin, .key = first.key};
  const std::size_t offset = wanted.received.size();
  const std::size_t left = content.bytes - std::min<std::size_t>(offset, content.bytes);
  // Only one request is open at a time, so it is larger than those of a file, which is read ahead.
  const std::size_t most = std::min(2 * chunks_.chunkBytes(source), bounds::kChunkBytes);
  chunks_.read(source, {first.part}, {offset, std::clamp<std::size_t>(left, 1, most)},
               [this, &origin, &wanted, content](const ChunkOutcome& outcome) {
                 wanted.received += outcome.bytes;
                 if (!outcome.bytes.empty() && wanted.received.size() < content.bytes)
                   return readOn(origin, content);
                 handOver(wanted, outcome);
                 if (!wanted.jobs.empty()) return readOn(origin, content);
                 origin.begunBytes -= content.bytes;
                 origin.wanted.erase(content);
                 beginWaiting(origin);
               });
}

// Gives the result to the core. A job holds its slots while it waits for content, so after a
// failure it is returned to its origin and not retried. If the failure may concern only the first
// job, which may have been killed, the other jobs stay and the fetch goes on for the next.
void ContentFetcher::handOver(Wanted& wanted, const ChunkOutcome& last) {
  const Fetch first = wanted.jobs.front();
  wanted.jobs.pop_front();
  std::optional<std::string> bytes;
  if (!last.bytes.empty()) bytes = std::exchange(wanted.received, {});
  core_->contentFetched(first, std::move(bytes));
  if (!last.unreachable && !core_->hasContent(first.content)) return;
  for (const Fetch& other : std::exchange(wanted.jobs, {}))
    core_->contentFetched(other, std::nullopt);
}

}  // namespace ferry
