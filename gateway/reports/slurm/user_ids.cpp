#include "gateway/reports/slurm/user_ids.h"

#include <string_view>
#include <system_error>

#include "gateway/syntax/words.h"
#include "platform/child_process.h"

namespace ferry {
namespace {

std::string askGetent(const std::string& database, const std::string& key) try {
  constexpr int kPatienceMillis = 10'000;
  ChildProcess getent({.words = {"/usr/bin/getent", database, "--", key}});
  return getent.wait(kPatienceMillis) == 0 ? getent.output() : "";
} catch (const std::system_error&) {
  return "";  // A container may lack the program.
}

}  // namespace

std::string UserIds::uidOf(const std::string& user) const { return lookUp("passwd", user, 2); }

std::string UserIds::gidOf(const std::string& user) const { return lookUp("passwd", user, 3); }

std::string UserIds::groupOf(const std::string& user) const {
  const std::string name = lookUp("group", gidOf(user), 0);
  return name.empty() ? gidOf(user) : name;
}

std::string UserIds::nameOf(const std::string& uid) const {
  const std::string name = lookUp("passwd", uid, 0);
  return name.empty() ? uid : name;
}

std::string UserIds::lookUp(const std::string& database, const std::string& key,
                            std::size_t field) const {
  const auto [entry, isNew] = entries_.try_emplace({database, key});
  if (isNew && !key.empty()) entry->second = askGetent(database, key);
  std::string_view rest = entry->second;
  for (; field > 0; --field) syntax::takeUntil(rest, ':');
  return std::string(syntax::takeUntil(rest, ':'));
}

}  // namespace ferry
