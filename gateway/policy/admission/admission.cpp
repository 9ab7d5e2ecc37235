#include "gateway/policy/admission/admission.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/policy/admission/resolution.h"
#include "gateway/policy/admission/run_setup.h"
#include "gateway/policy/admission/soundness.h"
#include "gateway/policy/hosts/group_choices.h"
#include "gateway/syntax/submit/option_table.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"
#include "schema/logic/indexes.h"
#include "schema/logic/job_groups.h"
#include "schema/logic/slurm_ids.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

Failure refused(std::string message) { return {FailureKind::Refused, std::move(message)}; }

std::optional<Failure> checkClusters(const Config& config, const QueueConfig& queue,
                                     const JobClass& jobClass) {
  for (const ClusterChoice& choice : jobClass.clusters) {
    const std::string& name = choice.cluster;
    const bool target =
        std::ranges::find(queue.targets, name, &Target::cluster) != queue.targets.end();
    if (target || name == config.cluster || name == "all" || name == "others") continue;
    if (config.findPeer(name) == nullptr) {
      return refused(fmt::format("{}: Bad host name, host group name or cluster name", name));
    }
    if (!choice.excluded) {
      return refused(
          fmt::format("{}: The cluster is not in SNDJOBS_TO of queue <{}>; bclusters shows which "
                      "queues forward there",
                      name, queue.name));
    }
  }
  return std::nullopt;
}

std::string reservationOf(const Config& config, const std::optional<ReservationName>& name) {
  return name ? name->id + '@' + name->cluster.value_or(config.cluster) : "";
}

std::string jobGroupOf(const Config& config, const Submit& submit, const JobClass& jobClass) {
  if (std::string named = jobGroupPath(submit.jobGroup); !named.empty()) return named;
  const std::string& own = submit.defaultJobGroup;
  syntax::checkBound("LSB_DEFAULT_JOBGROUP", own.size(), bounds::kNameBytes);
  return expandJobGroup(own.empty() ? config.defaultJobGroup : own, jobClass.user,
                        jobClass.project);
}

std::uint32_t priorityOf(const Config& config, const Submit& submit) {
  const std::uint32_t most = config.policy.maxUserPriority;
  if (!submit.priority || most == 0) return 0;
  if (*submit.priority >= 1 && *submit.priority <= most) return *submit.priority;
  const std::string& text = submit.priorityText;
  throw syntax::Error(
      fmt::format("{}: Bad job priority; MAX_USER_PRIORITY allows 1 to {}",
                  text.empty() ? std::to_string(*submit.priority) : syntax::excerpt(text), most));
}

std::optional<Failure> checkReservation(const PlacementInputs& inputs, const QueueConfig& queue,
                                        const JobClass& jobClass) {
  if (jobClass.reservation.empty()) return std::nullopt;
  const Config& config = *inputs.rules.config;
  const std::string cluster(reservationCluster(jobClass));
  if (!jobClass.clusters.empty())
    return refused("-U cannot be used with -clusters; write -U id@cluster");
  if (cluster != config.cluster)
    return checkClusters(config, queue, {.clusters = std::vector<ClusterChoice>{{cluster}}});
  if (queue.remoteOnly)
    return refused(queue.name +
                   ": The queue has HOSTS=none, so it cannot use this cluster's reservations");
  const LocalCapacity& local = inputs.capacity.local;
  const std::optional<Verdict> verdict =
      local.reservations.whyNot(inputs.rules, jobClass, local.allHosts(config));
  if (!verdict || verdict->obstacle == Obstacle::NoSlots) return std::nullopt;
  const VerdictWords words = wordsOf(*verdict);
  return refused(fmt::format("{} ({})", words.reason, syntax::excerpt(words.detail)));
}

std::optional<Failure> checkContainer(const Config& config, const Submit& submit,
                                      JobClass& jobClass) {
  std::vector<std::string> needs = syntax::needsOf(submit);
  const Container container = containerFor(config, jobClass, submit.details.chosenImage);
  if (container.isSet()) {
    if (container.image.empty() || container.image.starts_with('-'))
      return refused(
          "The job's CONTAINER needs an image; name one in the variable LSB_CONTAINER_IMAGE");
    needs.emplace_back(namesOf(container.runtime).ability);
  }
  jobClass.needs = std::move(needs);
  return std::nullopt;
}

