#include "gateway/core/origin/job_mail.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/core/state/life_cycle.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

// An adopted job's details are a peer's word, and a peer never chooses an address here.
JobDetails detailsOf(const Context& context, const Job& job) {
  return job.adopted ? JobDetails{} : context.ledger.findDetails(job.id).value_or(JobDetails{});
}

void router(Context& context, const Job& job, JobMail mail) {
  const Account* owner = context.rules.directory.findAccount(job.spec.jobClass->user);
  if (owner == nullptr) {
    return context.warn(fmt::format("no mail is sent for job {}: this gateway has no account <{}>",
                                    toString(job.key().ref()), job.spec.jobClass->user),
                        subjectOf(job));
  }
  mail.owner = *owner;
  context.turn.mails.push_back(std::move(mail));
}

}  // namespace

void mailStart(Context& context, const Job& job) {
  if (job.preExecFailures > 0 || job.exitRequeues > 0) return;
  JobDetails details = detailsOf(context, job);
  if (!details.mail.atStart) return;
  router(context, job, {.atStart = true, .job = {job.spec, std::move(details), *job.placement}});
}

void mailEnd(Context& context, const Job& job, const RunResult& result, const KeptOutput& kept) {
  // Killing an array must not send mail for each element that never left it.
  if (job.elements || (job.index != 0 && !job.lastAttempt)) return;
  JobDetails details = detailsOf(context, job);
  const MailWishes& wishes = details.mail;
  const bool hasFile = !details.output.path.empty();
  const bool wanted =
      wishes.ifExited ? finalState(result) != JobState::Done : !wishes.address.empty() && !hasFile;
  if (!wanted && !wishes.atEnd) return;
  Placement placement =
      job.placement
          ? *job.placement
          : Placement{.key = {.origin = context.cluster(), .id = job.id, .index = job.index}};
  placement.execution.result = result;
  router(context, job,
         {.job = {job.spec, std::move(details), std::move(placement)},
          .withOutput = !hasFile && !kept.folder.empty()});
}

}  // namespace ferry
