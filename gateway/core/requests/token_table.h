// The access tokens of all users, by their hashes. A token that has expired or been revoked is kept
// for a while, so that whoever presents it is told why it fails.
#pragma once

#include <map>

#include "gateway/core/requests/request_table.h"
#include "gateway/core/state/context.h"
#include "gateway/core/state/ledger.h"

namespace ferry {

class TokenTable {
 public:
  TokenTable(const Context& context, Turn& turn, Ledger& ledger)
      : context_(context), turn_(turn), ledger_(ledger) {}

  void restore(AccessToken token) { tokens_[token.hash] = std::move(token); }
  // A backup does not know which tokens were revoked after it was taken.
  void revokeAllAfterRestore();

  ReplyBody create(const Account& caller, const CreateToken& request);
  [[nodiscard]] ReplyBody list(const std::string& caller, const ListTokens& request) const;
  ReplyBody revoke(const std::string& caller, const RevokeTokens& request);

  // Everybody's tokens, oldest first.
  [[nodiscard]] std::vector<AccessToken> all() const;

 private:
  [[nodiscard]] std::vector<AccessToken> tokensOf(std::string_view user) const;
  void store(const AccessToken& token);

  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  std::map<ContentHash, AccessToken> tokens_;
};

}  // namespace ferry
