// Serves the HTTP API, the status page, `/metrics` and `/healthz`, from threads of its own.
#pragma once

#include <thread>

#include "gateway/web/event_streams.h"
#include "gateway/web/output_streams.h"
#include "gateway/web/public_routes.h"

namespace ferry::web {

// What the rest of the gateway does for it. Each may be called from any thread.
struct Gateway {
  api::Ask askAnonymously;
  // `done` may be called on any thread. It gets a Failure if there is no such account just now.
  using AccountFound = std::function<void(std::variant<Account, Failure>)>;
  std::function<void(Uid uid, AccountFound done)> lookUpAccount;
  UserWorkers::Start startWorker;
  ChangeReader changes;
  std::function<void(const std::string& line)> warn;
};

// Its methods are for one thread, and take effect for every request that arrives after them.
class Web {
 public:
  Web(Gateway gateway, const Histograms& histograms);
  Web(const Web&) = delete;
  Web& operator=(const Web&) = delete;
  // `askAnonymously` must return at once by now.
  ~Web();

  // Takes a listening Unix socket, whose clients need no token.
  void listenLocally(Fd socket) { server_.listenLocally(std::move(socket)); }
  // Throws std::runtime_error, as HttpServer::listenAt() does.
  void configure(const HttpConfig& config);

  void putToken(AccessToken token);
  void dropToken(const ContentHash& hash);
  void noteStateChanges() { events_.noteStored(); }

 private:
  // One request, from the arrival of its head.
  struct Visit {
    HttpRequest request;
    HttpExchange exchange;
    Caller caller;
    Account account;
  };

  // Runs a step of the visit, and answers with the refusal that it throws, if any.
  void attempt(const Visit& visit, const std::function<void()>& step);
  void admit(const std::shared_ptr<Visit>& visit);
  void takeAccount(const std::shared_ptr<Visit>& visit, std::variant<Account, Failure> found);
  void serveUser(const std::shared_ptr<Visit>& visit);
  void logRefusal(const Visit& visit, const api::Refusal& refusal);

  Gateway gateway_;
  EventLoop loop_;
  HttpServer server_;
  Access access_;
  PublicRoutes public_;
  UserWorkers workers_;
  EventStreams events_;
  OutputStreams outputs_{loop_, workers_};
  Quota eventQuota_;
  Quota outputQuota_;
  Quota requestQuota_;
  Quota bodyQuota_;
  SteadyTime nextWarning_;
  std::jthread thread_;
};

}  // namespace ferry::web
