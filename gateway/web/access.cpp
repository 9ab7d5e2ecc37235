#include "gateway/web/access.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "gateway/api/refusal.h"
#include "gateway/syntax/words.h"
#include "platform/hash.h"
#include "platform/host.h"

namespace ferry::web {
namespace {

using api::Refusal;
using api::Status;

// The host of `host:port` or `[host]:port`, in lower case.
std::string hostIn(std::string_view address) {
  if (address.starts_with('[')) return std::string(address.substr(1, address.find(']') - 1));
  std::string_view host = address.substr(0, address.find(':'));
  if (host.ends_with('.')) host.remove_suffix(1);
  return syntax::lowerCase(host);
}

bool isNumericAddress(const std::string& host) {
  in6_addr ignored{};
  return ::inet_pton(AF_INET, host.c_str(), &ignored) == 1 ||
         ::inet_pton(AF_INET6, host.c_str(), &ignored) == 1;
}

std::string wholeHostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

// A browser that does not send Sec-Fetch-Site, as over plain HTTP, still sends Origin with all that
// could act or be read.
bool comesFromAnotherSite(const HttpRequest& request) {
  if (const std::string_view site = request.header("sec-fetch-site"); !site.empty()) {
    const bool followsLink =
        request.method == "GET" && request.header("sec-fetch-dest") == "document";
    return site != "same-origin" && site != "none" && !followsLink;
  }
  const std::string origin = syntax::lowerCase(request.header("origin"));
  return !origin.empty() && !origin.ends_with("://" + syntax::lowerCase(request.header("host")));
}

}  // namespace

bool Caller::isValid() const { return !token || token->isValid(wallNow()); }

void Caller::requireValid() const {
  if (isValid()) return;
  throw Refusal(Status::Unauthorized,
                fmt::format("The token has {}; `ferry token create` makes a new one",
                            token->revoked == WallTime() ? "expired" : "been revoked"));
}

void Access::putToken(const AccessToken& token) {
  std::shared_ptr<AccessToken>& known = tokens_[token.hash];
  if (!known) known = std::make_shared<AccessToken>();
  *known = token;
}

void Access::refuseOtherSites(const HttpRequest& request) const {
  if (comesFromAnotherSite(request))
    throw Refusal(Status::Forbidden, "Another site's page may not use this gateway");
  // Under TLS, the certificate already shows a browser whose name it is.
  const std::string host = hostIn(request.header("host"));
  if (request.peer.isEncrypted || request.peer.localUser || host.empty() || isOwnName(host)) return;
  throw Refusal(Status::Forbidden,
                "The gateway does not know itself by the host name in this request; an "
                "administrator can add that name to HTTP_NAMES");
}

bool Access::isOwnName(std::string_view host) const {
  std::vector<std::string> names = config_.names;
  names.insert(names.end(), {"localhost", config_.address, shortHostName(), wholeHostName()});
  return isNumericAddress(std::string(host)) || std::ranges::count(names, host, hostIn) > 0;
}

std::optional<Caller> Access::identify(const HttpRequest& request) const {
  const HttpPeer& peer = request.peer;
  std::string_view given = request.header("authorization");
  // Any other scheme was meant for a proxy in front.
  if (syntax::lowerCase(syntax::takeUntil(given, ' ')) != "bearer")
    return peer.localUser ? std::optional(Caller{*peer.localUser}) : std::nullopt;
  const bool proxiedInTheClear = syntax::lowerCase(request.header("x-forwarded-proto")) == "http";
  if (proxiedInTheClear || (!peer.isEncrypted && !peer.isLoopback && !peer.localUser)) {
    throw Refusal(
        Status::Forbidden,
        "From another host, a token is accepted only over HTTPS. This one was sent in the "
        "clear, so revoke it");
  }
  const auto found = tokens_.find(hashOf(syntax::trim(given)));
  if (found == tokens_.end()) {
    throw Refusal(Status::Unauthorized,
                  "This gateway knows no such token; `ferry token create` makes one");
  }
  Caller caller{found->second->uid, found->second};
  caller.requireValid();
  return caller;
}

void Access::requireAnonymousReading(const HttpRequest& request) const {
  if (request.peer.isLoopback || config_.anonymous) return;
  throw Refusal(Status::Unauthorized,
                "From another host this needs a token, unless the gateway has HTTP_ANONYMOUS = Y");
}

}  // namespace ferry::web