// Returns the refusal if the job class's queue does not accept the job. It also fills in the
// class's requirement, limits and needs, which depend on the queue.
std::optional<Failure> checkQueue(const PlacementInputs& inputs, const Submit& submit,
                                  const Resolution& resolution, std::uint64_t jobs,
                                  JobClass& jobClass) {
  const Config& config = *inputs.rules.config;
  const QueueConfig* queue = config.findQueue(jobClass.queue);
  if (queue == nullptr) {
    return Failure{.kind = FailureKind::Refused,
                   .message = *jobClass.queue + ": No such queue",
                   .cause = FailureCause::NoSuchQueue,
                   .subject = jobClass.queue};
  }
  if (inputs.rules.mayUse(*queue, jobClass.user).no()) {
    return refused(fmt::format("{}: User cannot use the queue", jobClass.queue));
  }
  if (auto failure = checkContainer(config, submit, jobClass)) return failure;
  if (queue->interactive && *queue->interactive != isInteractive(jobClass)) {
    return refused(*jobClass.queue + (*queue->interactive
                                          ? ": Queue only accepts interactive jobs"
                                          : ": Queue does not accept interactive jobs"));
  }
  if (auto failure = checkClusters(config, *queue, jobClass)) return failure;
  try {
    resolution.resolve(*queue, jobClass);
    resolveHostGroups(config, inputs.capacity, jobClass.requirement);
    for (std::string& need : setupNeedsOf(config, jobClass, submit))
      jobClass.needs.edit().push_back(std::move(need));
  } catch (const syntax::Error& error) {
    return refused(error.what());
  }
  if (auto failure = checkReservation(inputs, *queue, jobClass)) return failure;
  if (auto failure = whyHopeless(routesFor(inputs, jobClass), jobClass)) return failure;
  const std::optional<LimitBlock> block =
      inputs.limits.check({.stage = Stage::Pending, .jobClass = &jobClass, .jobs = jobs});
  if (!block) return std::nullopt;
  const LimitConfig& limit = *block->limit;
  return Failure{block->wanted > limit.max ? FailureKind::Refused : FailureKind::PendingLimit,
                 fmt::format("Pending job threshold reached: {} of <{}> is {}", limit.keyword,
                             limit.name, limit.max),
                 config.submitRetryInterval};
}

// An interactive job has one terminal, which can serve only one run.
std::optional<Failure> checkInteraction(const Submit& submit) {
  const JobDetails& details = submit.details;
  if (details.interaction == Interaction::None) return std::nullopt;
  if (!details.indexes.empty())
    return refused("An interactive job cannot be an array; leave out the index list or -I");
  if (submit.rerun == Rerun::Yes || details.requeue != RequeueRule())
    return refused("An interactive job cannot be run again, so it takes neither -r nor -Q");
  return std::nullopt;
}

std::optional<Failure> checkUserGroup(const Rules& rules, const JobClass& jobClass) {
  if (jobClass.userGroup.empty()) return std::nullopt;
  const std::string group = *jobClass.userGroup + "/";
  if (!rules.directory.isGroup(*rules.config, group)) {
    return refused(fmt::format("{}: Unknown user or user group", jobClass.userGroup));
  }
  if (rules.matches(group, jobClass.user).no()) {
    return refused(fmt::format("{}: User not in the specified user group", jobClass.userGroup));
  }
  return std::nullopt;
}

}  // namespace

std::variant<JobClass, Failure> admit(const PlacementInputs& inputs, const Account& user,
                                      const Submit& submit, std::string_view presentQueue) {
  const Config& config = *inputs.rules.config;
  if (const std::optional<Verdict> refusal = inputs.rules.whyNotServed(user))
    return Failure{FailureKind::PermissionDenied,
                   "User permission denied. " + wordsOf(*refusal).reason};
  if (submit.queues.size() > bounds::kListEntries ||
      submit.clusters.size() > bounds::kListEntries) {
    return refused(fmt::format("A list has more than {} entries", bounds::kListEntries));
  }
  JobClass jobClass{.user = user.name,
                    .project = submit.project.empty() ? config.defaultProject : submit.project,
                    .userGroup = submit.userGroup,
                    .clusters = submit.clusters,
                    .application = applicationOf(config, submit),
                    .reservation = reservationOf(config, submit.reservation),
                    .folders = submit.details.survey.identities,
                    .copiesFiles = !submit.details.copies.empty(),
                    .inWorkspace = !submit.details.workspace.root.empty(),
                    .portable = submit.portable};
  if (!submit.details.requeue.elsewhere.empty())
    return refused("EXCLUDE() in -Q is not supported; list its exit codes without it");
  if (auto failure = checkInteraction(submit)) return *failure;
  if (!areSoundIndexes(submit.details.indexes))
    return refused("Bad job name; its index list is unsound");
  const std::uint64_t jobs = std::max<std::uint64_t>(countIndexes(submit.details.indexes), 1);
  if (jobs > config.maxArraySize) {
    return refused(fmt::format("Job array index too large; MAX_JOB_ARRAY_SIZE is {} elements",
                               config.maxArraySize));
  }
  if (reservedIdsOf(submit.details) > config.maxArraySize) {
    const std::uint32_t highestTask =
        config.maxArraySize - (submit.details.slurm->tasksFromZero ? 1 : 0);
    return refused(
        fmt::format("Job array index too large; MAX_JOB_ARRAY_SIZE allows up to {}", highestTask));
  }
  if (auto failure = checkUserGroup(inputs.rules, jobClass)) return *failure;
  std::optional<Resolution> resolution;
  try {
    checkStatedValuesAreSound(submit);
    resolution.emplace(config, submit);
    jobClass.priority = priorityOf(config, submit);
    jobClass.jobGroup = jobGroupOf(config, submit, jobClass);
  } catch (const syntax::Error& error) {
    return refused(error.what());
  }
  Failure failure;
  for (const std::string& queue : submit.queues.empty() ? config.defaultQueues : submit.queues) {
    jobClass.queue = queue;
    const bool closed = queue != presentQueue && inputs.rules.closedQueues.contains(queue);
    const std::optional<Failure> refusal =
        closed ? refused(queue + ": Queue has been closed")
               : checkQueue(inputs, submit, *resolution, jobs, jobClass);
    if (!refusal) return jobClass;
    if (failure.kind != FailureKind::PendingLimit) failure = *refusal;
  }
  return failure;
}

