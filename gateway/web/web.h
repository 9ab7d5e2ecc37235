// Serves the status page, its JSON routes, `/metrics` and `/healthz`.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "gateway/web/documents.h"
#include "gateway/web/metrics.h"

namespace ferry::web {

// Serves from threads of its own for as long as it lives. It can change nothing.
class Web {
 public:
  // Throws std::runtime_error if it cannot listen.
  Web(const std::string& address, Ask ask, const Histograms& histograms);

 private:
  HttpResponse respond(const HttpRequest& request);
  HttpResponse route(const HttpRequest& request);
  HttpResponse health();
  HttpResponse search(const HttpRequest& request);
  // The result is cached for a second, and shared by all requests.
  std::shared_ptr<const Overview> overview();
  std::vector<Sample> history();
  void keepHistory(const std::stop_token& stop);

  Ask ask_;
  const Histograms& histograms_;

  std::mutex mutex_;  // Guards the next three.
  std::shared_ptr<const Overview> overview_;
  SteadyTime overviewExpires_;
  std::vector<Sample> history_;
  std::condition_variable_any stopping_;

  std::atomic<int> searches_ = 0;
  HttpServer server_;
  std::jthread sampler_;
};

}  // namespace ferry::web
