// Taking jobs in, placing them, controlling them and counting them.
#include "gateway/core/origin.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/policy/admission.h"
#include "schema/bounds.h"
#include "schema/content.h"

namespace ferry {
namespace {

// Cuts between the characters of UTF-8 text.
std::string defaultName(std::string_view command) {
  std::size_t size = std::min(command.size(), bounds::kDefaultNameBytes);
  const auto continues = [&] {
    return (static_cast<unsigned char>(command[size]) & 0xC0U) == 0x80U;
  };
  while (size > 0 && size < command.size() && continues()) --size;
  return std::string(command.substr(0, size));
}

}  // namespace

Origin::Origin(Context& context, Post& post)
    : context_(context), post_(post), epoch_{context.random() | 1U} {}

void Origin::restore(Job job) { add(std::move(job)); }

void Origin::start() {
  std::vector<JobId> ended;
  for (const auto& [key, id] : placed_) {
    if (phaseOf(jobs_.at(id)) == Phase::Ended) ended.push_back(id);
  }
  for (const JobId id : ended) collect(jobs_.at(id));
}

ReplyBody Origin::submit(const Account& user, Submit submit) {
  const bool defaultQueue = submit.queues.empty() || submit.queuesAreDefault;
  if (submit.token == Token{}) return Failure{FailureKind::Refused, "The submission has no token"};
  if (const std::optional<JobId> id = context_.ledger.findToken(submit.token)) {
    const Job* live = find(*id);
    const std::optional<JobView> ended =
        live == nullptr ? context_.ledger.findEnded({"", *id}) : std::nullopt;
    const JobSpec* spec = ended ? &ended->spec : nullptr;
    if (live != nullptr) spec = &live->spec;
    if (spec != nullptr && spec->terms->user == user.name)
      return Submitted{*id, spec->terms->queue, defaultQueue};
    return Failure{FailureKind::Refused, "The submission's token belongs to another job"};
  }
  std::variant<Terms, Failure> admitted = admit(context_.situation(), user, submit);
  if (auto* failure = std::get_if<Failure>(&admitted)) return std::move(*failure);

  submit.details.home = user.home;
  JobSpec spec{.terms = std::make_shared<const Terms>(std::get<Terms>(std::move(admitted))),
               .token = submit.token,
               .name = submit.name.empty() ? defaultName(submit.details.command) : submit.name,
               .named = !submit.name.empty(),
               .fromHost = std::move(submit.fromHost),
               .submitted = context_.now.wall,
               .runLimit = submit.runLimit,
               .script = contentRefOf(submit.script),
               .environment = contentRefOf(submit.environment)};
  if (std::string fault = findFault(spec, submit.details); !fault.empty()) {
    return Failure{FailureKind::Refused, std::move(fault)};
  }
  const Job& job = add({.id = takeId({}),
                        .epoch = epoch_,
                        .spec = std::move(spec),
                        .intent = submit.hold ? Intent::Stop : Intent::Run,
                        .submittedHeld = submit.hold});
  changed_.insert(job.id);
  context_.ledger.addSubmission({job.id, submit.token, std::move(submit.details)});
  context_.ledger.offerContent({job.spec.script.hash, std::move(submit.script)});
  context_.ledger.offerContent({job.spec.environment.hash, std::move(submit.environment)});
  return Submitted{job.id, job.spec.terms->queue, defaultQueue};
}

ControlOutcome Origin::control(JobId id, const Command& command) {
  Job& job = jobs_.at(id);
  const Ruling ruling =
      ruleOn(command, *job.spec.terms, phaseOf(job), job.intent, job.events, context_.now.wall);
  if (!ruling.control) return ruling.outcome;
  const Control& control = *ruling.control;
  update(job, [&] {
    addEvent(job.events, ruling.event);
    if (control.intent != Intent::Recall) job.intent = control.intent;
    if (job.killedBy == EndReason::None) job.killedBy = control.reason;
  });
  if (job.placement) {
    tellExecutor(job, control);
  } else if (job.intent == Intent::Kill) {
    finish(job, {.time = context_.now.wall, .reason = job.killedBy});
  }
  return ruling.outcome;
}

void Origin::tellExecutor(const Job& job, Control control) {
  const Placement& placement = *job.placement;
  control.key = placement.key;
  if (Channel* channel = post_.find(placement.cluster);
      channel != nullptr && control.intent != Intent::Run) {
    channel->withdraw(placement.key);
  }
  post_.send(placement.cluster, std::move(control));
}

Forward Origin::place(JobId id, const Route& route) {
  Job& job = jobs_.at(id);
  // The route points into the job's terms, so it is read before the job changes.
  Placement placement{.key = {.origin = context_.cluster(),
                              .epoch = job.epoch,
                              .id = id,
                              .attempt = job.lastAttempt.next()},
                      .cluster = std::string(route.cluster),
                      .queue = std::string(route.queue),
                      .time = context_.now.wall};
  update(job, [&] {
    if (!route.local)
      addEvent(job.events, {context_.now.wall, EventKind::Forwarded, placement.cluster});
    job.lastAttempt = placement.key.attempt;
    job.placement = std::make_shared<const Placement>(std::move(placement));
  });
  return forwardOf(job);
}

Forward Origin::forwardOf(const Job& job) const {
  const Placement& placement = *job.placement;
  const PeerConfig* peer = context_.config().findPeer(placement.cluster);
  return {.key = placement.key,
          .spec = job.spec,
          .details = context_.ledger.findDetails(job.id).value_or(JobDetails{}),
          .queue = placement.queue,
          .runAs = context_.rules.exportsOf(job.spec.terms->user, placement.cluster),
          .sharedFiles = peer != nullptr && peer->sharedFiles};
}

Job& Origin::add(Job job) {
  const JobId id = job.id;
  Job& added = jobs_.emplace_hint(jobs_.end(), id, std::move(job))->second;
  context_.ledger.holdContents(added.spec);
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
  context_.census.count(*job.spec.terms, unfinishedState(phase, job.intent), sign);
  Census::Traffic& traffic =
      context_.census.clusters[job.placement ? job.placement->cluster : context_.cluster()];
  adjust(hasStarted(phase) ? traffic.running : traffic.waiting, sign, 1);
  if (job.placement) {
    const Placement& placement = *job.placement;
    if (phase == Phase::Unset) {
      context_.refusals.countUnanswered({placement.cluster, placement.queue, *job.spec.terms},
                                        sign);
    }
    if (sign == Sign::Add) {
      placed_[placement.key] = job.id;
    } else {
      placed_.erase(placement.key);
    }
  } else if (job.intent == Intent::Run && !job.adopted) {
    if (sign == Sign::Add) {
      job.spec.terms = context_.backlog.add("", job.spec.terms, {job.id});
    } else {
      context_.backlog.remove("", *job.spec.terms, {job.id});
    }
  }
}

void Origin::countLimits(const Job& job, Sign sign) {
  const Terms* terms = job.spec.terms.get();
  const Phase phase = phaseOf(job);
  if (!hasStarted(phase)) context_.limits.count({Stage::Pending, terms}, sign);
  if (isForwarded(job) && phase != Phase::Ended) {
    context_.limits.count({Stage::Forwarded, terms, job.placement->cluster}, sign);
  }
}

void Origin::recountLimits() {
  for (const auto& [id, job] : jobs_) countLimits(job, Sign::Add);
}

void Origin::flush() {
  if (std::exchange(identityChanged_, false)) context_.ledger.write(context_.identity);
  for (const JobId id : std::exchange(changed_, {})) {
    const Job* job = find(id);
    context_.ledger.write(job == nullptr ? Change(DropJob{id}) : Change(*job));
  }
}

const Job* Origin::find(JobId id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

const Job* Origin::findPlaced(const std::string& executor, const AttemptKey& key) const {
  const auto placed = placed_.find(key);
  const Job* job = placed == placed_.end() ? nullptr : find(placed->second);
  return job != nullptr && job->placement->cluster == executor ? job : nullptr;
}

bool Origin::isForwarded(const Job& job) const {
  return job.placement && job.placement->cluster != context_.cluster();
}

JobView Origin::view(const Job& job) const {
  return {.ref = {"", job.id},
          .spec = job.spec,
          .state = unfinishedState(phaseOf(job), job.intent),
          .placement = job.placement ? std::optional(*job.placement) : std::nullopt,
          .forwarded = isForwarded(job),
          .events = job.events,
          .submittedHeld = job.submittedHeld};
}

}  // namespace ferry
