#include "gateway/config/name_service.h"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>

#include <cerrno>
#include <ranges>
#include <system_error>

#include "gateway/config/parse/text.h"
#include "gateway/config/program_output.h"
#include "gateway/config/readers/readers.h"
#include "gateway/syntax/suggestion.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr Seconds kEgroupTimeout{10};
constexpr std::size_t kGroupBytes = 16 * bounds::kMiB;

// Holds the answer of a `get*_r` function, with the buffer that its strings point into.
template <class Entry>
class Answer {
 public:
  template <class Get, class Key>
  Answer(Get get, Key key) {
    int error = ERANGE;
    for (std::size_t size = 4 * bounds::kKiB; error == ERANGE && size <= kGroupBytes; size *= 2) {
      buffer_.resize(size);
      error = get(key, &entry_, buffer_.data(), buffer_.size(), &found_);
    }
    // Some name services report an unknown name with ENOENT or ESRCH.
    if (error != 0 && error != ENOENT && error != ESRCH) {
      throw std::system_error(error, std::generic_category(), "the name service failed");
    }
  }
  Answer(const Answer&) = delete;
  Answer& operator=(const Answer&) = delete;
  ~Answer() = default;

  [[nodiscard]] const Entry* found() const { return found_; }

 private:
  Entry entry_{};
  Entry* found_ = nullptr;
  std::vector<char> buffer_;
};

template <class Item>
void sortUnique(std::vector<Item>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

std::optional<Account> accountOf(const passwd* user) {
  if (user == nullptr) return std::nullopt;
  std::vector<gid_t> gids;
  int count = 64;
  for (bool fits = false; !fits;) {
    gids.resize(static_cast<std::size_t>(count));
    fits = ::getgrouplist(user->pw_name, user->pw_gid, gids.data(), &count) >= 0;
  }
  gids.resize(static_cast<std::size_t>(count));
  sortUnique(gids);
  Account account{
      .name = user->pw_name, .uid = {user->pw_uid}, .gid = {user->pw_gid}, .home = user->pw_dir};
  for (const gid_t gid : gids) account.groups.push_back({gid});
  return account;
}

std::optional<Group> unixGroup(const std::string& name) {
  const Answer<group> answer(::getgrnam_r, name.c_str());
  if (answer.found() == nullptr) return std::nullopt;
  Group result{.name = name, .gid = {answer.found()->gr_gid}};
  for (char** member = answer.found()->gr_mem; *member != nullptr; ++member)
    result.members.emplace_back(*member);
  sortUnique(result.members);
  return result;
}

Group externalGroup(const Config& config, const std::string& name) {
  if (config.serverDir.empty())
    throw std::runtime_error("lsf.conf has no LSF_SERVERDIR to find egroup in");
  const std::string output =
      conf::programOutput({config.serverDir + "/egroup", "-u", name}, kEgroupTimeout, kGroupBytes);
  Group result{.name = name, .external = true};
  for (const std::string_view member : conf::words(output))
    result.members.push_back(conf::parseName(member));
  sortUnique(result.members);
  return result;
}

void lookUpSystemName(const Config& config, const std::string& name, const Source& source,
                      GroupLookups& lookups) {
  const bool groupOnly = name.ends_with('/');
  if (!groupOnly && Answer<passwd>(::getpwnam_r, name.c_str()).found() != nullptr) {
    lookups.users.push_back(name);
  } else if (std::optional<Group> found = unixGroup(std::string(conf::withoutSlash(name)))) {
    lookups.groups.push_back(std::move(*found));
  } else {
    lookups.missing.push_back(name);
    const std::string meant =
        syntax::closestName(conf::withoutSlash(name), std::views::keys(config.userGroups));
    lookups.problems.push_back(
        {!meant.empty(), source,
         fmt::format("{} is {}{}", conf::shown(name),
                     groupOnly ? "not a group that this host knows"
                               : "neither a user nor a group that this host knows",
                     conf::didYouMean(meant))});
  }
}

Problem failure(const std::string& name, const Source& source, const std::exception& error) {
  return {false, source,
          fmt::format("{} cannot be looked up: {}", conf::shown(name), error.what())};
}

}  // namespace

std::optional<Account> lookUpAccount(const std::string& name) {
  if (name.find('\0') != std::string::npos) return std::nullopt;
  return accountOf(Answer<passwd>(::getpwnam_r, name.c_str()).found());
}

std::optional<Account> lookUpAccount(Uid uid) {
  return accountOf(Answer<passwd>(::getpwuid_r, uid.value).found());
}

bool isUnixGroup(const std::string& name) { return unixGroup(name).has_value(); }

std::vector<NameQuestion> nameQuestionsOf(const Config& config) {
  std::vector<NameQuestion> questions;
  std::map<std::string, Source> sources = conf::systemNamesIn(config);
  for (const std::string& name : config.systemNames) {
    // No line is recorded for a User row that sets no cap.
    questions.push_back({name, sources[name].empty() ? "lsb.users" : sources[name]});
  }
  for (const auto& [name, configured] : config.userGroups) {
    if (configured.external) questions.push_back({name, configured.members.source, true});
  }
  return questions;
}

void lookUpName(const Config& config, const NameQuestion& question, GroupLookups& lookups) try {
  if (question.external) return lookups.groups.push_back(externalGroup(config, question.name));
  lookUpSystemName(config, question.name, question.source, lookups);
} catch (const std::runtime_error& error) {
  lookups.problems.push_back(failure(question.name, question.source, error));
}

GroupLookups lookUpGroups(const Config& config) {
  GroupLookups lookups;
  for (const NameQuestion& question : nameQuestionsOf(config))
    lookUpName(config, question, lookups);
  // `staff` and `staff/` give the same group.
  sortUnique(lookups.groups);
  return lookups;
}

}  // namespace ferry
