#include "gateway/syntax/submit/credentials.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <vector>

#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

using WordList = std::span<const std::string_view>;

// A name's word that ends in one of these says that the value is a credential.
constexpr auto kSecretEndings = std::to_array<std::string_view>(
    {"PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "SECRETS", "TOKEN", "APIKEY", "ACCESSKEY",
     "SECRETKEY", "PRIVATEKEY", "SSHPASS", "PGPASS", "DBPASS", "JWT"});
// These say so only as the name's last word, and unless the value is a path or a count.
constexpr auto kSecretLastWords =
    std::to_array<std::string_view>({"PASS", "PWD", "PW", "PAT", "AUTH", "AUTHORIZATION",
                                     "CREDENTIAL", "CREDENTIALS", "CREDS", "COOKIE"});
// After one of these, KEY is a credential whatever its value looks like.
constexpr auto kKindsOfSecretKey =
    std::to_array<std::string_view>({"API", "ACCESS", "SECRET", "PRIVATE", "AUTH", "ENCRYPTION",
                                     "SIGNING", "MASTER", "ACCOUNT", "STORAGE", "SUBSCRIPTION"});
// The SESSION of one of these programs unlocks a user's passwords.
constexpr auto kPasswordManagers = std::to_array<std::string_view>({"BW", "OP"});
// After one of these, KEY, TOKEN and PASS are terms of data processing.
constexpr auto kHarmlessKinds = std::to_array<std::string_view>(
    {"SORT",   "PRIMARY", "FOREIGN", "PARTITION", "CACHE", "GROUP", "INDEX", "JOIN",  "HASH",
     "PUBLIC", "GPG",     "BOS",     "EOS",       "PAD",   "UNK",   "SEP",   "CLS",   "MASK",
     "STOP",   "MAX",     "MIN",     "NUM",       "PER",   "FIRST", "LAST",  "SECOND"});
// A name that ends in one of these is about a credential, and does not hold it.
constexpr auto kDescriptions = std::to_array<std::string_view>(
    {"FILE",  "PATH",   "DIR",     "URL",     "URI",    "ENDPOINT",   "NAME", "TYPE",
     "STORE", "HELPER", "COMMAND", "CMD",     "LENGTH", "LEN",        "SIZE", "COUNT",
     "LIMIT", "BUDGET", "TTL",     "TIMEOUT", "EXPIRY", "EXPIRATION", "ARN"});
constexpr auto kSwitchValues = std::to_array<std::string_view>(
    {"", "0", "1", "Y", "N", "YES", "NO", "TRUE", "FALSE", "ON", "OFF", "NONE"});
// Services begin their tokens with these.
constexpr auto kTokenPrefixes =
    std::to_array<std::string_view>({"ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-",
                                     "xoxp-", "sk-", "sk_live_", "hf_", "AKIA", "eyJ", "Bearer "});
// A value that has one of these, in any letter case, passes a credential on to a program.
constexpr auto kSecretParameters = std::to_array<std::string_view>(
    {"PASSWORD=",   "PASSWD=",   ";PWD=",      "ACCOUNTKEY=", "ACCESS_TOKEN=", "AUTH_TOKEN=",
     "?TOKEN=",     "&TOKEN=",   ".TOKEN=",    "--TOKEN=",    "API_KEY=",      "API-KEY=",
     "APIKEY=",     "SECRET=",   "&SIG=",      "--PASSWORD ", "--TOKEN ",      "--API-KEY ",
     "PASSWORD\":", "SECRET\":", "\"TOKEN\":", "API_KEY\":",  "AUTHORIZATION:"});

bool isAmong(std::string_view word, WordList words) { return std::ranges::count(words, word) > 0; }

// This searches once for each letter, which is several times as fast as find_first_of().
bool hasOneOf(std::string_view text, std::string_view letters) {
  return std::ranges::any_of(
      letters, [&](char letter) { return text.find(letter) != std::string_view::npos; });
}

bool isNameLetter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

