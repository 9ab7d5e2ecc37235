// Decides who may read a job's output and files, or type into it, and where those are. The daemon
// then moves the bytes.
#pragma once

#include "gateway/core/requests/job_lister.h"

namespace ferry {

class JobStreams {
 public:
  JobStreams(const Context& context, Turn& turn, const Ledger& ledger, const MessageRouter& router,
             const JobTable& jobs, const JobLister& lister)
      : context_(context),
        turn_(turn),
        ledger_(ledger),
        router_(router),
        jobs_(jobs),
        lister_(lister) {}

  // Each adds a PeekTask or a InputTask to the turn for the daemon to carry out, or else answers
  // the request itself.
  void peek(RequestId request, const std::string& caller, const Peek& wanted);
  void feed(RequestId request, const std::string& caller, const SendInput& wanted);

 private:
  void planPeek(PeekTask plan, const JobView& job);

  const Context& context_;
  Turn& turn_;
  const Ledger& ledger_;
  const MessageRouter& router_;
  const JobTable& jobs_;
  const JobLister& lister_;
};

}  // namespace ferry
