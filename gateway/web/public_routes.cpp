#include "gateway/web/public_routes.h"

#include "gateway/api/routes.h"
#include "gateway/documents/site_documents.h"
#include "gateway/web/responses.h"
#include "platform/host.h"

namespace ferry::web {
namespace {

constexpr Seconds kOverviewLasts{1};
constexpr Seconds kSampleInterval{5};
constexpr std::size_t kSamplesKept = std::chrono::hours(1) / kSampleInterval;
constexpr std::size_t kMostWaitingInPublic = 64;

HttpResponse found(std::string type, std::string body) {
  return {.type = std::move(type), .body = std::move(body)};
}

}  // namespace

PublicRoutes::PublicRoutes(api::Ask ask, const Histograms& histograms)
    : ask_(std::move(ask)),
      histograms_(histograms),
      sampler_(std::bind_front(&PublicRoutes::takeSamples, this)) {}

bool PublicRoutes::isSameForAll(std::string_view path) {
  return !path.starts_with(kApiPrefix) || path == "/api/v1/status" || path == "/api/v1/history";
}

void PublicRoutes::serve(HttpRequest request, HttpExchange exchange) {
  if (waiting_ >= kMostWaitingInPublic)
    throw api::Refusal(api::Status::Unavailable, "Too many requests wait", Seconds(1));
  ++waiting_;
  handlers_.run([this, request = std::move(request), exchange = std::move(exchange)] {
    try {
      exchange.respond(route(request));
    } catch (const api::Refusal& refusal) {
      exchange.respond(responseOf(refusal, request.path));
    } catch (const std::exception& error) {
      exchange.respond(responseOf({api::Status::InternalError, error.what()}, request.path));
    }
    --waiting_;
  });
}

HttpResponse PublicRoutes::route(const HttpRequest& request) {
  const std::string_view path = request.path;
  if (path == "/healthz") return health();
  if (path == "/metrics") {
    return found("text/plain; version=0.0.4; charset=utf-8",
                 gaugesText(*overview()) + histograms_.text());
  }
  if (path == "/api/v1/status")
    return found(kJsonType, dumped(overviewJson(*overview(), wallNow(), Units::Api)));
  if (path == "/api/v1/history") return found(kJsonType, historyDocument());
  if (path == "/api/v1/jobs") return search(request);
  if (path.starts_with(kApiPrefix)) return responseOf(api::serve(callOf(request), ask_));
  throw api::Refusal(api::Status::NotFound, "There is no such page");
}

// A peer's trouble is no reason to restart this gateway, so links do not count.
HttpResponse PublicRoutes::health() {
  const std::string problem = overview()->federation.clusters.front().problem;
  if (!problem.empty()) throw api::Refusal(api::Status::Unavailable, problem);
  return found(kTextType, "ok\n");
}

// A search can take a second, so only a few run at once, which leaves threads free for `/metrics`.
HttpResponse PublicRoutes::search(const HttpRequest& request) {
  constexpr int kMostSearches = 2;
  const auto leave = [](std::atomic<int>* searches) { --*searches; };
  const std::unique_ptr<std::atomic<int>, decltype(leave)> counted(&searches_, leave);
  if (++searches_ > kMostSearches) {
    throw api::Refusal(api::Status::Unavailable,
                       "Other searches are under way; trying again may work", Seconds(1));
  }
  return responseOf(api::serve(callOf(request), ask_));
}

std::shared_ptr<const Overview> PublicRoutes::overview() {
  if (const std::scoped_lock lock(mutex_); steadyNow() < overviewExpires_) return overview_;
  auto fresh =
      std::make_shared<const Overview>(api::askFor<Overview>(ask_, Describe{Topic::Overview}));
  const std::scoped_lock lock(mutex_);
  overviewExpires_ = steadyNow() + kOverviewLasts;
  return overview_ = std::move(fresh);
}

std::string PublicRoutes::historyDocument() {
  const auto sampleJson = [](const Sample& sample) -> Json {
    const Tally& received = sample.received;
    return {{"time", timeOrNull(sample.time, Units::Api)},
            {"slots", sample.slots},
            {"free_slots", sample.freeSlots},
            {"waiting", sample.waiting},
            {"running", sample.running},
            {"received_waiting", received.pending + received.held},
            {"received_running", received.running + received.suspended}};
  };
  const std::scoped_lock lock(mutex_);
  return dumped({{"samples", listOf(history_, sampleJson)}});
}

void PublicRoutes::keepHistory(bool on) {
  const std::scoped_lock lock(mutex_);
  keepsHistory_ = on;
  wakeSampler_.notify_all();
}

void PublicRoutes::takeSamples(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wakeSampler_.wait(lock, stop, [this] { return keepsHistory_; }) &&
         !stop.stop_requested()) {
    lock.unlock();
    const ReplyBody reply = ask_(Describe{Topic::Clusters});
    lock.lock();
    if (const auto* list = std::get_if<ClusterList>(&reply)) {
      Sample& sample = history_.emplace_back(Sample{.time = wallNow(), .received = list->received});
      for (const ClusterStatus& cluster : list->clusters) {
        // A cluster that takes no jobs reports no free slots, however idle it is.
        if (cluster.up && cluster.problem.empty() && !cluster.drained && !cluster.drainedThere) {
          sample.slots += cluster.slots;
          sample.freeSlots += cluster.freeSlots;
        }
        sample.waiting += cluster.jobsWaiting;
        sample.running += cluster.jobsRunning;
      }
    }
    if (history_.size() > kSamplesKept) history_.erase(history_.begin());
    wakeSampler_.wait_for(lock, stop, kSampleInterval, [] { return false; });
  }
}

}  // namespace ferry::web
