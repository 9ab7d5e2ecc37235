#include "gateway/commands/slurm/job_selection.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include "gateway/commands/slurm/job_ids.h"
#include "gateway/commands/slurm/query_options.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_hosts.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"
#include "schema/logic/slurm_ids.h"

namespace ferry {
namespace {

bool isAmongChosen(const std::vector<std::string>& chosen, std::string_view value) {
  return chosen.empty() || std::ranges::find(chosen, value) != chosen.end();
}

// Gathers the tasks of arrays into the rows that show many of them at once.
class FoldedTasks {
 public:
  // Returns false for a job that needs a row of its own.
  bool add(const JobView& job) {
    if (job.ref.index == 0 || startOf(job) != nullptr || restartsOf(job) > 0) return false;
    const auto [row, isNew] = rows_.try_emplace({{job.ref.origin, job.ref.id},
                                                 job.state,
                                                 slurmReasonOf(job),
                                                 job.spec.jobClass->queue,
                                                 job.spec.runLimit});
    if (isNew) row->second.first = job;
    appendIndex(row->second.tasks, taskIdOf(job.spec, job.ref.index));
    return true;
  }

  void forEach(Client& client, const SlurmContext& context,
               const std::function<void(const SlurmJob&)>& visit) const {
    if (rows_.empty()) return;
    ListJobs arrays{.reach = ListScope::History, .wholeArrays = true};
    for (const auto& [key, row] : rows_) arrays.jobs.push_back(std::get<JobRef>(key));
    std::map<JobRef, std::uint32_t> limits;
    client.forEachJob(std::move(arrays), [&](const JobView& job) {
      if (job.array && job.array->limit < bounds::kArrayElements)
        limits[job.ref] = job.array->limit;
    });
    for (const auto& [key, row] : rows_) {
      const std::vector<IndexRange> tasks = ascending(row.tasks);
      visit({row.first, context, tasks, limits[std::get<JobRef>(key)]});
    }
  }

