// Taking jobs in, placing them and counting them.
#include "gateway/core/origin/origin.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gateway/core/origin/forwarding.h"
#include "gateway/core/origin/gates.h"
#include "gateway/core/origin/screening.h"
#include "gateway/policy/admission/admission.h"
#include "gateway/policy/hosts/misfit.h"
#include "schema/bounds.h"
#include "schema/logic/content.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/indexes.h"

namespace ferry {
namespace {

bool goesToDefaultQueue(const Submit& submit) {
  return submit.queues.empty() || submit.queuesAreDefault;
}

}  // namespace

// Cuts between the characters of UTF-8 text.
std::string defaultName(std::string_view command) {
  std::size_t size = std::min(command.size(), bounds::kDefaultNameBytes);
  const auto continues = [&] {
    return (static_cast<unsigned char>(command[size]) & 0xC0U) == 0x80U;
  };
  while (size > 0 && size < command.size() && continues()) --size;
  return std::string(command.substr(0, size));
}

std::shared_ptr<const JobClass> placedJobClass(const Job& job) {
  return withTasks(job.spec.jobClass, job.placement ? job.placement->tasks : 0);
}

Origin::Origin(Context& context, MessageRouter& router)
    : context_(context), router_(router), epoch_{context.random() | 1U} {}

void Origin::restore(Job job) {
  const Job& added = add(std::move(job));
  // Only a job that waits for something needs a first look.
  if (!added.gate) touched_.erase(added.key());
}

void Origin::start() {
  std::vector<JobKey> ended;
  for (const auto& [key, id] : placed_) {
    if (phaseOf(jobs_.at(id)) == Phase::Ended) ended.push_back(id);
  }
  for (const JobKey id : ended) collect(jobs_.at(id));
}

ReplyBody Origin::submit(const Account& user, Submit submit) {
  std::string bytes = std::exchange(submit.environment, {});
  const ContentRef environment = contentRefOf(bytes);
  ReplyBody reply = takeIn(user, std::move(submit), environment, bytes);
  context_.ledger.offerContent({environment.hash, std::move(bytes)});
  return reply;
}

ReplyBody Origin::submit(const Account& user, SubmitMany batch) {
  const ContentRef environment = contentRefOf(batch.environment);
  SubmittedMany taken;
  for (Submit& submit : batch.jobs) {
    submit.environment.clear();
    // A pattern may match so many jobs that one is enough for a turn.
    const bool costly = std::ranges::any_of(submit.dependency, &StatedStep::nameIsPrefix);
    ReplyBody reply = takeIn(user, std::move(submit), environment, batch.environment);
    if (taken.jobs.empty() && std::holds_alternative<HomeWanted>(reply)) return reply;
    if (!std::holds_alternative<Submitted>(reply)) break;
    taken.jobs.push_back(std::get<Submitted>(std::move(reply)));
    if (costly) break;
  }
  context_.ledger.offerContent({environment.hash, std::move(batch.environment)});
  return taken;
}

std::optional<ReplyBody> Origin::answerToRepeat(const Account& user, const Submit& submit) const {
  const std::optional<JobId> id = context_.ledger.findToken(submit.token);
  if (!id) return std::nullopt;
  const Job* live = find({*id});
  const std::optional<JobView> ended =
      live == nullptr ? context_.ledger.findEnded({"", *id}) : std::nullopt;
  const JobSpec* spec = ended ? &ended->spec : nullptr;
  if (live != nullptr) spec = &live->spec;
  if (spec != nullptr && spec->jobClass->user == user.name)
    return Submitted{*id, spec->jobClass->queue, goesToDefaultQueue(submit)};
  return Failure{FailureKind::Refused, "The submission's token belongs to another job"};
}

ReplyBody Origin::takeIn(const Account& user, Submit submit, const ContentRef& environment,
                         std::string_view variables) {
  if (submit.token == Token{}) return Failure{FailureKind::Refused, "The submission has no token"};
  if (std::optional<ReplyBody> reply = answerToRepeat(user, submit)) return std::move(*reply);
  const std::string& surveyedHome = submit.details.survey.home;
  if (!surveyedHome.empty() && surveyedHome != user.home) return HomeWanted{user.home};
  const bool defaultQueue = goesToDefaultQueue(submit);
  if (!context_.diskProblem.empty()) return Failure{FailureKind::Refused, context_.diskProblem};
  std::variant<JobClass, Failure> admitted = admit(context_.placementInputs(), user, submit);
  if (auto* failure = std::get_if<Failure>(&admitted)) return std::move(*failure);

  JobDetails& details = submit.details;
  details.home = user.home;
  details.indexes = ascending(std::move(details.indexes));
  const Seconds runLimit = std::get<JobClass>(admitted).limits.runTime;
  JobSpec spec{
      .jobClass = std::make_shared<const JobClass>(std::get<JobClass>(std::move(admitted))),
      .token = submit.token,
      .name = submit.name.empty() ? defaultName(details.command) : submit.name,
      .named = !submit.name.empty(),
      .fromHost = submit.fromHost,
      .submitted = context_.now.wall,
      .runLimit = runLimit,
      .script = contentRefOf(submit.script),
      .environment = environment,
      .revision = kRevision};
  spec.rerunnable = isRerunnable(submit, *context_.config().findQueue(spec.jobClass->queue));
  if (std::string fault = findFault(spec, submit.details); !fault.empty()) {
    return Failure{FailureKind::Refused, std::move(fault)};
  }
  GateOrFailure gate = gateFor(context_, *this, user.name, submit);
  if (auto* failure = std::get_if<Failure>(&gate)) return std::move(*failure);
  Content screened = screen(spec, details, submit.script, variables);
  Job made{.id = takeId({}),
           .epoch = epoch_,
           .spec = std::move(spec),
           .intent = submit.hold ? Intent::Stop : Intent::Run,
           .submittedHeld = submit.hold,
           .gate = std::get<0>(std::move(gate))};
  if (!details.indexes.empty()) {
    made.elements = std::make_shared<const Elements>(
        Elements{.indexes = details.indexes,
                 .limit = details.arrayLimit,
                 .inside = static_cast<std::uint32_t>(countIndexes(details.indexes))});
  }
  const Job& job = add(std::move(made));
  changed_.insert(job.key());
  indexName(job);
  context_.ledger.offerContent(std::move(screened));
  context_.ledger.offerContent({job.spec.script.hash, std::exchange(submit.script, {})});
  StoredSubmission submission{job.id, submit.token, std::exchange(details, {})};
  submission.asked = std::move(submit);
  context_.ledger.addSubmission(std::move(submission));
  return Submitted{job.id, job.spec.jobClass->queue, defaultQueue};
}

void Origin::indexName(const Job& job, bool former) {
  if (job.spec.named && job.index == 0)
    context_.ledger.write(JobName{job.spec.jobClass->user, job.spec.name, job.id, former});
}

Forward Origin::place(JobKey key, const Route& route) {
  Job& job = own(key);
  // The route points into the job's class, so it is read before the job changes.
  Placement placement{.key = {.origin = context_.cluster(),
                              .epoch = job.epoch,
                              .id = key.id,
                              .index = key.index,
                              .attempt = job.lastAttempt.next()},
                      .cluster = std::string(route.cluster),
                      .queue = std::string(route.queue),
                      .time = context_.now.wall,
                      .mobility = route.mobility};
  if (const PeerConfig* peer = context_.config().findPeer(route.cluster))
    placement.withCredentials = peer->sendsSecrets;
  if (needsItsFolders(*job.spec.jobClass, route.mobility))
    context_.capacity.sight.noteTried({placement.cluster, placement.queue}, *job.spec.jobClass,
                                      context_.now.steady);
  if (const JobClass& jobClass = *job.spec.jobClass; jobClass.maxTasks > jobClass.tasks)
    placement.tasks = grown(context_.placementInputs(), jobClass, route).tasks;
  update(job, [&] {
    if (!route.local)
      addEvent(job.events, {context_.now.wall, EventKind::Forwarded, placement.cluster});
    job.lastAttempt = placement.key.attempt;
    job.placement = std::make_shared<const Placement>(std::move(placement));
  });
  // The next element keeps its turn in this pass of the scheduler.
  if (key.index != 0) applyArrayLimit(key.id);
  return forwardOf(context_, job);
}

std::vector<Route> Origin::otherRoutes(const Job& job) {
  // Its use of a limit at its present cluster ends when it leaves.
  countLimits(job, Sign::Remove);
  std::vector<Route> routes = routesFor(context_.placementInputs(), *job.spec.jobClass);
  countLimits(job, Sign::Add);
  std::erase_if(routes,
                [&](const Route& route) { return route.cluster == job.placement->cluster; });
  closeLimited(context_.placementInputs(), *job.spec.jobClass, routes);
  return routes;
}

void Origin::recall(JobKey key, const Route& towards) {
  Job& job = jobs_.at(key);
  countInBacklog(job, Sign::Remove);
  context_.recalls.begin(key, job.placement->cluster, job.spec.jobClass, towards,
                         context_.backendQueueOf(towards.queue), context_.now.steady);
  context_.offerChanged = true;
  tellExecutor(job, {.intent = Intent::Recall});
}

// A recalled job must not go straight back to where it waited.
std::optional<Verdict> Origin::whyNotSendBack(const Job& job) const {
  if (!context_.recalls.contains(job.key())) return std::nullopt;
  const JobClass& jobClass = *job.spec.jobClass;
  const std::optional<Room> room =
      isForwarded(job)
          ? context_.capacity.peers.at(job.placement->cluster).room(job.placement->queue)
          : routeHere(context_.placementInputs(), jobClass, Backlogged::OwnJob).room;
  if (room && fitsNow(*room, jobClass)) {
    return Verdict{.obstacle = Obstacle::Limit,
                   .reason = "A limit there has kept a job like this one from free slots",
                   .remedy = "wait for jobs there to end"};
  }
  if (!context_.recalls.isForWaitingTooLong(job.key())) return std::nullopt;
  return Verdict{.obstacle = Obstacle::NoSlots,
                 .reason = "A job like this one waited there for MAX_RSCHED_TIME"};
}

void Origin::quarantine(JobId upTo) {
  const auto last = jobs_.lower_bound({std::max(upTo, context_.quarantinedUpTo).next()});
  for (auto job = jobs_.begin(); job != last; ++job) countInBacklog(job->second, Sign::Remove);
  context_.quarantinedUpTo = upTo;
  for (auto job = jobs_.begin(); job != last; ++job) countInBacklog(job->second, Sign::Add);
}

Job& Origin::add(Job job) {
  Content screened;
  // The last release stored its jobs without this, and they must not leak their credentials now.
  if (job.spec.revision < kFolderRevision && !job.adopted) {
    screened = screenStored(job.spec, context_.ledger.findDetails(job.id).value_or(JobDetails{}),
                            context_.ledger);
  }
  job.spec.jobClass = context_.jobClasses.share(std::move(job.spec.jobClass));
  const JobKey key = job.key();
  Job& added = jobs_.emplace_hint(jobs_.end(), key, std::move(job))->second;
  context_.ledger.holdContents(added.spec);
  context_.ledger.offerContent(std::move(screened));
  count(added, Sign::Add);
  return added;
}

JobId Origin::takeId(JobId atLeast) {
  identityChanged_ = true;
  return context_.identity.lastJobId = std::max(context_.identity.lastJobId.next(), atLeast);
}

void Origin::count(Job& job, Sign sign) {
  const Phase phase = phaseOf(job);
  countLimits(job, sign);
  countShares(job, sign);
  const JobState state = unfinishedState(phase, job.intent);
  context_.jobCounts.count(*placedJobClass(job), state, sign, jobsIn(job));
  context_.jobCounts.countOwn(job.spec.jobClass->queue, job.placement ? job.placement->cluster : "",
                              state, sign, jobsIn(job));
  if (job.gate && !job.placement && state == JobState::Pending)
    adjust(context_.jobCounts.gatedJobs, sign, jobsIn(job));
  JobCounts::Traffic& traffic =
      context_.jobCounts.clusters[job.placement ? job.placement->cluster : context_.cluster()];
  adjust(hasStarted(phase) ? traffic.running : traffic.waiting, sign, jobsIn(job));
  if (job.placement) {
    const Placement& placement = *job.placement;
    if (phase == Phase::Unset) {
      context_.refusals.countUnanswered({placement.cluster, placement.queue, *job.spec.jobClass},
                                        sign);
    }
    if (sign == Sign::Add) {
      placed_[placement.key] = job.key();
    } else {
      placed_.erase(placement.key);
    }
  }
  touched_.insert(job.key());
  if (job.index != 0) countActiveElement(job, sign);
  countInBacklog(job, sign);
}

bool Origin::isReady(const Job& job) const {
  return job.intent == Intent::Run && !job.adopted && !job.gate &&
         job.id > context_.quarantinedUpTo && !withheld_.contains({job.id}) &&
         !withheld_.contains(job.key());
}

void Origin::countInBacklog(Job& job, Sign sign) {
  if (job.elements) unsettled_.insert(job.id);
  if (job.elements || !isReady(job)) return;
  if (job.index != 0 && !job.placement) return countAgainstArrayLimit(job, sign);
  if (job.placement && (phaseOf(job) != Phase::Waiting || context_.recalls.contains(job.key())))
    return;
  Backlog& backlog = job.placement ? context_.parked : context_.backlog;
  const std::string cluster = job.placement ? job.placement->cluster : "";
  if (sign == Sign::Add) {
    job.spec.jobClass = backlog.add(cluster, job.spec.jobClass, positionOf(job));
  } else {
    backlog.remove(cluster, *job.spec.jobClass, positionOf(job));
  }
}

// A recall lasts for as long as the job still waits where it was.
void Origin::settleRecall(const Job& job, const Placement* before) {
  const bool stays = before != nullptr && job.placement && job.placement->key == before->key &&
                     phaseOf(job) == Phase::Waiting;
  if (stays || !context_.recalls.contains(job.key())) return;
  context_.recalls.end(job.key());
  context_.roomChanged = context_.offerChanged = true;
}

void Origin::countLimits(const Job& job, Sign sign) {
  const Phase phase = phaseOf(job);
  if (!hasStarted(phase))
    context_.limits.count({.jobClass = job.spec.jobClass.get(), .jobs = jobsIn(job)}, sign);
  if (isForwarded(job) && phase != Phase::Ended) {
    context_.limits.count({Stage::Forwarded, placedJobClass(job).get(), job.placement->cluster},
                          sign);
  }
}

void Origin::countShares(const Job& job, Sign sign) {
  if (!job.placement || phaseOf(job) == Phase::Ended) return;
  context_.shares.count(
      {placedJobClass(job).get(), isForwarded(job), startTimeOf(job.placement->execution)}, sign);
}

void Origin::charge(const Job& job, const RunResult& result) {
  context_.charge(
      {placedJobClass(job).get(), isForwarded(job), startTimeOf(job.placement->execution)}, result);
}

void Origin::recountLimits() {
  for (const auto& [id, job] : jobs_) {
    countLimits(job, Sign::Add);
    countShares(job, Sign::Add);
  }
}

void Origin::flush() {
  if (std::exchange(identityChanged_, false)) context_.ledger.write(context_.identity);
  endedInTurn_ = 0;
  for (const JobKey key : std::exchange(changed_, {})) {
    const Job* job = find(key);
    context_.ledger.write(job == nullptr ? Change(DropJob{key.id, key.index}) : Change(*job));
  }
}

const Job* Origin::find(JobKey key) const {
  const auto found = jobs_.find(key);
  return found == jobs_.end() ? nullptr : &found->second;
}

std::optional<JobView> Origin::lookUp(JobKey key) const {
  if (const Job* job = find(key)) return view(*job);
  if (const Job* array = findHolder(key)) return view(elementOf(*array, key.index));
  return context_.ledger.findEnded(key.ref());
}

const Job* Origin::findPlaced(const std::string& executor, const AttemptKey& key) const {
  const auto placed = placed_.find(key);
  const Job* job = placed == placed_.end() ? nullptr : find(placed->second);
  return job != nullptr && job->placement->cluster == executor ? job : nullptr;
}

std::vector<JobKey> Origin::jobsAt(const std::string& executor) const {
  std::vector<JobKey> there;
  for (const auto& [key, id] : placed_) {
    if (jobs_.at(id).placement->cluster == executor) there.push_back(id);
  }
  return there;
}

bool Origin::isCollecting(const AttemptKey& key) const {
  const auto placed = placed_.find(key);
  return placed != placed_.end() && phaseOf(jobs_.at(placed->second)) == Phase::Ended;
}

bool Origin::isForwarded(const Job& job) const {
  return job.placement && job.placement->cluster != context_.cluster();
}

JobView Origin::view(const Job& job) const {
  std::optional<ArrayStatus> array;
  if (job.elements) array = statusOf(job);
  return {.ref = job.key().ref(),
          .spec = job.spec,
          .state = array ? unfinishedState(*array) : unfinishedState(job),
          .placement = job.placement ? std::optional(*job.placement) : std::nullopt,
          .forwarded = isForwarded(job),
          .events = job.events,
          .submittedHeld = job.submittedHeld,
          .lastAttempt = {.origin = context_.cluster(),
                          .epoch = job.epoch,
                          .id = job.id,
                          .index = job.index,
                          .attempt = job.lastAttempt},
          .adopted = job.adopted,
          .array = std::move(array),
          .earlierRuns = job.earlierRuns};
}

}  // namespace ferry
