#include "gateway/api/refusal.h"

#include "gateway/documents/json.h"
#include "platform/text.h"

namespace ferry::api {
namespace {

Status statusOf(FailureKind kind, Status ifRefused) {
  switch (kind) {
    case FailureKind::NotFound:
      return Status::NotFound;
    case FailureKind::PermissionDenied:
      return Status::Forbidden;
    case FailureKind::NotStarted:
      return Status::Conflict;
    case FailureKind::PendingLimit:
      return Status::TooManyRequests;
    case FailureKind::Unreachable:
    case FailureKind::Busy:
      return Status::Unavailable;
    case FailureKind::Refused:
    case FailureKind::Unset:
      break;
  }
  return ifRefused;
}

}  // namespace

Refusal::Refusal(const Failure& failure, Status ifRefused)
    : Refusal(statusOf(failure.kind, ifRefused), failure.message, failure.retryAfter) {}

ApiReply Refusal::reply() const {
  return {.status = static_cast<std::uint16_t>(status_),
          .body = dumped({{"error", printable(what())}}),
          .retryAfter = retryAfter_};
}

}  // namespace ferry::api
