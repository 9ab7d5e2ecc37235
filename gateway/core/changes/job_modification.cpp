#include "gateway/core/changes/job_modification.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/core/origin/job_intake.h"
#include "gateway/core/origin/screening.h"
#include "gateway/policy/admission/admission.h"
#include "gateway/policy/admission/amendment.h"
#include "gateway/policy/admission/resolution.h"
#include "gateway/policy/admission/run_setup.h"
#include "gateway/syntax/submit/modification.h"
#include "gateway/syntax/submit/option_table.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"

namespace ferry {
namespace {

using syntax::Error;
using syntax::ModifyScope;

// Changes the counters of pending jobs while a change is checked, and restores them afterwards.
class PendingTrial {
 public:
  explicit PendingTrial(LimitTable& limits) : limits_(limits) {}
  PendingTrial(const PendingTrial&) = delete;
  PendingTrial& operator=(const PendingTrial&) = delete;
  ~PendingTrial() {
    for (; !steps_.empty(); steps_.pop_back()) {
      const auto& [use, sign] = steps_.back();
      limits_.count(use, sign == Sign::Add ? Sign::Remove : Sign::Add);
    }
  }

  // The job class must outlast the trial.
  void count(const JobClass& jobClass, std::uint32_t jobs, Sign sign) {
    limits_.count(steps_.emplace_back(Use{.jobClass = &jobClass, .jobs = jobs}, sign).first, sign);
  }

