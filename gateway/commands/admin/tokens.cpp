#include "gateway/commands/admin/tokens.h"

#include <fmt/core.h>

#include <map>

#include "gateway/commands/session.h"
#include "gateway/documents/json.h"
#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"
#include "platform/hash.h"
#include "schema/logic/access_tokens.h"

namespace ferry {
namespace {

Seconds parseLifetime(const std::string& typed) {
  using namespace std::chrono_literals;
  const std::map<char, Seconds> units{{'s', 1s}, {'m', 1min}, {'h', 1h}, {'d', 24h}};
  const std::string text = syntax::lowerCase(syntax::trim(typed));
  const auto unit = text.empty() ? units.end() : units.find(text.back());
  const auto count = syntax::parseNumber(text.substr(0, text.size() - 1), UINT32_MAX);
  if (unit == units.end() || !count) {
    throw std::runtime_error(fmt::format(
        "--expires {}: Expected a number and s, m, h or d, such as 90d", syntax::excerpt(typed)));
  }
  return unit->second * static_cast<Seconds::rep>(*count);
}

std::string_view tokenState(const AccessToken& token) {
  if (token.revoked != WallTime()) return "revoked";
  return token.isValid(wallNow()) ? "valid" : "expired";
}

Json tokenJson(const AccessToken& token) {
  return {{"id", idOf(token)},
          {"user", printable(token.user)},
          {"label", textOrNull(token.label)},
          {"read_only", token.readOnly},
          {"state", tokenState(token)},
          {"created", timeOrNull(token.created, Units::Report)},
          {"expires", timeOrNull(token.expires, Units::Report)},
          {"revoked", timeOrNull(token.revoked, Units::Report)}};
}

}  // namespace

int runTokenCreate(const TokenOptions& options) {
  const std::string token = tokenFrom(randomToken(), randomToken());
  Session().client.ask<TokenList>(
      CreateToken{hashOf(token), options.label, options.readOnly, parseLifetime(options.lifetime)});
  print(token + '\n');
  return 0;
}

int runTokenList(const TokenOptions& options, Format format) {
  const auto list = Session().client.ask<TokenList>(ListTokens{options.user});
  if (format == Format::Json) {
    print(dumped({{"tokens", listOf(list.tokens, tokenJson)}}));
    return 0;
  }
  std::vector<std::vector<std::string>> rows;
  for (const AccessToken& token : list.tokens) {
    rows.push_back({idOf(token), token.user, token.readOnly ? "read" : "read, act",
                    std::string(tokenState(token)), strftimeLocal("%F %R", token.created),
                    strftimeLocal("%F %R", token.expires), orDash(token.label)});
  }
  const Table table{
      .columns = {{"ID"}, {"USER"}, {"MAY"}, {"STATE"}, {"CREATED"}, {"EXPIRES"}, {"LABEL"}},
      .delimiter = "  "};
  print(rows.empty() ? "There is no token; `ferry token create` makes one.\n" : table.fitted(rows));
  return 0;
}

int runTokenRevoke(const TokenOptions& options) {
  if (options.id.empty() && options.user.empty())
    throw std::runtime_error("Give a token's id from `ferry token list`, or --user");
  const std::string typed = syntax::lowerCase(syntax::trim(options.id));
  // Whoever has found a token may not know its id. The token itself must not go to the gateway.
  const std::string id = containsAccessToken(typed) ? idOf({.hash = hashOf(typed)}) : typed;
  if (id.empty() && !options.id.empty()) throw std::runtime_error("The token's id is blank");
  const auto list = Session().client.ask<TokenList>(RevokeTokens{id, options.user});
  for (const AccessToken& token : list.tokens)
    print(fmt::format("Token {} of {} is revoked.\n", idOf(token), printable(token.user)));
  if (list.tokens.empty()) print("There is no valid token to revoke.\n");
  return 0;
}

}  // namespace ferry
