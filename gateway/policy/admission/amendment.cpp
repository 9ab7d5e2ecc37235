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
  Sway sway = Sway::Job;
  std::array<Copier, 2> copies{};  // None for what a submission does not hold.
};

constexpr auto kAmendables = std::to_array<Amendable>({
    {"q", Sway::Element, {copy<&Submit::queues>}},
    {"n", Sway::Element, {copy<&Submit::tasks>, kResource<&ResourceOptions::maxTasks>}},
    {"P", Sway::Element, {copy<&Submit::project>}},
    {"G", Sway::Element, {copy<&Submit::userGroup>}},
    {"g", Sway::Element, {copy<&Submit::jobGroup>}},
    {"W", Sway::Element, {copy<&Submit::runLimit>}},
    {"c", Sway::Element, {kResource<&ResourceOptions::cpuLimit>}},
    {"M", Sway::Element, {kResource<&ResourceOptions::memoryLimit>}},
    {"app", Sway::Element, {kResource<&ResourceOptions::application>}},
    {"clusters", Sway::Element, {copy<&Submit::clusters>}},
    {"r", Sway::Element, {copy<&Submit::rerun>}},
    {"sp", Sway::Element, {copy<&Submit::priority>}},
    {"U", Sway::Element, {copy<&Submit::reservation>}},
    {"aps", Sway::Element},
    {"J", Sway::Job, {copyName}},
    {"R",
     Sway::Job,
     {kResource<&ResourceOptions::requirements>, kDetail<&JobDetails::requestedResources>}},
    {"gpu", Sway::Job, {kResource<&ResourceOptions::gpu>}},
    {"m", Sway::Job, {kResource<&ResourceOptions::hosts>}},
    {"x", Sway::Job, {kResource<&ResourceOptions::exclusive>}},
    {"w", Sway::Job, {kDetail<&JobDetails::dependency>}},
    {"ti", Sway::Job, {kDetail<&JobDetails::killsOrphan>}},
    {"b", Sway::Job, {kDetail<&JobDetails::begin>}},
    {"Z", Sway::Run, {kDetail<&JobDetails::command>}},
    {"o", Sway::Run, {kDetail<&JobDetails::output>}},
    {"e", Sway::Run, {kDetail<&JobDetails::error>}},
    {"i", Sway::Run, {kDetail<&JobDetails::input>}},
    {"f", Sway::Run, {kDetail<&JobDetails::copies>}},
    {"cwd", Sway::Run, {kDetail<&JobDetails::workDir>, kDetail<&JobDetails::survey>}},
    {"E", Sway::Run, {kDetail<&JobDetails::preExec>}},
    {"Ep", Sway::Run, {kDetail<&JobDetails::postExec>}},
    {"L", Sway::Run, {kDetail<&JobDetails::loginShell>}},
    {"Q", Sway::Run, {kDetail<&JobDetails::requeue>}},
    {"u", Sway::Run, {kMail<&MailWishes::address>}},
    {"B", Sway::Run, {kMail<&MailWishes::atStart>}},
    {"N", Sway::Run, {kMail<&MailWishes::atEnd>, kMail<&MailWishes::ifExited>}},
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

std::optional<Sway> swayOf(std::string_view option) {
  const Amendable* amendable = findAmendable(option);
  return amendable == nullptr ? std::nullopt : std::optional(amendable->sway);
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
  const Terms& terms = *spec.terms;
  asked.queues = {terms.queue};
  asked.tasks = terms.tasks;
  asked.resources.maxTasks = terms.maxTasks;
  asked.project = terms.project;
  asked.userGroup = terms.userGroup;
  asked.jobGroup = terms.jobGroup;
  asked.resources.application = terms.application;
  asked.clusters = terms.clusters;
  asked.reservation = terms.reservation;
  const std::uint32_t priority = std::min(terms.priority, config.policy.maxUserPriority);
  asked.priority = priority == 0 ? "" : std::to_string(priority);
  if (!source.terms && spec.named) asked.name = spec.name;
  const QueueConfig* queue = config.findQueue(terms.queue);
  if (spec.rerunnable != source.rerunnable) {
    asked.rerun = spec.rerunnable ? Rerun::Yes : Rerun::No;
    if (queue != nullptr && queue->rerunnable == spec.rerunnable) asked.rerun = Rerun::AsQueueSays;
  }
  readLimits(terms.limits, source.terms ? source.terms->limits : RunLimits(),
             queue == nullptr ? RunLimits() : queue->resources.defaults, asked);
  return asked;
}

}  // namespace ferry