bool isNumber(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Longer numbers may be passwords.
bool isCount(std::string_view text) {
  constexpr std::size_t kLongest = 3;
  return text.size() <= kLongest && isNumber(text);
}

bool isPath(std::string_view value) {
  return value.starts_with('/') || value.starts_with("~/") || value.starts_with("./");
}

// Whether the value looks randomly generated: it is long, mixes digits with other characters, and
// is not a path or a phrase.
bool looksRandom(std::string_view value) {
  constexpr std::size_t kShortest = 16;
  return value.size() >= kShortest && !isPath(value) && !isNumber(value) &&
         hasOneOf(value, "0123456789") && !hasOneOf(value, " \t\n");
}

// The parts between underscores, each without the digits at its end.
std::vector<std::string_view> wordsOfVariable(std::string_view name) {
  std::vector<std::string_view> words;
  words.reserve(name.size());
  for (std::string_view rest = name; !rest.empty();) {
    std::string_view word = takeUntil(rest, '_');
    while (!word.empty() && word.back() >= '0' && word.back() <= '9') word.remove_suffix(1);
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

bool hasSecretName(std::string_view name, std::string_view value) {
  const std::string upper = upperCase(name);
  const std::vector<std::string_view> words = wordsOfVariable(upper);
  // Whoever knows a webhook's address can post to it.
  if (isAmong("WEBHOOK", words) && value.find("://") != std::string_view::npos) return true;
  if (words.empty() || isAmong(words.back(), kDescriptions)) return false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string_view kind = i == 0 ? "" : words[i - 1];
    const bool last = i + 1 == words.size();
    if ((word == "KEY" || word == "TOKEN" || word == "PASS") && isAmong(kind, kHarmlessKinds))
      continue;
    const bool secret =
        std::ranges::any_of(kSecretEndings,
                            [&](std::string_view end) { return word.ends_with(end); }) ||
        (word == "KEY" && (isAmong(kind, kKindsOfSecretKey) || (last && looksRandom(value)))) ||
        (word == "SESSION" && isAmong(kind, kPasswordManagers)) ||
        (last && (i > 0 || word == "PASS") && isAmong(word, kSecretLastWords) && !isPath(value) &&
         !isCount(value));
    if (secret) return true;
  }
  return false;
}

// `scheme://user:password@host`, anywhere in the value.
bool hasPasswordInUrl(std::string_view value) {
  for (std::size_t at = 0; (at = value.find("://")) != std::string_view::npos;) {
    value.remove_prefix(at + 3);
    const std::string_view authority = value.substr(0, value.find_first_of("/ \t\n"));
    const std::size_t end = authority.rfind('@');
    if (end == std::string_view::npos) continue;
    const std::string_view user = authority.substr(0, end);
    // Some services take a token in the place of the user's name.
    if (user.find(':') == std::string_view::npos ? looksRandom(user) : !user.ends_with(':'))
      return true;
  }
  return false;
}

// `user:password@host` with no scheme, or with a slash in the password.
bool isLogin(std::string_view value) {
  if (const std::size_t scheme = value.find("://"); scheme != std::string_view::npos)
    value.remove_prefix(scheme + 3);
  const std::size_t end = value.find('@');
  if (end == std::string_view::npos || end + 1 == value.size()) return false;
  std::string_view password = value.substr(0, end);
  const std::string_view user = takeUntil(password, ':');
  // A port, a list of licence servers and an image's tag and digest have the same form.
  const bool isOther = isNumber(password.substr(0, password.find('/'))) ||
                       value.substr(end).starts_with("@sha256:") || user == "mailto";
  return !user.empty() && std::ranges::all_of(user, isNameLetter) && !isOther &&
         !hasOneOf(password, " \t\n:");
}

bool hasSecretValue(std::string_view value) {
  // An exported shell function speaks of passwords without holding one.
  if (value.starts_with("() {")) return false;
  constexpr std::size_t kShortestToken = 20;
  const auto begins = [&](std::string_view prefix) {
    return value.starts_with(prefix) && looksRandom(value.substr(prefix.size()));
  };
  if (value.size() >= kShortestToken && std::ranges::any_of(kTokenPrefixes, begins)) return true;
  if (value.find("PRIVATE KEY-----") != std::string_view::npos || hasPasswordInUrl(value) ||
      isLogin(value))
    return true;
  if (!hasOneOf(value, "=: ")) return false;
  const std::string upper = upperCase(value);
  return std::ranges::any_of(kSecretParameters, [&](std::string_view parameter) {
    return upper.find(parameter) != std::string::npos;
  });
}

}  // namespace

bool looksLikeCredential(std::string_view name, std::string_view value) {
  return hasSecretValue(value) ||
         (hasSecretName(name, value) && !isAmong(upperCase(value), kSwitchValues));
}

VariableNames credentialsIn(std::string_view environment) {
  VariableNames names;
  while (!environment.empty()) {
    std::string_view value = takeUntil(environment, '\0');
    const std::string_view name = takeUntil(value, '=');
    if (looksLikeCredential(name, value)) names.emplace(name);
  }
  return names;
}

const VariableNames& CredentialFinder::in(std::string_view environment) {
  if (environment != lastEnvironment_) {
    lastFound_ = credentialsIn(environment);
    lastEnvironment_ = environment;
  }
  return lastFound_;
}

std::string environmentWithout(std::string_view environment, const VariableNames& names) {
  std::string rest;
  while (!environment.empty()) {
    const std::string_view entry = takeUntil(environment, '\0');
    if (!names.contains(entry.substr(0, entry.find('=')))) rest.append(entry).push_back('\0');
  }
  return rest;
}

VariableNames namesUsedIn(std::string_view text, const VariableNames& names) {
  VariableNames used;
  for (const auto* next = text.begin(); !names.empty() && next != text.end();) {
    const auto* first = std::find_if(next, text.end(), isNameLetter);
    next = std::find_if_not(first, text.end(), isNameLetter);
    if (const std::string_view word(first, next); names.contains(word)) used.emplace(word);
  }
  return used;
}

}  // namespace ferry::syntax
