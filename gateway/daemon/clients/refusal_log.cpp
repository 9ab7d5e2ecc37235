#include "gateway/daemon/clients/refusal_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace ferry {
namespace {

// Returns the message with which the reply denies permission, or an empty text if it does not.
std::string denialIn(const ReplyBody& reply) {
  if (const auto* failure = std::get_if<Failure>(&reply))
    return failure->kind == FailureKind::PermissionDenied ? failure->message : "";
  const auto* controlled = std::get_if<Controlled>(&reply);
  const bool denies =
      controlled != nullptr &&
      std::ranges::count(controlled->outcomes, ControlOutcome::PermissionDenied) > 0;
  return denies ? "User permission denied" : "";
}

}  // namespace

void RefusalLog::note(Uid uid, const std::string& user, std::string_view purpose,
                      const ReplyBody& reply) {
  const std::string denial = denialIn(reply);
  if (denial.empty()) return;
  if (!second_.running()) second_.start(Seconds(1), [this] { endSecond(); });
  if (++inSecond_ > kMostPerSecond) return;
  log_.warn(fmt::format("refused {}, who asked to {}: {}",
                        user.empty() ? fmt::format("uid {}", uid.value) : user, purpose, denial),
            {.user = user});
}

void RefusalLog::endSecond() {
  if (const std::uint64_t refusals = std::exchange(inSecond_, 0); refusals > kMostPerSecond)
    log_.warn(fmt::format("{} more refusals were not logged", refusals - kMostPerSecond));
}

}  // namespace ferry
