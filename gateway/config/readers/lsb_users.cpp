// lsb.users: groups, each user's caps, and the mapping of accounts between clusters.
#include <fmt/core.h>

#include <utility>

#include "gateway/config/parse/text.h"
#include "gateway/config/readers/policy_values.h"
#include "gateway/config/readers/readers.h"
#include "schema/bounds.h"

namespace ferry::conf {
namespace {

constexpr std::size_t kMaxGroupDepth = 64;
constexpr std::size_t kMaxMappings = 1'000'000;

// Parses the name of one account or group. `all` and `default` are refused, since they would be
// taken for ordinary names here.
std::string parseOwnName(std::string_view text) {
  if (sameWord(text, "all") || sameWord(text, "default")) {
    throw BadValue(fmt::format("{} is a reserved word, and a name is needed here", shown(text)));
  }
  return parseName(text);
}

UserGroupConfig readGroup(const Record& record, ClusterPolicy& policy, Report& report) {
  UserGroupConfig group;
  Fields fields(record, report);
  fields.require("GROUP_NAME",
                 [&](const Entry& entry) { group.name = parseOwnName(withoutSlash(entry.value)); });
  if (!fields.has("GROUP_MEMBER")) report.error(record.place, "this UserGroup has no GROUP_MEMBER");
  fields.read("GROUP_MEMBER", [&](const Entry& entry) {
    group.external = trim(unwrap(entry.value, '(', ')')) == "!";
    if (!group.external) group.members = listOf(entry, ListOf::Users);
  });
  fields.set("GROUP_ADMIN", group.admins,
             [](std::string_view text) { return trim(unwrap(text, '(', ')')); });
  fields.set("USER_SHARES", group.shares, parseShares);
  fields.read("PRIORITY", [&](const Entry& entry) {
    policy.groupPriorities[group.name] = parseNumber(entry.value);
  });
  fields.warnOfTheRest();
  group.members.source = record.place.source;
  return group;
}

// Groups may name only earlier groups, so that looking a member up always ends.
void checkNesting(const std::vector<std::pair<std::string, Place>>& inOrder, const Config& config,
                  Report& report) {
  std::map<std::string_view, std::size_t> depths;
  for (const auto& [name, place] : inOrder) {
    const NameList& members = config.userGroups.at(name).members;
    std::vector<std::string> holders;
    for (const Share& share : config.userGroups.at(name).shares) holders.push_back(share.name);
    std::size_t depth = 1;
    for (const auto* names : {&members.included, &members.excluded, &std::as_const(holders)}) {
      for (const std::string& member : *names) {
        if (const auto inner = depths.find(withoutSlash(member)); inner != depths.end()) {
          depth = std::max(depth, inner->second + 1);
        } else if (config.userGroups.contains(withoutSlash(member))) {
          report.error(place, fmt::format("{}: group {} must be defined above this row; "
                                          "groups cannot form a loop",
                                          names == &holders ? "USER_SHARES" : "GROUP_MEMBER",
                                          shown(member)));
        }
      }
    }
    if (depth == kMaxGroupDepth + 1) {
      report.error(place,
                   fmt::format("groups are nested past the bound of {} levels", kMaxGroupDepth));
    }
    depths[name] = depth;
  }
}

void readGroups(const Records& records, Config& config, Report& report) {
  std::vector<std::pair<std::string, Place>> inOrder;
  for (const Record& record : records) {
    if (record.section != "UserGroup") continue;
    if (inOrder.size() == bounds::kUserGroups) {
      report.error(record.place,
                   fmt::format("this group is past the bound of {} groups", bounds::kUserGroups));
      break;
    }
    const UserGroupConfig group = readGroup(record, config.policy, report);
    if (group.name.empty()) continue;
    if (const auto [first, added] = config.userGroups.try_emplace(group.name, group); added) {
      inOrder.emplace_back(group.name, record.place);
    } else {
      report.error(record.place, fmt::format("group {} is already defined at {}", shown(group.name),
                                             first->second.members.source));
    }
  }
  checkNesting(inOrder, config, report);
}

// Reads the rows of the User sections.
class UserRows {
 public:
  UserRows(Config& config, Report& report) : config_(config), report_(report) {}

  void read(const Record& record) {
    LimitConfig scopes;
    Fields fields(record, report_);
    fields.require("USER_NAME", [&](const Entry& entry) { scopes = scopesOf(entry); });
    readCap(fields, "MAX_JOBS", Resource::Slots, scopes, config_);
    readCap(fields, "MAX_PEND_JOBS", Resource::PendingJobs, scopes, config_);
    readCap(fields, "MAX_PEND_SLOTS", Resource::PendingSlots, scopes, config_);
    fields.read("PRIORITY", [&](const Entry& entry) {
      config_.policy.userPriorities[scopes.name] = parseNumber(entry.value);
    });
    fields.warnOfTheRest();
  }

