#include "gateway/core/requests/token_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "schema/bounds.h"
#include "schema/logic/access_tokens.h"

namespace ferry {
namespace {

constexpr std::size_t kTokensPerUser = 100;
constexpr std::chrono::days kLongestTokenLife{366};
constexpr std::chrono::days kDeadTokenKeptFor{30};

Failure notYourTokens() {
  return {FailureKind::PermissionDenied,
          "User permission denied. Only an administrator may name another user's tokens"};
}

std::optional<Failure> whyBad(const CreateToken& request) {
  const auto refused = [](std::string why) {
    return Failure{FailureKind::Refused, std::move(why)};
  };
  if (request.lifetime < Seconds(1) || request.lifetime > kLongestTokenLife)
    return refused(
        fmt::format("A token lasts from 1 second to {} days", kLongestTokenLife.count()));
  if (request.label.size() > bounds::kNameBytes)
    return refused(fmt::format("The label is past the bound of {} bytes", bounds::kNameBytes));
  return std::nullopt;
}

std::vector<AccessToken> oldestFirst(std::vector<AccessToken> tokens) {
  std::ranges::stable_sort(tokens, {}, &AccessToken::created);
  return tokens;
}

}  // namespace

void TokenTable::revokeAllAfterRestore() {
  std::size_t revoked = 0;
  for (AccessToken& token : all()) {
    if (!token.isValid(context_.now().wall)) continue;
    token.revoked = context_.now().wall;
    store(token);
    ++revoked;
  }
  if (revoked > 0)
    turn_.warn(fmt::format("revoked all {} token(s), since the store was restored", revoked));
}

ReplyBody TokenTable::create(const Account& caller, const CreateToken& request) {
  if (std::optional<Failure> failure = whyBad(request)) return std::move(*failure);
  if (const auto known = tokens_.find(request.hash); known != tokens_.end()) {
    if (known->second.uid == caller.uid) return TokenList{{known->second}};
    return Failure{FailureKind::Refused, "That token is another user's"};
  }
  const WallTime now = context_.now().wall;
  const std::vector<AccessToken> owned = tokensOf(caller.name);
  std::size_t kept = owned.size();
  for (const AccessToken& old : owned) {
    const WallTime ended = old.revoked == WallTime() ? old.expires : old.revoked;
    if (old.isValid(now) || (kept < kTokensPerUser && now < ended + kDeadTokenKeptFor)) continue;
    ledger_.write(DropAccessToken{old.hash});
    tokens_.erase(old.hash);
    --kept;
  }
  if (kept >= kTokensPerUser) {
    return Failure{FailureKind::Refused,
                   fmt::format("A user may have {} tokens; revoke one first", kTokensPerUser)};
  }
  const AccessToken token{.hash = request.hash,
                          .user = caller.name,
                          .uid = caller.uid,
                          .label = request.label,
                          .readOnly = request.readOnly,
                          .created = now,
                          .expires = now + request.lifetime};
  store(token);
  turn_.inform(fmt::format("{} made the {}token with id {}", caller.name,
                           token.readOnly ? "read-only " : "", idOf(token)),
               {.user = caller.name});
  return TokenList{{token}};
}

ReplyBody TokenTable::list(const std::string& caller, const ListTokens& request) const {
  const std::string& user = request.user.empty() ? caller : request.user;
  if (user != caller && !context_.rules().isAdmin(caller)) return notYourTokens();
  const bool isEverybody = request.user == "all" && context_.rules().isAdmin(caller);
  return TokenList{isEverybody ? all() : tokensOf(user)};
}

ReplyBody TokenTable::revoke(const std::string& caller, const RevokeTokens& request) {
  const bool anybodys =
      !request.id.empty() && request.user.empty() && context_.rules().isAdmin(caller);
  ReplyBody reply = list(caller, {anybodys ? "all" : request.user});
  auto* found = std::get_if<TokenList>(&reply);
  if (found == nullptr) return reply;
  const WallTime now = context_.now().wall;
  std::erase_if(found->tokens, [&](const AccessToken& token) {
    return request.id.empty() ? !token.isValid(now) : idOf(token) != request.id;
  });
  if (found->tokens.empty() && !request.id.empty())
    return Failure{FailureKind::NotFound, "You have no such token; `ferry token list` shows yours"};
  for (AccessToken& token : found->tokens) {
    if (token.revoked != WallTime()) continue;
    token.revoked = now;
    store(token);
    turn_.inform(fmt::format("{} revoked {}'s token with id {}", caller, token.user, idOf(token)),
                 {.user = caller});
  }
  return reply;
}

std::vector<AccessToken> TokenTable::all() const {
  std::vector<AccessToken> found;
  for (const auto& [hash, token] : tokens_) found.push_back(token);
  return oldestFirst(std::move(found));
}

std::vector<AccessToken> TokenTable::tokensOf(std::string_view user) const {
  std::vector<AccessToken> found;
  for (const auto& [hash, token] : tokens_) {
    if (token.user == user) found.push_back(token);
  }
  return oldestFirst(std::move(found));
}

void TokenTable::store(const AccessToken& token) {
  tokens_[token.hash] = token;
  ledger_.write(token);
}

}  // namespace ferry
