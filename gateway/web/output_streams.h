// Serves a job's output with `follow=true`, by reading on from where the last read ended until the
// job has ended.
#pragma once

#include <map>

#include "gateway/web/access.h"
#include "gateway/web/http/server.h"
#include "gateway/web/quota.h"
#include "gateway/web/user_workers.h"

namespace ferry::web {

class OutputStreams {
 public:
  OutputStreams(EventLoop& loop, UserWorkers& workers) : loop_(loop), workers_(workers) {}

  // Throws api::Refusal if `follow` has a bad value.
  static bool isAskedFor(const ApiCall& call);

  // A failure of the first read is the response. A later one breaks the stream, as does a new run
  // of the job, and the client learns the cause when it asks again.
  void open(const Account& account, const Caller& caller, ApiCall call,
            const HttpExchange& exchange, Quota::Share share);

 private:
  struct Stream {
    Account account;
    Caller caller;
    ApiCall call;
    HttpExchange exchange;
    Quota::Share share;
    std::unique_ptr<Timer> pause;
    Millis gap{};
    AttemptNumber attempt;  // None until the stream has begun.
  };

  void read(std::uint64_t number);
  void take(std::uint64_t number, ApiReply reply);

  EventLoop& loop_;
  UserWorkers& workers_;
  std::map<std::uint64_t, Stream> streams_;
  std::uint64_t opened_ = 0;
};

}  // namespace ferry::web