  // `default` caps each user, and each lsb.users group, that no other row names.
  void settleDefaults() {
    std::vector<LimitConfig> forGroups;
    for (LimitConfig& limit : config_.limits) {
      if (limit.name != kDefault || limit.users.names.text != kDefault) continue;
      for (const auto& [name, group] : config_.userGroups) {
        if (named_.contains(name) || named_.contains(name + "/") || isOneOf(name, eachMemberOf_) ||
            isOneOf(name + "/", eachMemberOf_)) {
          continue;
        }
        forGroups.push_back(limit);
        forGroups.back().name = name;
        forGroups.back().users = scopeOf(name);
      }
      limit.users.names.excluded = eachMemberOf_;
      limit.users.exceptUsers = named_;
    }
    config_.limits.insert(config_.limits.end(), forGroups.begin(), forGroups.end());
  }

 private:
  static constexpr const char* kDefault = "default";

  LimitConfig scopesOf(const Entry& entry) {
    const bool isDefault = sameWord(entry.value, kDefault);
    const std::string written = isDefault ? kDefault : entry.value;
    if (!rows_.insert(written).second) {
      report_.warn(entry.place,
                   fmt::format("{} has another row above; the caps of both apply", shown(written)));
    }
    if (isDefault)
      return {.name = written, .users = {.names = {.all = true, .text = written}, .each = true}};

    const bool each = written.ends_with('@');
    const std::string name = written.substr(0, written.size() - (each ? 1 : 0));
    parseOwnName(withoutSlash(name));
    if (each) {
      eachMemberOf_.push_back(name);
    } else {
      named_.insert(name);
    }
    LimitConfig scopes{.name = written, .users = scopeOf(name, each)};
    scopes.users.names.source = entry.place.source;
    return scopes;
  }

  Config& config_;
  Report& report_;
  std::set<std::string> rows_;
  std::set<std::string, std::less<>> named_;
  std::vector<std::string> eachMemberOf_;
};

bool parseExports(std::string_view text) {
  const std::string_view direction = trim(unwrap(text, '(', ')'));
  if (!sameWord(direction, "export") && !sameWord(direction, "import")) {
    throw BadValue(fmt::format("{} is neither export nor import", shown(text)));
  }
  return sameWord(direction, "export");
}

// Parses `user@cluster`, or `user` for every peer.
UserMapping parseRemote(std::string_view word) {
  const std::size_t at = word.rfind('@');
  return {.remote = parseOwnName(word.substr(0, at)),
          .cluster = at == std::string_view::npos ? "" : parseClusterName(word.substr(at + 1))};
}

void readMapping(const Record& record, Config& config, Report& report) {
  std::vector<std::string> locals;
  std::vector<UserMapping> remotes;
  bool exports = false;
  Fields fields(record, report);
  fields.require("LOCAL", [&](const Entry& entry) {
    for (const std::string_view word : parseWords(entry.value))
      locals.push_back(parseOwnName(word));
  });
  fields.require("REMOTE", [&](const Entry& entry) {
    for (const std::string_view word : parseWords(entry.value)) {
      const UserMapping& remote = remotes.emplace_back(parseRemote(word));
      if (remote.cluster == config.cluster) {
        report.warn(entry.place,
                    fmt::format("REMOTE: {} is in this cluster, so it maps nobody", shown(word)));
      } else if (config.userGroups.contains(remote.remote)) {
        report.warn(entry.place,
                    fmt::format("REMOTE: {} is a group here; it maps only an account of that name",
                                shown(remote.remote)));
      }
      if (!remote.cluster.empty()) checkPeer(remote.cluster, entry, config, report);
    }
  });
  fields.require("DIRECTION", [&](const Entry& entry) { exports = parseExports(entry.value); });
  fields.warnOfTheRest();
  if (config.userMap.size() + locals.size() * remotes.size() > kMaxMappings) {
    report.error(record.place, fmt::format("UserMap is past the bound of {} pairs", kMaxMappings));
    return;
  }
  for (const std::string& local : locals) {
    for (const UserMapping& remote : remotes) {
      config.userMap.push_back(
          {local, remote.remote, remote.cluster, exports, record.place.source});
    }
  }
}

}  // namespace

void readUsers(const Records& records, Config& config, Report& report) {
  readGroups(records, config, report);
  UserRows rows(config, report);
  for (const Record& record : records) {
    if (record.section == "User") rows.read(record);
    if (record.section == "UserMap") readMapping(record, config, report);
  }
  rows.settleDefaults();
}

}  // namespace ferry::conf
