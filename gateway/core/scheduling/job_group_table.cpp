#include "gateway/core/scheduling/job_group_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/job_groups.h"

namespace ferry {
namespace {

constexpr std::size_t kJobGroupsPerPage = 2000;

Failure jobGroupFailure(FailureKind kind, std::string_view path, std::string_view why) {
  return {kind, fmt::format("{}: {}", syntax::excerpt(path), why)};
}

// The entries of the groups below `path`. '0' is the byte after '/'.
template <class Map>
auto subgroupsIn(const Map& groups, const std::string& path) {
  return std::ranges::subrange(groups.lower_bound(path + '/'), groups.lower_bound(path + '0'));
}

// Whether DEFAULT_JOBGROUP may put the jobs of users other than `user` in or below the group.
bool takesOthersByDefault(std::string_view pattern, std::string_view path, std::string_view user) {
  if (pattern.empty()) return false;
  // Both begin with a slash.
  syntax::takeUntil(pattern, '/');
  syntax::takeUntil(path, '/');
  while (!path.empty()) {
    if (pattern.empty()) return false;
    const std::string_view wanted = syntax::takeUntil(pattern, '/');
    const std::string part = '/' + std::string(syntax::takeUntil(path, '/'));
    const std::size_t variable = std::min(wanted.find("%u"), wanted.find("%p"));
    const bool isOwn = part == expandJobGroup(wanted, user, "");
    if (variable == std::string_view::npos
            ? !isOwn
            : !part.substr(1).starts_with(wanted.substr(0, variable)))
      return false;
    if (isOwn && wanted.find("%u") != std::string_view::npos) return false;
  }
  return true;
}

}  // namespace

void JobGroupTable::restore(JobGroup group) {
  tables_.limits.limitJobGroup(group.path, group.limit);
  if (!groups_.contains(group.path)) ++owned_[group.owner];
  const std::string path = group.path;
  groups_[path] = std::move(group);
}

ReplyBody JobGroupTable::change(const std::string& user, const ChangeJobGroup& request) {
  if (!isSoundJobGroup(request.path)) {
    return jobGroupFailure(
        FailureKind::Refused, request.path,
        fmt::format("Bad job group name; write /a/b, without blanks and in at most {} bytes",
                    bounds::kNameBytes));
  }
  const JobGroup* stored = find(request.path);
  if (stored != nullptr && request.token != Token() && stored->token == request.token)
    return JobGroupList{{statusOf(request.path)}};
  switch (request.action) {
    case JobGroupAction::Add:
      return add(user, request);
    case JobGroupAction::Modify:
      return modify(user, request);
    case JobGroupAction::Delete:
      return remove(user, request.path);
    default:
      return Failure{FailureKind::Refused, "Request is not understood"};
  }
}

ReplyBody JobGroupTable::add(const std::string& user, const ChangeJobGroup& request) {
  if (find(request.path) != nullptr)
    return jobGroupFailure(FailureKind::Refused, request.path, "The job group already exists");
  if (auto refusal = refuseOwner(user, request.path)) return *refusal;
  return store(user, request);
}

ReplyBody JobGroupTable::modify(const std::string& user, const ChangeJobGroup& request) {
  const std::string& path = request.path;
  if (const JobGroup* stored = find(path)) {
    if (controls(user, path)) return store(user, request);
    return jobGroupFailure(FailureKind::PermissionDenied, path,
                           fmt::format("User permission denied; the owner is <{}>", stored->owner));
  }
  if (!tables_.jobCounts.jobGroups.hasJobs(path) && subgroupsIn(groups_, path).empty())
    return jobGroupFailure(FailureKind::NotFound, path, "Job group does not exist");
  return add(user, request);
}

ReplyBody JobGroupTable::remove(const std::string& user, const std::string& path) {
  std::vector<std::string> paths;
  if (find(path) != nullptr) paths.push_back(path);
  for (const auto& [below, group] : subgroupsIn(groups_, path)) paths.push_back(below);
  for (const std::string& one : paths) {
    if (controls(user, one)) continue;
    return jobGroupFailure(
        FailureKind::PermissionDenied, one,
        fmt::format("User permission denied; the owner is <{}>", find(one)->owner));
  }
  if (tables_.jobCounts.jobGroups.hasJobs(path))
    return jobGroupFailure(FailureKind::Refused, path, "The job group has unfinished jobs");
  JobGroupList deleted;
  for (const std::string& one : paths) {
    deleted.groups.push_back(statusOf(one));
    const auto owner = owned_.find(groups_.extract(one).mapped().owner);
    if (--owner->second == 0) owned_.erase(owner);
    tables_.limits.limitJobGroup(one, std::nullopt);
    ledger_.write(DropJobGroup{one});
  }
  return deleted;
}

ReplyBody JobGroupTable::store(const std::string& user, const ChangeJobGroup& request) {
  if (auto refusal = refuseLimit(request)) return *refusal;
  const JobGroup* stored = find(request.path);
  std::vector<JobGroup> changed{
      {request.path, stored == nullptr ? user : stored->owner, request.limit, request.token}};
  if (stored == nullptr) {
    for (std::string path(parentOfJobGroup(request.path));
         !path.empty() && find(path) == nullptr && !refuseOwner(user, path);
         path.resize(parentOfJobGroup(path).size()))
      changed.push_back({path, user});
    const auto owned = owned_.find(user);
    if ((owned == owned_.end() ? 0 : owned->second) + changed.size() > bounds::kJobGroupsPerUser) {
      return jobGroupFailure(FailureKind::Refused, request.path,
                             fmt::format("A user may own {} job groups; delete some with bgdel",
                                         bounds::kJobGroupsPerUser));
    }
  }
  JobGroupList list;
  for (const JobGroup& group : std::views::reverse(changed)) {
    restore(group);
    ledger_.write(group);
    list.groups.push_back(statusOf(group.path));
  }
  // Jobs that wait at a peer or in a back end are called back, or they would start past the limit.
  if (request.limit && tables_.limits.placedIn(request.path) > *request.limit) {
    for (const Job* job : jobs_.placedAt()) {
      if (isInJobGroup(job->spec.jobClass->jobGroup, request.path)) dispatcher_.callBack(*job);
    }
  }
  tables_.changes.reschedule();
  return list;
}

const JobGroup* JobGroupTable::find(std::string_view path) const {
  const auto found = groups_.find(path);
  return found == groups_.end() ? nullptr : &found->second;
}

bool JobGroupTable::controls(const std::string& user, std::string_view path) const {
  for (; !path.empty(); path = parentOfJobGroup(path)) {
    if (const JobGroup* group = find(path); group != nullptr && group->owner == user) return true;
  }
  return context_.rules().isAdmin(user);
}

// An owner can stop every job in the group, so nobody may take over what others already use, or
// what they are sent to without having chosen it.
std::optional<Failure> JobGroupTable::refuseOwner(const std::string& user,
                                                  const std::string& path) const {
  if (controls(user, path)) return std::nullopt;
  const auto denied = [&](std::string_view why) {
    return jobGroupFailure(FailureKind::PermissionDenied, path,
                           fmt::format("User permission denied; {}", why));
  };
  if (takesOthersByDefault(context_.config().defaultJobGroup, path, user))
    return denied("DEFAULT_JOBGROUP may put other users' jobs in the group");
  if (tables_.jobCounts.jobGroups.hasJobs(path, user))
    return denied("other users have jobs in the group");
  const auto isOthers = [&](const auto& entry) { return entry.second.owner != user; };
  if (std::ranges::any_of(subgroupsIn(groups_, path), isOthers))
    return denied("other users own groups below it");
  return std::nullopt;
}

std::optional<Failure> JobGroupTable::refuseLimit(const ChangeJobGroup& request) const {
  for (std::string_view path = parentOfJobGroup(request.path); request.limit && !path.empty();
       path = parentOfJobGroup(path)) {
    const JobGroup* parent = find(path);
    if (parent == nullptr || !parent->limit || *parent->limit >= *request.limit) continue;
    return jobGroupFailure(
        FailureKind::Refused, request.path,
        fmt::format("The limit cannot exceed that of job group <{}>, which is {}", path,
                    *parent->limit));
  }
  return std::nullopt;
}

JobGroupStatus JobGroupTable::statusOf(const std::string& path) const {
  JobGroupStatus status{.path = path, .placed = tables_.limits.placedIn(path)};
  const JobGroupCounts::ByPath& counted = tables_.jobCounts.jobGroups.all();
  if (const auto users = counted.find(path); users != counted.end()) {
    if (users->second.size() == 1) status.owner = users->second.begin()->first;
    for (const auto& [user, counts] : users->second) {
      status.jobs += counts.jobs;
      status.slots += counts.slots;
    }
  }
  if (const JobGroup* stored = find(path)) {
    status.owner = stored->owner;
    status.stored = true;
    status.limit = stored->limit;
  }
  return status;
}

JobGroupList JobGroupTable::list(const std::string& from) const {
  const JobGroupCounts::ByPath& counted = tables_.jobCounts.jobGroups.all();
  auto stored = groups_.lower_bound(from);
  auto used = counted.lower_bound(from);
  JobGroupList list;
  while (stored != groups_.end() || used != counted.end()) {
    const bool storedIsFirst =
        used == counted.end() || (stored != groups_.end() && stored->first < used->first);
    const std::string& path = storedIsFirst ? stored->first : used->first;
    if (list.groups.size() == kJobGroupsPerPage) {
      list.next = path;
      break;
    }
    list.groups.push_back(statusOf(path));
    if (stored != groups_.end() && stored->first == path) ++stored;
    if (!storedIsFirst) ++used;
  }
  return list;
}

}  // namespace ferry
