#include "gateway/web/web.h"

#include "gateway/reports/display.h"
#include "gateway/web/page_files.h"
#include "platform/host.h"

namespace ferry::web {
namespace {

constexpr Seconds kOverviewLasts{1};
constexpr Seconds kSampleInterval{5};
constexpr std::size_t kSamplesKept = std::chrono::hours(1) / kSampleInterval;
constexpr const char* kJsonType = "application/json";
constexpr const char* kTextType = "text/plain; charset=utf-8";

HttpResponse found(std::string type, std::string_view body) {
  return {.type = std::move(type), .body = std::string(body)};
}

Sample sampleOf(const ClusterList& list) {
  Sample sample{.time = wallNow()};
  for (const ClusterStatus& cluster : list.clusters) {
    sample.slots += cluster.up ? cluster.slots : 0;
    sample.freeSlots += cluster.up ? cluster.freeSlots : 0;
    sample.waiting += cluster.jobsWaiting;
    sample.running += cluster.jobsRunning;
  }
  return sample;
}

}  // namespace

Web::Web(const std::string& address, Ask ask, const Histograms& histograms)
    : ask_(std::move(ask)),
      histograms_(histograms),
      server_(address, std::bind_front(&Web::respond, this)),
      sampler_(std::bind_front(&Web::keepHistory, this)) {}

HttpResponse Web::respond(const HttpRequest& request) {
  try {
    return route(request);
  } catch (const std::exception& error) {
    const auto* refusal = dynamic_cast<const Refusal*>(&error);
    const int status = refusal == nullptr ? 500 : refusal->status();
    if (request.path.starts_with("/api/")) return {status, kJsonType, errorDocument(error.what())};
    return {status, kTextType, printable(error.what()) + '\n'};
  }
}

HttpResponse Web::route(const HttpRequest& request) {
  constexpr std::string_view kOneJob = "/api/v1/jobs/";
  const std::string_view path = request.path;
  if (path == "/") return found("text/html; charset=utf-8", kPageMarkup);
  if (path == "/status.css") return found("text/css; charset=utf-8", kPageStyle);
  if (path == "/status.js") return found("text/javascript; charset=utf-8", kPageScript);
  if (path == "/healthz") return health();
  if (path == "/metrics") {
    return found("text/plain; version=0.0.4; charset=utf-8",
                 gaugesText(*overview()) + histograms_.text());
  }
  if (path == "/api/v1/status") return found(kJsonType, statusDocument(*overview(), wallNow()));
  if (path == "/api/v1/history") return found(kJsonType, historyDocument(history()));
  if (path == "/api/v1/jobs") return search(request);
  if (path.starts_with(kOneJob))
    return found(kJsonType, jobDocument(explainedJob(ask_, path.substr(kOneJob.size()))));
  throw Refusal(404, "There is no such page");
}

// A peer's trouble is no reason to restart this gateway, so links do not count.
HttpResponse Web::health() {
  const std::string problem = overview()->federation.clusters.front().problem;
  if (!problem.empty()) throw Refusal(503, problem);
  return found(kTextType, "ok\n");
}

// A search can take a second, so only a few run at once, which leaves threads free for `/metrics`.
HttpResponse Web::search(const HttpRequest& request) {
  constexpr int kMostSearches = 2;
  const auto leave = [](std::atomic<int>* searches) { --*searches; };
  const std::unique_ptr<std::atomic<int>, decltype(leave)> counted(&searches_, leave);
  if (++searches_ > kMostSearches)
    throw Refusal(503, "Other searches are under way; trying again may work");
  return found(kJsonType, jobsDocument(searchJobs(ask_, request)));
}

std::shared_ptr<const Overview> Web::overview() {
  if (const std::scoped_lock lock(mutex_); steadyNow() < overviewExpires_) return overview_;
  auto fresh = std::make_shared<const Overview>(askFor<Overview>(ask_, Describe{Topic::Overview}));
  const std::scoped_lock lock(mutex_);
  overviewExpires_ = steadyNow() + kOverviewLasts;
  return overview_ = std::move(fresh);
}

std::vector<Sample> Web::history() {
  const std::scoped_lock lock(mutex_);
  return history_;
}

void Web::keepHistory(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const std::optional<ReplyBody> reply = ask_(Describe{Topic::Clusters});
    std::unique_lock lock(mutex_);
    if (const auto* list = reply ? std::get_if<ClusterList>(&*reply) : nullptr)
      history_.push_back(sampleOf(*list));
    if (history_.size() > kSamplesKept) history_.erase(history_.begin());
    stopping_.wait_for(lock, stop, kSampleInterval, [] { return false; });
  }
}

}  // namespace ferry::web
