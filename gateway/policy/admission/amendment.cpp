#include "gateway/policy/admission/amendment.h"

#include <algorithm>

#include "gateway/policy/reservations/reservations.h"
#include "gateway/syntax/submit/option_table.h"
#include "gateway/syntax/submit/text_options.h"
#include "gateway/syntax/words.h"
#include "schema/logic/abilities.h"

namespace ferry {
namespace {

// A limit that equals its queue's default counts as not stated, so a new queue's default applies.
void readLimits(const RunLimits& own, const RunLimits& source, const RunLimits& defaults,
                Submit& asked) {
  if (own.runTime != source.runTime)
    asked.runLimit = own.runTime == defaults.runTime ? Seconds() : own.runTime;
  if (own.cpuTime != source.cpuTime)
    asked.resources.cpuLimit = own.cpuTime == defaults.cpuTime ? Seconds() : own.cpuTime;
  if (own.memoryBytes == source.memoryBytes && own.memoryRule == source.memoryRule) return;
  const bool hard = own.memoryRule == MemoryRule::Hard;
  const bool stated = own.memoryBytes != 0 && (hard || own.memoryBytes != defaults.memoryBytes);
  asked.resources.memoryLimit.reset();
  if (stated)
    asked.resources.memoryLimit =
        StatedMemoryLimit{{static_cast<double>(own.memoryBytes), 1}, hard};
}

}  // namespace

std::optional<Submit> askedIn(const StoredSubmission& stored) try {
  if (!stored.asked) return std::nullopt;
  Submit asked = *stored.asked;
  asked.details = stored.details;
  syntax::upgradeTextOptions(asked);
  return asked;
} catch (const syntax::Error&) {
  return std::nullopt;
}

void amend(Submit& submit, const ModifyJob& request) {
  for (const std::string& name : request.options) {
    const syntax::SubmitOption* option = syntax::findSubmitOption(name);
    if (option != nullptr && option->value.copy != nullptr)
      option->value.copy(submit, request.values);
    const auto isNote = [&](std::string_view note) { return syntax::isNoteOn(name, note); };
    std::vector<std::string>& notes = submit.details.unusedOptions;
    std::erase_if(notes, isNote);
    std::ranges::copy_if(request.values.details.unusedOptions, std::back_inserter(notes), isNote);
  }
}

Submit askedBy(const Config& config, const JobSpec& spec, Submit asked, const JobSpec& source) {
  const JobClass& jobClass = *spec.jobClass;
  asked.queues = {jobClass.queue};
  asked.tasks = static_cast<std::uint32_t>(tasksIn(jobClass.requirement, jobClass.tasks));
  asked.resources.maxTasks =
      static_cast<std::uint32_t>(tasksIn(jobClass.requirement, jobClass.maxTasks));
  asked.project = jobClass.project;
  asked.userGroup = jobClass.userGroup;
  asked.jobGroup = jobClass.jobGroup;
  asked.resources.application = jobClass.application;
  asked.clusters = jobClass.clusters;
  asked.reservation.reset();
  if (!jobClass.reservation.empty()) {
    asked.reservation = ReservationName{std::string(reservationId(jobClass)),
                                        std::string(reservationCluster(jobClass))};
  }
  const std::uint32_t priority = std::min(jobClass.priority, config.policy.maxUserPriority);
  asked.priority = priority == 0 ? std::nullopt : std::optional(priority);
  const QueueConfig* queue = config.findQueue(jobClass.queue);
  if (spec.rerunnable != source.rerunnable) {
    asked.rerun = spec.rerunnable ? Rerun::Yes : Rerun::No;
    if (queue != nullptr && queue->rerunnable == spec.rerunnable) asked.rerun = Rerun::AsQueueSays;
  }
  readLimits(jobClass.limits, source.jobClass->limits,
             queue == nullptr ? RunLimits() : queue->resources.defaults, asked);
  return asked;
}

}  // namespace ferry
