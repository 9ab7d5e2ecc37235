#include "gateway/core/requests/similar_jobs.h"

#include "gateway/core/origin/job_queries.h"

namespace ferry {
namespace {

bool isUntouched(const Job& job) {
  return !job.placement && !job.elements && job.events.empty() && !job.lastAttempt && !job.adopted;
}

// Both jobs must be untouched and of the same job class. Scripts and environments are compared only
// if the caller may read them, or the listing would reveal which of another user's are equal.
bool looksLike(const Job& job, const JobView& model, const Selection& selection) {
  if (selection.mayRead(job.spec) && (job.spec.contents() != model.spec.contents())) return false;
  const auto restOf = [](const JobSpec& spec) {
    return std::tie(spec.named, spec.fromHost, spec.runLimit, spec.rerunnable, spec.revision,
                    spec.fromSlurm, spec.tasksFromZero);
  };
  return restOf(job.spec) == restOf(model.spec) && unfinishedState(job) == model.state &&
         job.submittedHeld == model.submittedHeld && job.epoch == model.lastAttempt.epoch;
}

}  // namespace

SimilarJobs::SimilarJobs(PageDraft& draft)
    : draft_(draft),
      wanted_(draft.query.withSimilarJobs && draft.query.reach == ListScope::Unfinished &&
              !draft.query.withDetails &&
              (!draft.query.withVerdicts || draft.query.withoutScores)) {}

bool SimilarJobs::add(const Job& job, const std::vector<Verdict>& verdicts) {
  if (!wanted_ || !isUntouched(job)) return false;
  JobPage& page = draft_.page;
  const auto [model, first] = models_.try_emplace(job.spec.jobClass.get());
  if (first || !looksLike(job, page.jobs[model->second], draft_.selection) ||
      verdicts != page.jobs[model->second].verdicts) {
    model->second = static_cast<std::uint32_t>(page.jobs.size());
    return false;
  }
  page.similarJobs.push_back({model->second, job.id, job.index,
                              std::string(draft_.selection.shownName(job.spec)),
                              job.spec.submitted});
  return true;
}

}  // namespace ferry
