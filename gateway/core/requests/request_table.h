// The one definition of each kind of request: who may make it, what the log calls it, and which
// part of the core serves it.
#pragma once

#include <string_view>

#include "gateway/core/turn.h"

namespace ferry {

enum class Role : std::uint8_t {
  User,         // The part that serves the request checks whose jobs it names.
  Admin,        // The gateway's own user, and ADMINS.
  GatewayUser,  // The gateway's own user, and root.
};

enum class Timing : std::uint8_t {
  AtOnce,
  // A question is answered at the end of the turn, so that it sees what the scheduler has decided.
  AfterScheduling,
};

// One request. The account has no name if nobody in particular asks, as for the status page.
struct Call {
  RequestId id;
  Account caller;
};

struct RequestServers;

struct RequestKind {
  std::size_t index = 0;  // In RequestBody.
  Role role = Role::User;
  std::string_view purpose;  // It completes "asks to" in the log.
  Timing timing = Timing::AtOnce;
  // Sees to it that the request is answered, in this turn or a later one.
  void (*serve)(RequestServers& servers, const Call& call, RequestBody& body) = nullptr;
};

const RequestKind& kindOf(const RequestBody& request);

// These return the role and the purpose of the request's kind, except for the few requests where
// they depend on the contents.
Role roleFor(const RequestBody& request);
std::string_view purposeOf(const RequestBody& request);

}  // namespace ferry
