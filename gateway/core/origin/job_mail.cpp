#include "gateway/core/origin/job_mail.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/core/origin/job_queries.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

// An adopted job's details came from a peer, and a peer never chooses an address here.
JobDetails detailsOf(const Ledger& ledger, const Job& job) {
  return job.adopted ? JobDetails{} : ledger.detailsOf(job.id);
}

void sendMail(const Context& context, Turn& turn, const Job& job, JobMail mail) {
  const Account* owner = context.rules().directory.findAccount(job.spec.jobClass->user);
  if (owner == nullptr) {
    return turn.warn(fmt::format("no mail is sent for job {}: this gateway has no account <{}>",
                                 toString(job.key().ref()), job.spec.jobClass->user),
                     subjectOf(job));
  }
  mail.owner = *owner;
  turn.mails.push_back(std::move(mail));
}

}  // namespace

void mailStart(const Context& context, const Ledger& ledger, Turn& turn, const Job& job) {
  if (job.preExecFailures > 0 || job.exitRequeues > 0) return;
  JobDetails details = detailsOf(ledger, job);
  if (!details.mail.atStart) return;
  sendMail(context, turn, job,
           {.atStart = true, .job = {job.spec, std::move(details), *job.placement}});
}

void mailEnd(const Context& context, const Ledger& ledger, Turn& turn, const Job& job,
             const RunResult& result, const KeptOutput& kept) {
  // Killing an array must not send mail for each element that never left it.
  if (job.elements || (job.index != 0 && !job.lastAttempt)) return;
  JobDetails details = detailsOf(ledger, job);
  const MailOptions& wishes = details.mail;
  const bool hasFile = !details.output.path.empty();
  const bool wanted =
      wishes.ifExited ? finalState(result) != JobState::Done : !wishes.address.empty() && !hasFile;
  if (wishes.withoutReport || (!wanted && !wishes.atEnd)) return;
  Placement placement =
      job.placement
          ? *job.placement
          : Placement{.key = {.origin = context.cluster(), .id = job.id, .index = job.index}};
  placement.execution.result = result;
  sendMail(context, turn, job,
           {.job = {job.spec, std::move(details), std::move(placement)},
            .withOutput = !hasFile && !kept.folder.empty()});
}

}  // namespace ferry
