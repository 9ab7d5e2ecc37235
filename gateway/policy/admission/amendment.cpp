#include "gateway/policy/admission/amendment.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

using Copier = void (*)(Submit& to, const Submit& from);

// Copies the member that a path of member pointers leads to.
template <auto... Path>
void copy(Submit& to, const Submit& from) {
  (to.*....*Path) = (from.*....*Path);
}

template <auto Member>
constexpr Copier kDetail = copy<&Submit::details, Member>;
template <auto Member>
constexpr Copier kResource = copy<&Submit::resources, Member>;
template <auto Member>
constexpr Copier kMail = copy<&Submit::details, &JobDetails::mail, Member>;

void copyName(Submit& to, const Submit& from) {
  if (changesName(from)) to.name = from.name;
  if (from.details.arrayLimit != 0) to.details.arrayLimit = from.details.arrayLimit;
}

struct Amendable {
  std::string_view option;
  ModifyScope scope = ModifyScope::Job;
  std::array<Copier, 2> copies{};  // None for what a submission does not hold.
};

constexpr auto kAmendables = std::to_array<Amendable>({
    {"q", ModifyScope::Element, {copy<&Submit::queues>}},
    {"n", ModifyScope::Element, {copy<&Submit::tasks>, kResource<&ResourceOptions::maxTasks>}},
    {"P", ModifyScope::Element, {copy<&Submit::project>}},
    {"G", ModifyScope::Element, {copy<&Submit::userGroup>}},
    {"g", ModifyScope::Element, {copy<&Submit::jobGroup>}},
    {"W", ModifyScope::Element, {copy<&Submit::runLimit>}},
    {"c", ModifyScope::Element, {kResource<&ResourceOptions::cpuLimit>}},
    {"M", ModifyScope::Element, {kResource<&ResourceOptions::memoryLimit>}},
    {"app", ModifyScope::Element, {kResource<&ResourceOptions::application>}},
    {"clusters", ModifyScope::Element, {copy<&Submit::clusters>}},
    {"r", ModifyScope::Element, {copy<&Submit::rerun>}},
    {"sp", ModifyScope::Element, {copy<&Submit::priority>}},
    {"U", ModifyScope::Element, {copy<&Submit::reservation>}},
    {"aps", ModifyScope::Element},
    {"J", ModifyScope::Job, {copyName}},
    {"R",
     ModifyScope::Job,
     {kResource<&ResourceOptions::requirements>, kDetail<&JobDetails::requestedResources>}},
    {"gpu", ModifyScope::Job, {kResource<&ResourceOptions::gpu>}},
    {"m", ModifyScope::Job, {kResource<&ResourceOptions::hosts>}},
    {"x", ModifyScope::Job, {kResource<&ResourceOptions::exclusive>}},
    {"w", ModifyScope::Job, {kDetail<&JobDetails::dependency>}},
    {"ti", ModifyScope::Job, {kDetail<&JobDetails::killsOrphan>}},
    {"b", ModifyScope::Job, {kDetail<&JobDetails::begin>}},
    {"Z", ModifyScope::Run, {kDetail<&JobDetails::command>}},
    {"o", ModifyScope::Run, {kDetail<&JobDetails::output>}},
    {"e", ModifyScope::Run, {kDetail<&JobDetails::error>}},
    {"i", ModifyScope::Run, {kDetail<&JobDetails::input>}},
    {"f", ModifyScope::Run, {kDetail<&JobDetails::copies>}},
    {"cwd", ModifyScope::Run, {kDetail<&JobDetails::workDir>, kDetail<&JobDetails::survey>}},
    {"E", ModifyScope::Run, {kDetail<&JobDetails::preExec>}},
    {"Ep", ModifyScope::Run, {kDetail<&JobDetails::postExec>}},
    {"L", ModifyScope::Run, {kDetail<&JobDetails::loginShell>}},
    {"Q", ModifyScope::Run, {kDetail<&JobDetails::requeue>}},
    {"u", ModifyScope::Run, {kMail<&MailWishes::address>}},
    {"B", ModifyScope::Run, {kMail<&MailWishes::atStart>}},
    {"N", ModifyScope::Run, {kMail<&MailWishes::atEnd>, kMail<&MailWishes::ifExited>}},
    {"Jd"},
    {"Lp"},
    {"We"},
    {"sla"},
    {"ptl"},
    {"eptl"},
    {"notify"},
});

