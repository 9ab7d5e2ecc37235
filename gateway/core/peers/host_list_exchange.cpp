#include "gateway/core/peers/host_list_exchange.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "gateway/core/peers/peer_bounds.h"
#include "gateway/policy/hosts/host_pages.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// A list whose free figures have changed is fetched again after this long, or after a pause that
// keeps the fetches to a twentieth of a slow link's time.
constexpr Millis kShortestRefresh = Seconds(15);
constexpr int kPausePerFetchTime = 20;

}  // namespace

void HostListExchange::linkUp(const std::string& peer) {
  downloads_.erase(peer);
  uploads_.erase(peer);
}

void HostListExchange::serve(const std::string& peer, const ReadHosts& read) {
  if (read.page == 0) {
    const LocalCapacity& local = tables_.capacity.local;
    if (newestOf_.lock() != local.snapshot()) {
      newest_ = std::make_shared<const std::vector<HostPage>>(
          hostPagesOf(local.backend(), local.sizes()));
      newestOf_ = local.snapshot();
    }
    uploads_[peer] = newest_;
  }
  const auto upload = uploads_.find(peer);
  if (upload == uploads_.end() || read.page >= upload->second->size()) return;
  const HostPage& page = (*upload->second)[read.page];
  router_.find(peer)->sendUnstored(page);
  if (page.last) uploads_.erase(upload);
}

void HostListExchange::take(const std::string& peer, HostPage page) {
  Download& download = downloads_[peer];
  if (download.awaited != page.page) return;
  truncateToBounds(page, download.hostsAllowed);
  // Every page but the last has a host, so the bound on hosts also ends a list with no last page.
  const bool more = !page.last && !page.kinds.empty();
  std::ranges::move(page.kinds, std::back_inserter(download.kinds));
  if (more) return router_.find(peer)->sendUnstored(ReadHosts{++*download.awaited});
  const SteadyTime now = context_.now().steady;
  download.awaited.reset();
  download.nextRefresh =
      now + std::max<Millis>(kShortestRefresh, kPausePerFetchTime * (now - download.began));
  tables_.capacity.peers.at(peer).updateHosts(std::exchange(download.kinds, {}), page.sizes);
  tables_.changes.reschedule();
}

void HostListExchange::flush() {
  const SteadyTime now = context_.now().steady;
  deadline_.reset();
  for (const auto& [peer, capacity] : tables_.capacity.peers) {
    if (!capacity.usable || !capacity.summary()->digest) continue;
    Download& download = downloads_[peer];
    const std::uint64_t generation = capacity.summary()->capacityGeneration;
    if (download.awaited || download.generation == generation) continue;
    if (!capacity.lacksHosts() && now < download.nextRefresh) {
      deadline_ = earlier(deadline_, download.nextRefresh);
      continue;
    }
    download = {
        .awaited = 0, .hostsAllowed = bounds::kHosts, .began = now, .generation = generation};
    router_.find(peer)->sendUnstored(ReadHosts{});
  }
}

}  // namespace ferry
