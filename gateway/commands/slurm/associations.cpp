// sacctmgr and sshare. Ferry lets a user name any account and keeps no list of them, so these list
// none. They exist because tools ask them before they submit, and take that answer as no rule.
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/commands/slurm/query_options.h"
#include "gateway/commands/slurm/slurm_commands.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

// A person who reads a table with a header is told why there is none.
int listNoAssociations(const LongArguments& arguments) {
  if (arguments.has("noheader")) return 0;
  throw syntax::Error(
      "Ferry keeps no list of accounts, and a job may name any; bqueues -l shows the fair shares");
}

int runSacctmgr(const LongArguments& arguments) {
  const std::vector<std::string>& words = arguments.operands;
  const auto isAt = [&](std::size_t place, std::string_view name) {
    return place < words.size() && abbreviates(words[place], name);
  };
  if (!(isAt(0, "list") || isAt(0, "show")) ||
      !(isAt(1, "users") || isAt(1, "associations") || isAt(1, "accounts")))
    throw syntax::Unsupported("sacctmgr " + syntax::excerpt(syntax::join(words, " ")));
  return listNoAssociations(arguments);
}

}  // namespace

constexpr SlurmCommand kSacctmgr{
    .name = "sacctmgr",
    .summary = "Tell tools that no user is tied to an account",
    .help = R"(Usage: sacctmgr -n list users|associations|accounts [condition ...]

It prints nothing, since a job may name any account. Every other use is refused.

Example: sacctmgr -n -s list user ann format=account
)",
    .options =
        [] {
          return std::string(
              "associations/s help/h immediate/i noheader/n parsable/p parsable2/P quiet/Q "
              "readonly/r usage verbose/v version/V");
        },
    .run = runSacctmgr};

constexpr SlurmCommand kSshare{
    .name = "sshare",
    .summary = "Tell tools that no account has shares",
    .help = R"(Usage: sshare -n [options]

It prints nothing, since shares belong to users and groups. bqueues -l shows those.

Example: sshare -n -U -o Account
)",
    .options =
        [] {
          return std::string(
              "accounts/A: all/a clusters/M: format/o: help long/l noheader/n parsable/p "
              "parsable2/P partition/m usage users/u: Users/U verbose/v version/V");
        },
    .run = listNoAssociations};

}  // namespace ferry
