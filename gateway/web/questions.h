// How the status page's threads send a request to the gateway's core, and how they report failure.
#pragma once

#include <functional>
#include <optional>
#include <stdexcept>

#include "schema/client.h"

namespace ferry::web {

// Blocks for the reply, and returns nothing if the gateway does not answer in time. Any thread may
// call it.
using Ask = std::function<std::optional<ReplyBody>(RequestBody)>;

// Thrown to end an HTTP request with this status and this message.
class Refusal : public std::runtime_error {
 public:
  Refusal(int status, const std::string& words) : std::runtime_error(words), status_(status) {}

  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

// Returns the reply. Throws Refusal if there is none, or if it is a failure.
template <class Answer>
Answer askFor(const Ask& ask, RequestBody question) {
  std::optional<ReplyBody> reply = ask(std::move(question));
  if (!reply) throw Refusal(503, "The gateway does not answer");
  if (const auto* failure = std::get_if<Failure>(&*reply)) throw Refusal(400, failure->message);
  return std::get<Answer>(std::move(*reply));
}

}  // namespace ferry::web
