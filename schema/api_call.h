// The messages between a gateway and the processes that serve the HTTP API as each user. The user
// can forge what such a process says, which then reaches only that user's own client.
#pragma once

#include "schema/status.h"

namespace ferry {

struct ApiCall {
  std::string method;
  std::string path;  // Below `/api/v1/`, and decoded, like the query.
  std::vector<Setting> query;
  std::string body;
  std::string idempotencyKey;
  std::string user;  // Empty: nobody has signed in.
  bool readOnly = false;
};

// How far a read of a job's output has got.
struct OutputPosition {
  AttemptNumber attempt;
  std::uint64_t nextOffset = 0;
  bool ended = false;  // Nothing will be added.
};

struct ApiReply {
  std::uint16_t status = 200;
  std::string body;  // JSON, unless there is a position.
  std::optional<OutputPosition> position;
  Seconds retryAfter{};
};

}  // namespace ferry
