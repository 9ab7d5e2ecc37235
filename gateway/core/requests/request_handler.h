// Serves users' requests. Those that change something act at once; questions are answered at the
// end of the turn, so that they see what the scheduler has decided.
#pragma once

#include "gateway/core/executor/executor.h"
#include "gateway/core/origin/dependency_tracker.h"
#include "gateway/core/origin/origin.h"
#include "gateway/core/peers/quarantine.h"
#include "gateway/core/requests/changer.h"
#include "gateway/core/scheduling/reservation_manager.h"

namespace ferry {

class RequestHandler {
 public:
  RequestHandler(Context& context, MessageRouter& router, Origin& origin, Executor& executor,
                 Quarantine& quarantine, DependencyTracker& dependencies,
                 ReservationManager& reservations)
      : context_(context),
        router_(router),
        origin_(origin),
        executor_(executor),
        quarantine_(quarantine),
        dependencies_(dependencies),
        reservations_(reservations) {}

  void take(RequestId request, const Account& caller, RequestBody body);
  // From nobody in particular: no user has the empty name.
  void inquire(RequestId request, RequestBody question) {
    questions_.push_back({request, "", std::move(question), context_.now.steady});
  }
  // The client has gone.
  void forget(RequestId request);
  void noteWaitReasons(const std::string& executor, WaitReasons reasons);

  // Before scheduling, so that a job that was called back for a change does not leave without it.
  void settleChanges() { changer_.settle(); }
  // Ends the turn, after scheduling.
  void answerQuestions();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  struct Question {
    RequestId request;
    std::string caller;
    RequestBody body;
    SteadyTime asked;
  };
  // Jobs of one bucket share their job class and the cluster that they wait at, and so their
  // verdicts.
  using VerdictCache = std::map<std::pair<const JobClass*, std::string>, std::vector<Verdict>>;

  void answer(RequestId request, ReplyBody body);
  ReplyBody control(const std::string& caller, const ControlJobs& request);
  ControlOutcome control(const JobRef& job, const Command& command);
  ReplyBody abandon(const std::string& caller, const std::string& peer);
  [[nodiscard]] bool isWorthWaitingFor(const Question& question) const;
  void await(const Question& question, const AwaitJob& wanted);
  void peek(const Question& question, const Peek& wanted);
  void planPeek(PeekPlan plan, const JobView& job);
  void feed(const Question& question, const Feed& wanted);
  void list(const Question& question, ListJobs query);
  void scanOwn(PageDraft& draft, VerdictCache& cache) const;
  // Visits what a listing shows of own jobs, until `visit` returns false.
  void forEachOwn(const PageDraft& draft, const std::function<bool(const Job&)>& visit) const;
  void scanReceived(PageDraft& draft) const;

  [[nodiscard]] JobRef plain(JobRef job) const;
  [[nodiscard]] Selection select(const std::string& caller, JobFilter filter, bool everybody) const;
  [[nodiscard]] std::optional<JobView> findLive(const JobRef& job, VerdictCache* verdicts) const;
  [[nodiscard]] JobView viewOwn(const Job& job, VerdictCache* verdicts) const;
  [[nodiscard]] JobView viewReceived(const Executor::Entry& entry, bool withVerdicts) const;
  [[nodiscard]] WallTime staleSince(const Job& job) const;
  [[nodiscard]] JobState stateOf(const Job& job) const;
  [[nodiscard]] std::vector<Verdict> verdictsFor(const Job& job, VerdictCache& cache) const;
  void addPlan(const Job& job, std::vector<Verdict>& verdicts) const;
  [[nodiscard]] Verdict whyHeld(const Job& job) const;
  [[nodiscard]] Verdict whyPlacedJobWaits(const Job& job) const;

  Context& context_;
  MessageRouter& router_;
  Origin& origin_;
  Executor& executor_;
  Quarantine& quarantine_;
  DependencyTracker& dependencies_;
  ReservationManager& reservations_;
  Changer changer_{context_, router_, origin_};
  std::vector<Question> questions_;
  std::map<JobRef, std::map<RequestId, Question>> waiters_;
  std::map<RequestId, JobRef> awaited_;
  std::map<std::string, std::vector<WaitReason>, std::less<>> waitReasons_;  // By executor.
};

}  // namespace ferry
