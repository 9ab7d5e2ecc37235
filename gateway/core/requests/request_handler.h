// Checks a caller's right to each request, and has it served as request_table.cpp says.
#pragma once

#include "gateway/core/changes/job_changer.h"
#include "gateway/core/origin/job_intake.h"
#include "gateway/core/requests/job_commands.h"
#include "gateway/core/requests/job_streams.h"
#include "gateway/core/requests/job_waiters.h"
#include "gateway/core/requests/request_table.h"
#include "gateway/core/requests/token_table.h"
#include "gateway/core/scheduling/job_group_table.h"
#include "gateway/core/scheduling/queue_control.h"
#include "gateway/core/scheduling/reservation_manager.h"
#include "gateway/core/state/live_edits.h"

namespace ferry {

class RequestHandler;

// The parts of the core that a row of the table can use.
struct RequestServers {
  const Context& context;
  Turn& turn;
  const SchedulingTables& tables;
  const MessageRouter& router;
  const LiveEdits& edits;
  const JobTable& jobs;
  const AttemptTable& attempts;
  JobIntake& intake;
  JobCommands& commands;
  JobChanger& changer;
  JobLister& lister;
  JobWaiters& waiters;
  JobStreams& streams;
  DependencyTracker& dependencies;
  QueueControl& queues;
  ReservationManager& reservations;
  TokenTable& tokens;
  JobGroupTable& jobGroups;
  RequestHandler& handler;
};

class RequestHandler {
 public:
  explicit RequestHandler(const RequestServers& servers) : servers_(servers) {}

  void take(const Call& call, RequestBody body);
  // Keeps a question until answerQuestions(). The caller's right to ask it is not checked.
  void defer(Call call, RequestBody question);
  // The client has gone, so nothing need wait for it.
  void forget(RequestId request);

  // Answers the deferred questions. Call it at the end of the turn, after scheduling.
  void answerQuestions();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  struct Question {
    Call call;
    RequestBody body;
    SteadyTime askedAt;
  };

  [[nodiscard]] bool isWorthWaitingFor(const Question& question) const;

  RequestServers servers_;
  std::vector<Question> questions_;
};

}  // namespace ferry
