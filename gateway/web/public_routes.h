// Serves what everybody may see: the figures of the status page, the metrics, the health check and,
// to a request with no user, the public side of jobs. It can change nothing.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "gateway/api/refusal.h"
#include "gateway/web/http/server.h"
#include "gateway/web/metrics.h"
#include "platform/worker_pool.h"

namespace ferry::web {

// It works on threads of its own, which `ask` may block.
class PublicRoutes {
 public:
  PublicRoutes(api::Ask ask, const Histograms& histograms);

  // Whether the answer is the same whoever asks.
  static bool isSameForAll(std::string_view path);
  // The request must be a GET. Throws api::Refusal if too many wait.
  void serve(HttpRequest request, HttpExchange exchange);

  // The last hour is sampled only while this is on.
  void keepHistory(bool on);

 private:
  // The federation at one moment, as this gateway sees it.
  struct Sample {
    WallTime time;
    std::uint64_t slots = 0;  // Of this cluster and the peers whose link is up.
    std::uint64_t freeSlots = 0;
    std::uint64_t waiting = 0;  // This cluster's own jobs.
    std::uint64_t running = 0;
    Tally received;
  };

  HttpResponse route(const HttpRequest& request);
  HttpResponse health();
  HttpResponse search(const HttpRequest& request);
  std::string historyDocument();
  // The result is cached for a second, and shared by all requests.
  std::shared_ptr<const Overview> overview();
  void takeSamples(const std::stop_token& stop);

  api::Ask ask_;
  const Histograms& histograms_;

  std::mutex mutex_;  // Guards the next four.
  std::shared_ptr<const Overview> overview_;
  SteadyTime overviewExpires_;
  std::vector<Sample> history_;
  bool keepsHistory_ = false;
  std::condition_variable_any wakeSampler_;

  std::atomic<int> searches_ = 0;
  std::atomic<std::size_t> waiting_ = 0;
  WorkerPool handlers_{4};
  std::jthread sampler_;
};

}  // namespace ferry::web
