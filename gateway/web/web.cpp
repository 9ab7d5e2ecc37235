#include "gateway/web/web.h"

#include <fmt/core.h>
#include <unistd.h>

#include "gateway/web/page_files.h"
#include "gateway/web/responses.h"
#include "platform/host.h"
#include "schema/bounds.h"

namespace ferry::web {
namespace {

constexpr std::size_t kEventStreamsPerUser = 2000;
constexpr std::size_t kOutputStreamsPerUser = 200;
constexpr std::size_t kRequestsPerUser = 1000;
constexpr std::size_t kBodyBytesPerUser = 256 * bounds::kMiB;
constexpr std::size_t kBodyBytesInAll = 1024 * bounds::kMiB;
// A smaller body does not count, so a user's stalled uploads do not keep out their other requests.
constexpr std::size_t kSmallBodyBytes = 64 * bounds::kKiB;

// A quota on connections, of which all users together may have `percent`, and one user half that.
Quota connectionQuota(std::string what, std::size_t mostPerUser, std::size_t percent) {
  const std::size_t inAll = HttpServer::mostConnections() * percent / 100;
  return {std::move(what), std::min(mostPerUser, inAll / 2), inAll};
}

// These hold no data, and a browser needs them before its user can sign in.
std::optional<HttpResponse> fixedFile(std::string_view path) {
  const auto as = [](const char* type, std::string_view name) -> std::optional<HttpResponse> {
    const std::optional<std::string_view> text = pageFile(name);
    if (!text) return std::nullopt;
    return HttpResponse{.type = type, .body = std::string(*text)};
  };
  if (path == "/") return as("text/html; charset=utf-8", "index.html");
  if (path == "/api/v1/openapi.json") return as(kJsonType, "openapi.json");
  if (path.ends_with(".css")) return as("text/css; charset=utf-8", path.substr(1));
  if (path.ends_with(".js")) return as("text/javascript; charset=utf-8", path.substr(1));
  return std::nullopt;
}

void requireGet(const HttpRequest& request) {
  if (request.method != "GET")
    throw api::Refusal(api::Status::MethodNotAllowed, "This route takes GET");
}

}  // namespace

Web::Web(Gateway gateway, const Histograms& histograms)
    : gateway_(std::move(gateway)),
      server_(loop_,
              [this](HttpRequest request, HttpExchange exchange) {
                const auto visit =
                    std::make_shared<Visit>(Visit{std::move(request), std::move(exchange)});
                attempt(*visit, [&] { admit(visit); });
              }),
      public_(gateway_.askAnonymously, histograms),
      workers_(loop_, gateway_.startWorker),
      events_(loop_, gateway_.changes),
      eventQuota_(connectionQuota("streams of events", kEventStreamsPerUser, 50)),
      outputQuota_(connectionQuota("streams of output", kOutputStreamsPerUser, 15)),
      requestQuota_(connectionQuota("requests under way", kRequestsPerUser, 25)),
      bodyQuota_("large requests under way", kBodyBytesPerUser, kBodyBytesInAll),
      thread_([this](const std::stop_token& stop) {
        const std::stop_callback wake(stop, [this] { loop_.post([] {}); });
        while (!stop.stop_requested()) loop_.runOnce();
      }) {}

Web::~Web() { server_.stop(); }

void Web::configure(const HttpConfig& config) {
  loop_.post([this, config] { access_.configure(config); });
  public_.keepHistory(!config.address.empty());
  server_.listenAt(config.address, {config.certificate, config.key});
}

void Web::putToken(AccessToken token) {
  loop_.post([this, token = std::move(token)] {
    access_.putToken(token);
    events_.endInvalid();
  });
}

void Web::dropToken(const ContentHash& hash) {
  loop_.post([this, hash] { access_.dropToken(hash); });
}

void Web::attempt(const Visit& visit, const std::function<void()>& step) {
  try {
    step();
  } catch (const api::Refusal& refusal) {
    logRefusal(visit, refusal);
    visit.exchange.respond(responseOf(refusal, visit.request.path));
  } catch (const std::exception& error) {
    visit.exchange.respond(
        responseOf({api::Status::InternalError, error.what()}, visit.request.path));
  }
}

void Web::admit(const std::shared_ptr<Visit>& visit) {
  const HttpRequest& request = visit->request;
  access_.refuseOtherSites(request);
  if (std::optional<HttpResponse> file = fixedFile(request.path)) {
    requireGet(request);
    return visit->exchange.respond(std::move(*file));
  }
  const std::optional<Caller> caller = access_.identify(request);
  if (!caller) access_.requireAnonymousReading(request);
  if (PublicRoutes::isSameForAll(request.path)) {
    requireGet(request);
    return public_.serve(request, visit->exchange);
  }
  if (!caller) {
    if (request.method == "GET" && request.path != "/api/v1/events")
      return public_.serve(request, visit->exchange);
    throw api::Refusal(api::Status::Unauthorized,
                       "This needs a token; `ferry token create` makes one");
  }
  visit->caller = *caller;
  gateway_.lookUpAccount(caller->uid, [this, visit](std::variant<Account, Failure> found) {
    loop_.post([this, visit, found = std::move(found)] {
      attempt(*visit, [&] { takeAccount(visit, found); });
    });
  });
}

void Web::takeAccount(const std::shared_ptr<Visit>& visit, std::variant<Account, Failure> found) {
  if (const auto* failure = std::get_if<Failure>(&found))
    throw api::Refusal(*failure, api::Status::Forbidden);
  visit->account = std::get<Account>(std::move(found));
  // The uid may have been given to somebody else since.
  if (visit->caller.token && visit->caller.token->user != visit->account.name)
    throw api::Refusal(api::Status::Unauthorized, "The token's account no longer exists");
  // Only root can start a process as another user.
  if (::geteuid() != 0 && visit->account.uid != Uid{::geteuid()}) {
    throw api::Refusal(api::Status::Forbidden,
                       "The gateway does not run as root, so the API serves only its own user");
  }
  if (visit->caller.isReadOnly() && visit->request.method != "GET")
    throw api::Refusal(api::Status::Forbidden, "The token is read-only");
  serveUser(visit);
}

void Web::serveUser(const std::shared_ptr<Visit>& visit) {
  const auto& [request, exchange, caller, account] = *visit;
  if (request.path == "/api/v1/events") {
    requireGet(request);
    return events_.open(request, caller, account.name, exchange, eventQuota_.take(account.uid));
  }
  ApiCall call = callOf(request);
  call.user = account.name;
  call.readOnly = caller.isReadOnly();
  if (OutputStreams::isAskedFor(call))
    return outputs_.open(account, caller, std::move(call), exchange,
                         outputQuota_.take(account.uid));

  const std::size_t bytes =
      std::min(request.bodyBytes.value_or(bounds::kApiBodyBytes), bounds::kApiBodyBytes);
  const Quota::Share place = requestQuota_.take(account.uid);
  const Quota::Share share = bodyQuota_.take(account.uid, bytes <= kSmallBodyBytes ? 0 : bytes);
  auto pass = [this, visit, call = std::move(call), place,
               share](std::optional<std::string> body) mutable {
    if (!body) return;
    call.body = std::move(*body);
    attempt(*visit, [&] {
      visit->caller.requireValid();
      workers_.call(visit->account, call, [visit, place, share](ApiReply reply) {
        visit->exchange.respond(responseOf(std::move(reply)), place);
      });
    });
  };
  bytes == 0 ? pass("") : exchange.readBody(bounds::kApiBodyBytes, std::move(pass));
}

// The line holds nothing that the client wrote, since that may be a token. There is at most one a
// second, so that a flood cannot fill the log.
void Web::logRefusal(const Visit& visit, const api::Refusal& refusal) {
  const bool denies =
      refusal.status() == api::Status::Unauthorized || refusal.status() == api::Status::Forbidden;
  const bool claims =
      visit.request.headers.contains("authorization") || visit.request.peer.localUser;
  if (!denies || !claims || steadyNow() < nextWarning_) return;
  nextWarning_ = steadyNow() + Seconds(1);
  const std::string& user = visit.account.name;
  gateway_.warn(fmt::format("refused an HTTP request{}{} from {}: {}", user.empty() ? "" : " of ",
                            user, visit.request.peer.address, refusal.what()));
}

}  // namespace ferry::web
