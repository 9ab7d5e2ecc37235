// Decides who a request is from, and whether it may be served at all. Every refusal is thrown as an
// api::Refusal.
#pragma once

#include <map>
#include <memory>

#include "gateway/config/config.h"
#include "gateway/web/http/messages.h"
#include "schema/access_token.h"

namespace ferry::web {

// A user who has presented a token, or has come through the Unix socket.
struct Caller {
  Uid uid;
  std::shared_ptr<const AccessToken> token;  // It shows a later revocation too. It may be null.

  [[nodiscard]] bool isReadOnly() const { return token && token->readOnly; }
  [[nodiscard]] bool isValid() const;
  void requireValid() const;
};

// For one thread.
class Access {
 public:
  void configure(HttpConfig config) { config_ = std::move(config); }
  void putToken(const AccessToken& token);
  void dropToken(const ContentHash& hash) { tokens_.erase(hash); }

  // Refuses what another site's page has made a browser send, whether to the gateway's own name or
  // to one of that site's that now leads here.
  void refuseOtherSites(const HttpRequest& request) const;

  // Nothing if the request names no user.
  [[nodiscard]] std::optional<Caller> identify(const HttpRequest& request) const;
  void requireAnonymousReading(const HttpRequest& request) const;

 private:
  [[nodiscard]] bool isOwnName(std::string_view host) const;

  HttpConfig config_;
  std::map<ContentHash, std::shared_ptr<AccessToken>> tokens_;
};

}  // namespace ferry::web
