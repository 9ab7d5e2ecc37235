// Turns submissions into jobs. A submission that is sent again gets the same answer, and makes no
// second job.
#pragma once

#include "gateway/core/dependencies/gates.h"
#include "gateway/syntax/submit/credentials.h"

namespace ferry {

class JobIntake {
 public:
  JobIntake(const Context& context, Ledger& ledger, const SchedulingTables& tables, JobTable& jobs,
            GateMaker& gates)
      : context_(context), ledger_(ledger), tables_(tables), jobs_(jobs), gates_(gates) {}

  // Answers Submitted, WrongHome or a Failure.
  ReplyBody submit(const Account& user, Submit submit);
  // Stops at the first job that is refused, or that must wait for another turn.
  ReplyBody submit(const Account& user, SubmitMany batch);
  [[nodiscard]] ReplyBody find(const Account& user, const FindSubmission& request) const;

 private:
  // The caller offers the environment to the ledger afterwards, since a batch shares one.
  ReplyBody takeIn(const Account& user, Submit submit, const ContentRef& environment,
                   std::string_view variables);
  // Nothing unless the submission has been taken before.
  [[nodiscard]] std::optional<ReplyBody> answerToRepeat(const Account& user,
                                                        const Submit& submit) const;

  const Context& context_;
  Ledger& ledger_;
  const SchedulingTables& tables_;
  JobTable& jobs_;
  syntax::CredentialFinder credentials_;
  GateMaker& gates_;
  Epoch epoch_{context_.random()};
};

// The name of a job that has no -J.
std::string defaultName(std::string_view command);

}  // namespace ferry
