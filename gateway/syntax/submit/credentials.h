// Tells which of a job's variables look like credentials.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace ferry::syntax {

using VariableNames = std::set<std::string, std::less<>>;

// By its name, such as HF_TOKEN or PGPASSWORD, or by its value, such as a URL with a password.
bool looksLikeCredential(std::string_view name, std::string_view value);

// An environment is `NAME=value` entries, each ended by a NUL.
VariableNames credentialsIn(std::string_view environment);
std::string environmentWithout(std::string_view environment, const VariableNames& names);

// As credentialsIn(). Jobs come in bursts with one environment, which this searches only once.
class CredentialFinder {
 public:
  const VariableNames& in(std::string_view environment);

 private:
  std::string lastEnvironment_;
  VariableNames lastFound_;
};

// Those of `names` that stand in the text as whole words.
VariableNames namesUsedIn(std::string_view text, const VariableNames& names);

}  // namespace ferry::syntax
