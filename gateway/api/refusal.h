// How a route of the HTTP API asks the gateway, and how it fails.
#pragma once

#include <functional>
#include <stdexcept>

#include "schema/api_call.h"
#include "schema/client.h"

namespace ferry::api {

enum class Status : std::uint16_t {
  Ok = 200,
  Created = 201,
  BadRequest = 400,
  Unauthorized = 401,
  Forbidden = 403,
  NotFound = 404,
  MethodNotAllowed = 405,
  Conflict = 409,
  Gone = 410,
  TooLarge = 413,
  Unprocessable = 422,
  TooManyRequests = 429,
  InternalError = 500,
  Unavailable = 503,
};

// Thrown to end a request with this status and this message.
class Refusal : public std::runtime_error {
 public:
  Refusal(Status status, const std::string& words, Seconds retryAfter = {})
      : std::runtime_error(words), status_(status), retryAfter_(retryAfter) {}
  // FailureKind::Refused, which says only that asking again will not help, gets `ifRefused`.
  Refusal(const Failure& failure, Status ifRefused);

  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] ApiReply reply() const;

 private:
  Status status_;
  Seconds retryAfter_;
};

// Blocks for the gateway's reply. If there is none, it returns a Failure of the kind Busy.
using Ask = std::function<ReplyBody(RequestBody)>;

// Throws Refusal if the reply is a Failure.
template <class Answer>
Answer askFor(const Ask& ask, RequestBody question, Status ifRefused = Status::BadRequest) {
  ReplyBody reply = ask(std::move(question));
  if (const auto* failure = std::get_if<Failure>(&reply)) throw Refusal(*failure, ifRefused);
  return std::get<Answer>(std::move(reply));
}

}  // namespace ferry::api