const Amendable* findAmendable(std::string_view option) {
  const auto* found = std::ranges::find(kAmendables, option, &Amendable::option);
  return found == kAmendables.end() ? nullptr : found;
}

void copyUnused(std::string_view option, JobDetails& to, const JobDetails& from) {
  const auto isOf = [&](std::string_view noted) {
    return noted.starts_with('-') && syntax::takeUntil(noted, ' ').substr(1) == option;
  };
  std::erase_if(to.unusedOptions, isOf);
  std::ranges::copy_if(from.unusedOptions, std::back_inserter(to.unusedOptions), isOf);
}

// A limit that equals its queue's default goes on following the queue.
void readLimits(const RunLimits& own, const RunLimits& source, const RunLimits& defaults,
                Submit& asked) {
  if (own.runTime != source.runTime)
    asked.runLimit = own.runTime == defaults.runTime ? Seconds() : own.runTime;
  if (own.cpuTime != source.cpuTime)
    asked.resources.cpuLimit = own.cpuTime == defaults.cpuTime ? Seconds() : own.cpuTime;
  if (own.memoryBytes == source.memoryBytes && own.memoryRule == source.memoryRule) return;
  const bool hard = own.memoryRule == MemoryRule::Hard;
  const bool stated = own.memoryBytes != 0 && (hard || own.memoryBytes != defaults.memoryBytes);
  asked.resources.memoryLimit =
      stated ? fmt::format("{}KB{}", own.memoryBytes / bounds::kKiB, hard ? "!" : "") : "";
}

}  // namespace

std::optional<ModifyScope> swayOf(std::string_view option) {
  const Amendable* amendable = findAmendable(option);
  return amendable == nullptr ? std::nullopt : std::optional(amendable->scope);
}

bool changesName(const Submit& values) {
  return !values.name.empty() || values.details.arrayLimit == 0;
}

void amend(Submit& submit, const ModifyJob& request) {
  for (const std::string& option : request.options) {
    const Amendable* amendable = findAmendable(option);
    if (amendable == nullptr) continue;
    for (const auto copyOne : amendable->copies) {
      if (copyOne != nullptr) copyOne(submit, request.values);
    }
    copyUnused(option, submit.details, request.values.details);
  }
}

Submit askedBy(const Config& config, const JobSpec& spec, Submit asked, const JobSpec& source) {
  const JobClass& jobClass = *spec.jobClass;
  asked.queues = {jobClass.queue};
  asked.tasks = jobClass.tasks;
  asked.resources.maxTasks = jobClass.maxTasks;
  asked.project = jobClass.project;
  asked.userGroup = jobClass.userGroup;
  asked.jobGroup = jobClass.jobGroup;
  asked.resources.application = jobClass.application;
  asked.clusters = jobClass.clusters;
  asked.reservation = jobClass.reservation;
  const std::uint32_t priority = std::min(jobClass.priority, config.policy.maxUserPriority);
  asked.priority = priority == 0 ? "" : std::to_string(priority);
  if (!source.jobClass && spec.named) asked.name = spec.name;
  const QueueConfig* queue = config.findQueue(jobClass.queue);
  if (spec.rerunnable != source.rerunnable) {
    asked.rerun = spec.rerunnable ? Rerun::Yes : Rerun::No;
    if (queue != nullptr && queue->rerunnable == spec.rerunnable) asked.rerun = Rerun::AsQueueSays;
  }
  readLimits(jobClass.limits, source.jobClass ? source.jobClass->limits : RunLimits(),
             queue == nullptr ? RunLimits() : queue->resources.defaults, asked);
  return asked;
}

}  // namespace ferry