 private:
  LimitTable& limits_;
  std::vector<std::pair<Use, Sign>> steps_;
};

}  // namespace

JobModification::JobModification(const ChangeScope& scope, std::string caller, JobKey key,
                                 const ModifyJob& request)
    : context_(scope.context),
      ledger_(scope.ledger),
      tables_(scope.tables),
      jobs_(scope.jobs),
      gates_(scope.gates),
      dispatcher_(scope.dispatcher),
      caller_(std::move(caller)),
      key_(key),
      request_(request),
      whole_(jobs_.find({key.id})),
      parts_(waitingParts(jobs_, key)) {
  if (request.options.empty()) throw Error("No option is specified");
  syntax::checkBound("The request", request.options.size(), bounds::kListEntries, "options");
  std::optional<StoredSubmission> stored = ledger_.findSubmission(key.id);
  std::optional<Submit> asked = stored ? askedIn(*stored) : std::nullopt;
  if (!asked || whole_ == nullptr)
    throw Error("Job's submission is no longer kept; kill the job and submit it again");
  submission_ = std::move(*stored);
  onlyLimit_ = syntax::appliesAfterStart(request);
  for (const std::string& option : request.options) checkOption(option);
  if (onlyLimit_) return;
  admitKinds(*asked);
  amend(*asked, request);
  if (names("w")) resolveGate(*asked);
  asked->details.container = commonContainer(asked->details);
  asked->details.setup = commonSetup(*asked);
  if (names("f")) applyOutputDir(context_.config(), whole_->spec, asked->details);
  submission_.details = std::exchange(asked->details, {});
  submission_.asked = std::move(asked);
}

JobModification::KindKey JobModification::kindOf(const JobSpec& spec) {
  return {*spec.jobClass, spec.rerunnable};
}

bool JobModification::names(std::string_view option) const {
  return std::ranges::find(request_.options, option) != request_.options.end();
}

void JobModification::checkOption(const std::string& option) const {
  const syntax::SubmitOption* known = syntax::findSubmitOption(option);
  if (known == nullptr || known->bmod.scope == ModifyScope::Never || !known->bmod.sameAs.empty())
    throw Error(fmt::format("-{}: Option cannot be changed", syntax::excerpt(option)));
  const ModifyScope scope = known->bmod.scope;
  const auto refuse = [&](std::string_view cause) {
    throw Error(fmt::format("-{}: {}", option, cause));
  };
  if (key_.index != 0 && scope != ModifyScope::Element)
    refuse("Option can be changed only for the whole job array, not for an element");
  if (option == "J" && request_.values.details.arrayLimit != 0 && !whole_->elements)
    refuse("Job is not a job array, so it has no limit");
  if (option == "J" && !request_.values.details.indexes.empty())
    refuse("The indexes of a job array cannot be changed");
  if (option == "aps" && !context_.rules().isAdmin(caller_))
    refuse("User permission denied; it is for administrators");
  if (parts_.empty() && !onlyLimit_) refuse("Job has already started");
  // The `bsub` that is waiting for the job relays the streams that it was given.
  if (submission_.details.interaction != Interaction::None &&
      (option == "i" || option == "o" || option == "e"))
    refuse("The streams of an interactive job cannot be changed");
  if (scope != ModifyScope::Run) return;
  if (caller_ != whole_->spec.jobClass->user)
    refuse("User permission denied; only the job's owner may change what it runs or writes");
  if (option == "Z" && whole_->spec.script->bytes != 0)
    refuse("The command of a job that was submitted as a script cannot be changed");
  std::uint64_t waiting = 0;
  for (const WaitingPart& part : parts_) waiting += part.jobs();
  if (whole_->elements && waiting < countIndexes(whole_->elements->indexes))
    refuse("Elements of the job array have already started or finished, and all share the option");
}

// The job's present use of MAX_PEND_JOBS must not count against its changed form, so it is taken
// out of the counters during the check.
void JobModification::admitKinds(const Submit& asked) {
  PendingTrial trial(tables_.limits);
  for (const WaitingPart& part : parts_) {
    Kind& kind = kinds_[kindOf(part.job->spec)];
    kind.present = part.job->spec;
    kind.jobs += part.jobs();
    if (!hasStarted(phaseOf(*part.job)))
      trial.count(*part.job->spec.jobClass, part.jobs(), Sign::Remove);
  }
  for (auto& [key, kind] : kinds_) {
    kind.revised = admitKind(asked, kind);
    trial.count(*kind.revised.jobClass, kind.jobs, Sign::Add);
  }
}

JobSpec JobModification::admitKind(const Submit& asked, const Kind& kind) const {
  const JobClass& present = *kind.present.jobClass;
  const Account* owner = context_.rules().directory.findAccount(present.user);
  if (owner == nullptr) throw Error("The account of the job's owner is not known");
  Submit submit = askedBy(context_.config(), kind.present, asked, whole_->spec);
  amend(submit, request_);
  if (whole_->elements) submit.details.indexes = {{1, std::max(kind.jobs, 1U)}};
  std::variant<JobClass, Failure> admitted =
      admit(tables_.placementInputs(), *owner, submit, present.queue);
  if (const auto* failure = std::get_if<Failure>(&admitted)) throw ChangeRefused(*failure);
  JobSpec spec = kind.present;
  auto& jobClass = std::get<JobClass>(admitted);
  jobClass.aps = names("aps") ? request_.values.aps : *present.aps;
  const Config& config = context_.config();
  if (names("aps") && jobClass.aps != ApsOverride() &&
      !config.leaderOf(*config.findQueue(jobClass.queue)).policy.aps)
    throw Error(fmt::format("-aps: Queue <{}> has no APS_PRIORITY", jobClass.queue));
  if (!names("cwd")) jobClass.folders = present.folders;
  spec.jobClass = std::make_shared<const JobClass>(std::move(jobClass));
  if (names("f")) applyOutputDir(config, spec, submit.details);
  // bmod cannot change the environment, so its form without credentials is stored already.
  screenStored(spec, submit.details, ledger_);
  spec.named = !submit.name.empty();
  spec.name = spec.named ? submit.name : defaultName(submit.details.command);
  spec.runLimit = spec.jobClass->limits.runTime;
  spec.revision = kRevision;
  spec.rerunnable = isRerunnable(submit, *context_.config().findQueue(spec.jobClass->queue));
  if (const std::string fault = findFault(spec, submit.details); !fault.empty()) throw Error(fault);
  return spec;
}

// All elements of an array share their details, and so their container.
Container JobModification::commonContainer(const JobDetails& details) const {
  std::optional<Container> common;
  if (key_.index != 0) common = details.container;
  for (const auto& [key, kind] : kinds_) {
    const Container container =
        containerFor(context_.config(), *kind.revised.jobClass, details.chosenImage);
    if (common && common != container)
      throw Error("The elements of a job array cannot have different containers");
    common = container;
  }
  return common.value_or(details.container);
}

// They share their warning signal, process limits and binding too.
RunSetup JobModification::commonSetup(const Submit& asked) const {
  const RunSetup& present = asked.details.setup;
  std::optional<RunSetup> common;
  if (key_.index != 0) common = present;
  for (const auto& [key, kind] : kinds_) {
    RunSetup setup = runSetupFor(context_.config(), *kind.revised.jobClass, asked);
    if (common && common != setup) {
      throw Error(
          "The elements of a job array cannot have different warning signals, process limits or "
          "affinity");
    }
    common = std::move(setup);
  }
  return common.value_or(present);
}

void JobModification::resolveGate(const Submit& revised) {
  // At submission a name such as `step*` could not mean the job itself, so it does not now.
  GateOrFailure made = gates_.make(
      whole_->spec.jobClass->user,
      {.details = {.indexes = revised.details.indexes}, .dependency = revised.dependency},
      {.one = key_.id});
  if (const auto* failure = std::get_if<Failure>(&made)) throw Error(failure->message);
  gate_ = std::get<0>(std::move(made));
}

// Without a new -w, names are not looked up again, and a condition that has been met stays met.
std::shared_ptr<const StartCondition> JobModification::gateOf(const Job& job) const {
  std::shared_ptr<const StartCondition> source = names("w") ? gate_ : job.gate;
  if (job.index != 0)
    source = gateAt(jobs_, source, placesBelow(submission_.details.indexes, job.index));
  StartCondition gate{source ? source->condition : Condition(), submission_.details.killsOrphan,
                      submission_.details.begin};
  if (gate.condition.empty() && gate.begin <= context_.now().wall) return nullptr;
  return std::make_shared<const StartCondition>(std::move(gate));
}

void JobModification::revise(Job& job) const {
  const JobSpec& revised = kinds_.at(kindOf(job.spec)).revised;
  note(job, revised.jobClass->queue != job.spec.jobClass->queue);
  job.spec = revised;
  if (names("w") || names("b") || names("ti")) job.gate = gateOf(job);
}

void JobModification::note(Job& job, bool switched) const {
  if (!switched || request_.options.size() > 1)
    addEvent(job.events.edit(),
             {context_.now().wall, EventKind::Modified, caller_, 0, request_.token});
  if (!switched) return;
  const std::string& queue = kinds_.at(kindOf(job.spec)).revised.jobClass->queue;
  addEvent(job.events.edit(), {context_.now().wall, EventKind::Switched, queue, 0, request_.token});
}

void JobModification::setLimit() {
  const std::uint32_t limit = submission_.details.arrayLimit = request_.values.details.arrayLimit;
  // Elements that wait at a peer or in a back end are recalled, or they could exceed a lower limit.
  if (const std::uint32_t former = whole_->elements->limit; former == 0 || limit < former) {
    for (const WaitingPart& part : parts_) dispatcher_.callBack(*part.job);
  }
  jobs_.rewrite(key_, [&](Job& array) {
    Elements elements = *array.elements;
    elements.limit = limit;
    array.elements = std::make_shared<const Elements>(std::move(elements));
    if (onlyLimit_) note(array, false);
  });
}

Modified JobModification::apply() {
  if (names("J") && request_.values.details.arrayLimit != 0) setLimit();
  if (!onlyLimit_) {
    for (const WaitingPart& part : parts_) jobs_.rewrite(part.key, [&](Job& job) { revise(job); });
  }
  if (key_.index == 0) ledger_.addSubmission(std::move(submission_));
  return {jobs_.find(key_)->spec.jobClass->queue};
}

}  // namespace ferry