 private:
  struct Row {
    JobView first;
    std::vector<IndexRange> tasks;
  };
  std::map<std::tuple<JobRef, JobState, std::string_view, std::string, Seconds>, Row> rows_;
};

}  // namespace

JobSelection::JobSelection(Session& session, const LongArguments& arguments,
                           const SlurmContext& context, DefaultUsers users)
    : session_(session),
      context_(context),
      users_(listedWith(arguments, "user")),
      partitions_(listedWith(arguments, "partition")),
      names_(listedWith(arguments, "name")),
      accounts_(listedWith(arguments, "account")),
      nodes_(chosenNodes(arguments, "nodelist")),
      reservations_(listedWith(arguments, "reservation")),
      clusters_(chosenClusters(session, arguments)) {
  for (const std::string& id : listedWith(arguments, "jobs"))
    ids_.push_back(syntax::parseSlurmJobId(id));
  for (std::string& user : users_) {
    if (syntax::parseNumber(user, std::numeric_limits<std::uint32_t>::max()))
      user = context.users.nameOf(user);
  }
  onlyCaller_ =
      arguments.has("me") || (users == DefaultUsers::Caller && users_.empty() && ids_.empty());
  for (std::string& name : names_) name = syntax::lowerCase(name);
  if (arguments.has("exact-name")) {
    names_ = {arguments.value("exact-name")};
    namesInAnyCase_ = false;
  }
}

bool JobSelection::tellsElementsApart() const {
  return !partitions_.empty() || !accounts_.empty() || !nodes_.empty() || !reservations_.empty() ||
         !isAmongChosen(clusters_, context_.cluster);
}

const std::string* JobSelection::clusterFor(const JobView& job) const {
  const auto find = [&](std::string_view cluster) {
    const auto found = std::ranges::find(clusters_, cluster);
    return found == clusters_.end() ? nullptr : &*found;
  };
  if (job.placement && job.ref.origin.empty()) {
    if (const std::string* cluster = find(job.placement->cluster)) return cluster;
  }
  // A user who submitted with -M looks for the job with the same -M, wherever it is by now.
  for (const ClusterChoice& choice : *job.spec.jobClass->clusters) {
    const std::string* cluster = choice.excluded ? nullptr : find(choice.cluster);
    if (cluster != nullptr) return cluster;
  }
  return find(context_.cluster);
}

bool JobSelection::matches(const JobView& job) const {
  const JobClass& jobClass = *job.spec.jobClass;
  const auto isChosen = [&](const JobHost& host) { return nodes_.contains(host.name); };
  return isAmongChosen(users_, *jobClass.user) && isAmongChosen(partitions_, *jobClass.queue) &&
         isAmongChosen(accounts_, *jobClass.project) &&
         (names_.empty() || isAmongChosen(names_, namesInAnyCase_ ? syntax::lowerCase(job.spec.name)
                                                                  : job.spec.name)) &&
         (reservations_.empty() || isAmongChosen(reservations_, reservationNameOf(job))) &&
         (nodes_.empty() || std::ranges::any_of(hostsOf(job), isChosen)) &&
         (clusters_.empty() || clusterFor(job) != nullptr);
}

void JobSelection::forEach(ListJobs request, const Visit& visit) {
  const Visit ifMatching = [&](const JobView& job) {
    if (matches(job)) visit(job);
  };
  request.withoutScores = true;
  if (!ids_.empty()) return forEachNamed(std::move(request), ifMatching);
  // The gateway takes one value of each kind, and matches more widely than Slurm does.
  JobFilter& filter = request.filter;
  if (!onlyCaller_) filter.users = users_.empty() ? std::vector<std::string>{"all"} : users_;
  if (partitions_.size() == 1) filter.queue = partitions_.front();
  if (accounts_.size() == 1) filter.project = accounts_.front();
  if (names_.size() == 1) filter.name = names_.front();
  filter.nameInAnyCase = namesInAnyCase_;
  session_.client.forEachJob(std::move(request), ifMatching);
}

void JobSelection::forEachNamed(ListJobs request, const Visit& visit) {
  if (onlyCaller_) users_ = {session_.client.describe<UserList>(Topic::Users).users.at(0).name};
  const auto named = findSlurmJobs(session_, ids_, request);
  std::vector<const JobView*> plain;
  for (std::size_t i = 0; i < named.size(); ++i) {
    if (!named[i]) {
      unknownIds_.push_back(i);
      continue;
    }
    const std::vector<JobRef> refs = named[i]->refs();
    for (const JobRef& ref : refs) namedSteps_.emplace(ref, ids_[i].step);
    if (refs.size() == 1) namedAlone_.insert(refs.front());
    if (!named[i]->job.array || (request.wholeArrays && named[i]->indexes.empty())) {
      plain.push_back(&named[i]->job);
    } else {
      request.jobs.insert(request.jobs.end(), refs.begin(), refs.end());
    }
  }
  std::set<JobRef> seen;
  const Visit once = [&](const JobView& job) {
    if (seen.insert(job.ref).second) visit(job);
  };
  const std::vector<JobState>& states = request.filter.states;
  for (const JobView* job : plain) {
    if (states.empty() || std::ranges::count(states, job->state) > 0) once(*job);
  }
  if (!request.jobs.empty()) session_.client.forEachJob(request, once);
}

void JobSelection::forEachRow(ListJobs request, bool folds,
                              const std::function<bool(const JobView&)>& accepts,
                              const std::function<void(const SlurmJob&)>& visit) {
  FoldedTasks folded;
  forEach(std::move(request), [&](const JobView& job) {
    if (!accepts(job)) return;
    const bool isFolded = folds && !namedAlone_.contains(job.ref) && folded.add(job);
    if (!isFolded) visit({job, context_});
  });
  folded.forEach(session_.client, context_, visit);
}

bool JobSelection::namesStep(const JobView& job, const std::string& step) const {
  return ids_.empty() || namedSteps_.contains({job.ref, step}) ||
         namedSteps_.contains({{job.ref.origin, job.ref.id}, step});
}

}  // namespace ferry
