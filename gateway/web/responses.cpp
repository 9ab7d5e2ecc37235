#include "gateway/web/responses.h"

#include <algorithm>

#include "platform/text.h"

namespace ferry::web {

ApiCall callOf(const HttpRequest& request) {
  return {.method = request.method,
          .path = request.path.substr(kApiPrefix.size()),
          .query = request.query,
          .idempotencyKey = std::string(request.header("idempotency-key"))};
}

HttpResponse responseOf(ApiReply reply) {
  HttpResponse response{std::clamp<int>(reply.status, 200, 599), kJsonType, std::move(reply.body)};
  std::vector<Setting>& headers = response.headers;
  if (reply.status == static_cast<int>(api::Status::Unauthorized))
    headers.push_back({"WWW-Authenticate", "Bearer"});
  if (reply.retryAfter > Seconds(0))
    headers.push_back({"Retry-After", std::to_string(reply.retryAfter.count())});
  if (const std::optional<OutputPosition>& position = reply.position) {
    response.type = "application/octet-stream";
    headers = {{"Ferry-Attempt", std::to_string(position->attempt.value)},
               {"Ferry-Next-Offset", std::to_string(position->nextOffset)},
               {"Ferry-Ended", position->ended ? "true" : "false"}};
  }
  return response;
}

HttpResponse responseOf(const api::Refusal& refusal, std::string_view path) {
  HttpResponse response = responseOf(refusal.reply());
  if (path.starts_with("/api/")) return response;
  response.type = kTextType;
  response.body = printable(refusal.what()) + '\n';
  return response;
}

}  // namespace ferry::web
