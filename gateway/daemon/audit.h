// What the log says of administrators' requests and of refusals of access.
#pragma once

#include "gateway/daemon/log.h"
#include "schema/client.h"

namespace ferry {

// Completes "asks to", as in `change a job`.
std::string_view purposeOf(const RequestBody& request);

// Whether the request acts on jobs, which an administrator may do to anybody's.
bool actsOnJobs(const RequestBody& request);

// For such a request.
void logJobAction(const Log& log, const std::string& admin, const RequestBody& request);

// Bounded in rate, so that a flood cannot fill the log.
class RefusalLog {
 public:
  explicit RefusalLog(const Log& log) : log_(log) {}

  // Does nothing unless the reply denies permission. `user` is empty if the uid has no account.
  void note(Uid uid, const std::string& user, std::string_view purpose, const ReplyBody& reply);

 private:
  const Log& log_;
  SteadyTime secondEnds_;
  std::uint32_t inSecond_ = 0;
  std::uint64_t leftOut_ = 0;
};

}  // namespace ferry
