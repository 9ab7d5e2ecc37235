#include "gateway/core/origin/letters.h"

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

void post(Context& context, const Job& job, Letter letter) {
  const Account* owner = context.rules.directory.findAccount(job.spec.terms->user);
  if (owner == nullptr) {
    return context.warn(fmt::format("no mail is sent for job {}: this gateway has no account <{}>",
                                    toString(job.key().ref()), job.spec.terms->user),
                        subjectOf(job));
  }
  letter.owner = *owner;
  context.turn.letters.push_back(std::move(letter));
}

}  // namespace

void mailStart(Context& context, const Job& job) {
  if (job.preExecFailures > 0 || job.exitRequeues > 0) return;
  JobDetails details = detailsOf(context, job);
  if (!details.mail.atStart) return;
  post(context, job, {.atStart = true, .job = {job.spec, std::move(details), *job.placement}});
}

void mailEnd(Context& context, const Job& job, const RunResult& result, const KeptOutput& kept) {
  // Killing an array must not send a letter for each element that never left it.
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
  post(context, job,
       {.job = {job.spec, std::move(details), std::move(placement)},
        .withOutput = !hasFile && !kept.folder.empty()});
}

}  // namespace ferry