bool isRerunnable(const Submit& submit, const QueueConfig& queue) {
  if (submit.rerun != Rerun::AsQueueSays) return submit.rerun == Rerun::Yes;
  return queue.rerunnable && submit.details.interaction == Interaction::None;
}

std::string findFault(const JobSpec& spec, const JobDetails& details) {
  std::string fault;
  const auto bound = [&](std::string_view what, std::size_t size, std::size_t max,
                         std::string_view unit) {
    if (fault.empty() && size > max)
      fault = fmt::format("The {} is past the bound of {} {}", what, max, unit);
  };
  const auto text = [&](std::string_view what, std::string_view value, std::size_t max) {
    bound(what, value.size(), max, "bytes");
    if (fault.empty() && value.find('\0') != std::string_view::npos)
      fault = fmt::format("The {} holds a NUL byte", what);
  };
  const JobClass& jobClass = *spec.jobClass;
  bound("script", spec.script->bytes, bounds::kScriptBytes, "bytes");
  bound("environment", spec.environment->bytes, bounds::kEnvironmentBytes, "bytes");
  bound("job", jobClass.tasks, bounds::kTasks, "tasks");
  bound("cluster list", jobClass.clusters.size(), bounds::kListEntries, "entries");
  bound("list of unused options", details.unusedOptions.size(), bounds::kListEntries, "entries");
  // The table of options reads each value from a Submit, so the values are copied into one.
  const Submit values{.name = spec.name,
                      .project = jobClass.project,
                      .userGroup = jobClass.userGroup,
                      .details = details,
                      .resources = {.application = jobClass.application},
                      .jobGroup = jobClass.jobGroup};
  for (const syntax::SubmitOption& option : syntax::submitOptions()) {
    if (option.bound.bytes != 0)
      text(option.bound.what, option.value.text(values), option.bound.bytes);
  }
  text("user name", jobClass.user, bounds::kNameBytes);
  text("queue name", jobClass.queue, bounds::kNameBytes);
  text("resource requirement", details.requestedResources, bounds::kTextBytes);
  text("host name", spec.fromHost, bounds::kNameBytes);
  for (const ClusterChoice& choice : jobClass.clusters)
    text("cluster name", choice.cluster, bounds::kNameBytes);
  bound("index list", details.indexes.size(), bounds::kTextBytes, "ranges");
  bound("highest index", reservedIdsOf(details), bounds::kArrayElements, "elements");
  bound("list of abilities", jobClass.needs.size(), bounds::kListEntries, "entries");
  bound("list of exit codes", details.requeue.codes.size() + details.requeue.elsewhere.size(),
        2 * bounds::kListEntries, "entries");
  for (const std::string& name : jobClass.needs) text("ability", name, bounds::kNameBytes);
  text("reservation", jobClass.reservation, bounds::kNameBytes);
  text("variable's name", jobClass.credentials->used, bounds::kNameBytes);
  text("command", details.command, bounds::kTextBytes);
  for (const std::string* path :
       {&details.submitDir, &details.home, &details.survey.folder, &details.survey.home,
        &details.workspace.root, &details.workspace.alias, &details.workspace.aliasTarget,
        &details.chosenImage, &details.container.image}) {
    text("path", *path, bounds::kTextBytes);
  }
  for (const auto* names :
       {&details.namedVariables, &details.programVariables, &jobClass.credentials->names}) {
    bound("list of credentials", names->size(), bounds::kListEntries, "entries");
    for (const std::string& name : *names) text("variable's name", name, bounds::kNameBytes);
  }
  bound("list of container options", details.container.options.size(), bounds::kListEntries,
        "entries");
  text("list of container options", syntax::join(details.container.options, " "),
       bounds::kTextBytes);
  std::size_t unusedBytes = 0;
  for (const std::string& option : details.unusedOptions) unusedBytes += option.size();
  bound("list of unused options", unusedBytes, 4 * bounds::kTextBytes, "bytes");
  if (!fault.empty()) return fault;
  if (!areSoundIndexes(details.indexes)) return "The index list is unsound";
  if (jobClass.tasks == 0) return "A job needs at least one task";
  if (details.command.empty() && spec.script->bytes == 0) return "No command is specified";
  if (!details.submitDir.starts_with('/')) return "The submission folder is not an absolute path";
  try {
    checkResourcesAreSound(jobClass, details);
  } catch (const syntax::Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace ferry
