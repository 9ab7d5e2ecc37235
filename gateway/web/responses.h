// Turns the API's replies and refusals into HTTP responses.
#pragma once

#include "gateway/api/refusal.h"
#include "gateway/web/http/messages.h"

namespace ferry::web {

inline constexpr std::string_view kApiPrefix = "/api/v1/";

// The request's path must begin with kApiPrefix. The call has no user and no body yet.
ApiCall callOf(const HttpRequest& request);

// The reply may be forged, so nothing in it becomes a header as it is.
HttpResponse responseOf(ApiReply reply);

// JSON below `/api/`, and else plain text.
HttpResponse responseOf(const api::Refusal& refusal, std::string_view path = kApiPrefix);

}  // namespace ferry::web
